"""Past a limit comes a quick refusal, before the input is held."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest

from tests.service.checks import assert_error, next_index
from tests.support.servers import PATIENCE_S, Redis, Server, wait_until


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), PATIENCE_S)


@pytest.mark.parametrize(
    ("path", "media_type", "limit"),
    [
        ("/conversations/1/utterances", "application/json", 256 * 2**10),
        ("/batch", "application/json", 32 * 2**20),
        ("/batch", "application/x-ndjson", 2**30),
    ],
)
def test_a_declared_size_is_refused_without_its_body(memory_api, path, media_type, limit):
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {media_type}\r\n"
    with connect(memory_api) as client, client.makefile("rb") as reply:
        client.sendall(f"{head}Connection: close\r\nContent-Length: {limit + 1}\r\n\r\n".encode())
        status, _, body = reply.read().partition(b"\r\n\r\n")
    assert b" 413 " in status
    assert f"{limit:,} bytes" in json.loads(body)["detail"]


@pytest.mark.parametrize(
    ("path", "megabytes"), [("/conversations/1/utterances", 1), ("/batch", 33)]
)
def test_an_undeclared_size_is_refused_too(memory_api, path, megabytes):
    chunks = (b" " * 2**20 for _ in range(megabytes))
    assert_error(memory_api.http.post(path, content=chunks), 413, "too_large")


@pytest.mark.parametrize(
    "start",
    [b"GET /healthz HTTP/1.1", b"POST /batch HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n0"],
    ids=["before the body", "after it"],
)
def test_endless_headers_are_cut_off(own_api, start):
    with connect(own_api) as client:
        client.sendall(start + b"\r\nX: ")
        with pytest.raises(ConnectionError):
            client.sendall(b"x" * 50 * 2**20)


def test_a_full_queue_refuses_at_once_and_stores_nothing(tmp_path, main_bundle):
    with (
        Redis(tmp_path) as redis,
        Server("--model", main_bundle, redis_url=redis.url, max_queue=2) as server,
        ThreadPoolExecutor(3) as pool,
    ):
        with redis.frozen():
            posts = as_completed([pool.submit(server.post, "1", "ok") for _ in range(3)])
            refused = next(posts).result()
        assert_error(refused, 503, "overloaded")
        assert refused.headers["retry-after"] == "1"
        assert sorted(post.result().json()["index"] for post in posts) == [0, 1]
        assert server.say("1", "ok")["index"] == 2


def test_a_full_memory_store_keeps_live_conversations(main_bundle):
    with Server("--model", main_bundle, max_conversations=2) as server:
        server.say("1", "ok")
        server.say("2", "ok")
        assert_error(server.post("3", "ok"), 503, "store_full", "TURNTAG_MAX_CONVERSATIONS")
        assert server.say("3", "ok", commit=False)["index"] == 0
        assert server.say("1", "ok")["index"] == 1
        server.http.delete("/conversations/2")
        assert server.say("3", "ok")["index"] == 0


@pytest.mark.parametrize("store", ["memory", "redis"])
def test_an_idle_conversation_expires(main_bundle, redis, conversation_id, store):
    redis_url = redis.url if store == "redis" else ""
    with Server("--model", main_bundle, redis_url=redis_url, ttl_s=1) as server:
        started = time.monotonic()
        server.say(conversation_id, "ok")
        # Looking and previewing, however often, keep nothing alive.
        wait_until(lambda: server.say(conversation_id, "ok", commit=False)["index"] == 0)
        assert time.monotonic() - started > 0.9
        assert next_index(server, conversation_id) == 0
