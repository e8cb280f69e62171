"""No client can make a connection hold much memory, or hold it for ever."""

import json
import resource
import socket
from contextlib import ExitStack, suppress

import psutil
import pytest

from tests.service.checks import next_index, resident_mb
from tests.support.servers import PATIENCE_S, Server, wait_until

HEAD = b"POST /conversations/stalled/utterances HTTP/1.1\r\nHost: localhost\r\n"
POST = HEAD + b'Content-Length: 14\r\n\r\n{"text": "ok"}'
GET = b"GET /openapi.json HTTP/1.1\r\nHost: localhost\r\n\r\n"
UPLOAD = b" HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\nhalf"
HURRIED = {"api.uploads.PATIENCE_S": 1, "api.server.run._KEEP_ALIVE_S": 1}


def connect(server, sent=b""):
    client = socket.create_connection(("127.0.0.1", server.port), PATIENCE_S)
    client.sendall(sent)
    return client


def read_to_the_end(client):
    with client, client.makefile("rb") as replies:
        return replies.read()


@pytest.fixture(scope="module")
def hurried(main_bundle):
    with Server(model=main_bundle).patched(HURRIED) as server:
        server.http.headers["connection"] = "close"
        yield server
        assert '"error"' not in server.log


def test_a_connection_that_stalls_is_closed(hurried):
    statuses = {
        b"": [],
        HEAD: [],
        POST: [b"200"],
        POST + HEAD: [b"200"],
        GET + POST[:-3]: [b"200", b"408"],
        POST[:-3]: [b"408"],
        b"POST /nowhere" + UPLOAD: [b"404"],
    }
    clients = {sent: connect(hurried, sent) for sent in statuses}
    for sent, client in clients.items():
        replies = read_to_the_end(client).split(b"HTTP/1.1 ")[1:]
        assert [reply[:3] for reply in replies] == statuses[sent], sent


def test_a_body_that_stalls_gets_a_408(serve, main_bundle):
    paths = [b"/conversations/1/utterances", b"/batch", b"/transcripts"]
    with serve(model=main_bundle).patched(HURRIED) as server:
        for client in [connect(server, b"POST " + path + UPLOAD) for path in paths]:
            head, _, body = read_to_the_end(client).partition(b"\r\n\r\n")
            assert (head.split()[1], json.loads(body)["code"]) == (b"408", "request_timeout")


def test_headers_that_trickle_do_not_keep_a_connection(hurried):
    with connect(hurried, HEAD + b"X: ") as client:

        def is_closed():
            try:
                client.sendall(b"x")
            except ConnectionError:
                return True

        assert wait_until(is_closed)


def test_a_client_that_never_reads_is_dropped(hurried):
    worker = psutil.Process(hurried.process.pid)
    with connect(hurried, GET * 1000) as deaf:

        def is_held():
            return deaf.getsockname() in [tuple(one.raddr) for one in worker.net_connections()]

        wait_until(is_held)
        wait_until(lambda: not is_held())


@pytest.mark.parametrize("one", [POST, POST.replace(b"text", b"test"), GET], ids=len)
def test_pipelined_requests_that_are_never_read_take_little_memory(own_api, conversation_id, one):
    megabyte = one * (2**20 // len(one))
    own_api.http.get("/openapi.json")
    before, sent = resident_mb(own_api), 0
    with connect(own_api) as deaf:
        deaf.settimeout(1)
        with suppress(TimeoutError):
            while sent < 50:
                deaf.sendall(megabyte)
                sent += 1
        assert sent < 50
        assert resident_mb(own_api) - before < 20
        assert own_api.say(conversation_id, "ok")["index"] == 0


def test_silent_connections_do_not_use_up_the_open_files(main_bundle):
    with Server(model=main_bundle) as server, ExitStack() as stack:
        server.http.headers["connection"] = "close"
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (200, 200))
        for at in range(450):
            stack.enter_context(connect(server, [b"", HEAD, POST[:-3]][at % 3]))
        assert server.http.get("/healthz").status_code == 200
        assert server.say("1", "ok")["index"] == 0


def test_a_shutdown_answers_every_pipelined_request_that_it_stored(redis, main_bundle):
    with Server(model=main_bundle, redis_url=redis.url, redis_prefix="pipelined") as server:
        client = connect(server, POST * 5000)
        wait_until(lambda: next_index(server, "stalled"))
        server.process.terminate()
        answered = read_to_the_end(client).count(b"HTTP/1.1 200")
        assert server.process.wait(PATIENCE_S) == 0
        server.start()
        assert answered == next_index(server, "stalled")
