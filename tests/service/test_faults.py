"""Replicas, crashes, a failing Redis and changing models, all on real processes."""

import json
import socket
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import cycle

import httpx
import pytest
from websockets.exceptions import ConnectionClosed

from tests.service.checks import assert_error, assert_same, dialog, next_index, receive
from tests.support.bundles import make_bundle
from tests.support.servers import Redis, Server, free_port, wait_until

CLIENTS, CONVERSATIONS = 64, 16
# With four writers, this many keep every message among its conversation's last eight.
MESSAGES_PER_ROUND = 2


@pytest.fixture(scope="module")
def durable(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("aof"), appendonly="yes", appendfsync="always") as running:
        yield running


@pytest.fixture(scope="module")
def replicas(durable, main_bundle):
    with (
        Server(model=main_bundle, redis_url=durable.url) as one,
        Server(model=main_bundle, redis_url=durable.url) as other,
    ):
        yield one, other


class Crowd:
    """Clients that send each message twice, each time until some replica acknowledges it."""

    def __init__(self, replicas, name):
        self.replicas, self.name = replicas, name
        self.acknowledged = defaultdict(list)
        self.failures = []

    def round(self, pool, number):
        return [pool.submit(self._client, client, number) for client in range(CLIENTS)]

    def _client(self, client, number):
        conversation_id = f"{self.name}-{client % CONVERSATIONS}"
        servers = cycle(self.replicas[:: 1 if client < CLIENTS / 2 else -1])
        for at, said in enumerate(dialog(MESSAGES_PER_ROUND, seed=f"{client}-{number}")):
            message = said | {"utterance_id": f"{client}-{number}-{at}"}
            first = wait_until(lambda m=message: self._try(next(servers), conversation_id, m))
            second = wait_until(lambda m=message: self._try(next(servers), conversation_id, m))
            assert second["replayed"]
            assert_same([second], [first])
            self.acknowledged[conversation_id].append((first, said))

    def _try(self, server, conversation_id, message):
        with suppress(httpx.TransportError):
            response = server.post(conversation_id, **message)
            if response.status_code != 503:
                return response.raise_for_status().json()
        self.failures.append(message)
        time.sleep(0.2)
        return None

    def count(self):
        return sum(map(len, list(self.acknowledged.values())))


@pytest.mark.parametrize("victim", [None, "replica", "redis"])
def test_a_crowd_loses_and_doubles_nothing(replicas, durable, victim):
    crowd = Crowd(replicas, f"crowd-{victim}")
    with ThreadPoolExecutor(CLIENTS) as pool:
        for number in range(3):
            before, clients = crowd.count(), crowd.round(pool, number)
            if victim and number == 1:
                process = durable if victim == "redis" else replicas[0]
                with process.frozen():  # So that it dies with requests under way.
                    time.sleep(0.2)
                    process.kill()
                process.start()
            for client in clients:
                client.result()
            assert crowd.count() == before + CLIENTS * MESSAGES_PER_ROUND
    assert bool(crowd.failures) == bool(victim)

    assert len(crowd.acknowledged) == CONVERSATIONS
    for conversation_id, pairs in crowd.acknowledged.items():
        replies, said = zip(*sorted(pairs, key=lambda pair: pair[0]["index"]), strict=True)
        batch = replicas[1].http.post(
            "/batch?top_k=3", json={"conversations": [{"utterances": said}]}
        )
        assert_same(replies, batch.json()["conversations"][0]["labels"])
        assert next_index(replicas[0], conversation_id) == len(said)


@pytest.fixture(scope="module")
def fragile(tmp_path_factory):
    with Redis(
        tmp_path_factory.mktemp("fragile"), appendonly="yes", appendfsync="always"
    ) as running:
        yield running


@pytest.fixture(scope="module")
def impatient(fragile, main_bundle):
    """A server with the default timeout."""
    with Server(model=main_bundle, redis_url=fragile.url, redis_timeout_s="") as running:
        yield running


@contextmanager
def full(redis):
    redis.client.config_set("maxmemory", 1)
    yield
    redis.client.config_set("maxmemory", 0)


@contextmanager
def down(redis):
    redis.kill()
    yield
    redis.start()


def insist(server, conversation_id, utterance_id, said):
    def answered():
        response = server.post(conversation_id, utterance_id=utterance_id, **said)
        return response.status_code != 503 and response.json()

    return wait_until(answered)


@pytest.mark.parametrize(
    ("fault", "code"),
    [(Redis.frozen, "store_unavailable"), (down, "store_unavailable"), (full, "store_full")],
)
def test_a_failing_redis_gives_a_quick_503_then_recovery(
    impatient, fragile, tagger, conversation_id, fault, code
):
    said = dialog(3)
    replies = [insist(impatient, conversation_id, 0, said[0])]

    def refused_in_time():
        response = impatient.post(conversation_id, utterance_id=1, **said[1])
        assert_error(response, 503, code)
        assert response.headers["retry-after"] == "1"
        return response.elapsed.total_seconds() < 2

    with fault(fragile):
        assert any(refused_in_time() for _ in range(5))  # A loaded machine can delay one.
        assert impatient.http.get("/healthz").status_code == 200
        assert impatient.http.get("/readyz").status_code == 503
    replies += [insist(impatient, conversation_id, at, said[at]) for at in (1, 2)]
    assert_same(replies, tagger.label(said, top_k=3))


def test_lost_scripts_and_connections_go_unnoticed(replicas, durable, tagger, conversation_id):
    said, replies = dialog(4), []
    for utterance in said:
        durable.client.script_flush()
        durable.client.client_kill_filter(_type="normal", skipme=True)
        replicas[0].http.get("/healthz")  # By its answer, the server has seen its connections end.
        replies.append(replicas[0].say(conversation_id, **utterance))
    assert_same(replies, tagger.label(said, top_k=3))


def test_connections_to_a_demoted_primary_are_dropped(impatient, fragile, conversation_id):
    def connections():
        return fragile.client.info("stats")["total_connections_received"]

    insist(impatient, conversation_id, 0, {"text": "ok"})
    before = connections()
    fragile.client.replicaof("127.0.0.1", free_port())
    assert_error(impatient.post(conversation_id, "ok"), 503, "store_unavailable")
    fragile.client.replicaof("NO", "ONE")
    assert insist(impatient, conversation_id, 1, {"text": "ok"})["index"] == 1
    assert connections() > before


def test_after_an_outage_a_websocket_leaves_no_hole(impatient, fragile, tagger, conversation_id):
    said = dialog(3)
    frames = [one | {"utterance_id": at} for at, one in enumerate(said)]
    with impatient.socket(f"/conversations/{conversation_id}/stream") as stream, fragile.frozen():
        for frame in frames:
            stream.send(json.dumps(frame))
            impatient.http.get("/healthz")  # So that they are in Redis, read, and unread.
        errors = [receive(stream) for _ in range(3)]
        with pytest.raises(ConnectionClosed) as closed:
            receive(stream)
    assert closed.value.rcvd.code == 1013
    assert [error["error"]["code"] for error in errors] == ["store_unavailable"] * 3
    assert [error["utterance_id"] for error in errors] == [0, 1, 2]
    replies = [insist(impatient, conversation_id, at, one) for at, one in enumerate(said)]
    assert_same(replies, tagger.label(said, top_k=3))
    assert not any(reply["replayed"] for reply in replies[1:])


def test_a_server_may_start_before_redis(tmp_path, main_bundle):
    with Redis(tmp_path) as redis:
        redis.kill()
        with Server(model=main_bundle, redis_url=redis.url) as server:
            assert_error(server.http.get("/readyz"), 503, "store_unavailable")
            redis.start()
            assert server.say("1", "ok")["index"] == 0


def test_clients_that_disconnect_never_mix_up_histories(replicas, durable, tagger):
    server = replicas[0]

    def leave(at):
        body = json.dumps({"text": "sorry bye", "speaker": "x"})
        head = f"POST /conversations/left-{at % 4}/utterances HTTP/1.1\r\nHost: localhost\r\n"
        request = f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode()
        with socket.create_connection(("127.0.0.1", server.port)) as client:
            client.sendall(request[:-5] if at % 5 == 0 else request)

    def stay(at):
        said = dialog(25, seed=at)
        assert_same([server.say(f"stays-{at}", **one) for one in said], tagger.label(said, top_k=3))

    with ThreadPoolExecutor(8) as pool:
        stayers = [pool.submit(stay, at) for at in range(8)]
        for start in range(0, 200, 20):
            with durable.frozen():  # They leave while their commands wait for replies.
                for at in range(start, start + 20):
                    leave(at)
                server.http.get("/healthz")
        for stayer in stayers:
            stayer.result()
    assert next_index(server, "left-0") > 0
    assert '"error"' not in server.log


@pytest.mark.parametrize("filters", [16, 24], ids=["same size", "other size"])
def test_a_swapped_model_never_reads_the_old_ones_vectors(
    redis_api, redis, tmp_path, conversation_id, filters
):
    said = dialog(6)
    new_bundle = make_bundle(tmp_path / "main", d1=2, d2=2, seed=5, filters=filters)
    with Server(model=new_bundle, redis_url=redis.url) as new:
        for utterance in said[:3]:
            redis_api.say(conversation_id, **utterance)
        swapped = [new.say(conversation_id, **utterance) for utterance in said[3:5]]
        fresh = [new.say(f"{conversation_id}-fresh", **utterance) for utterance in said[3:5]]
    assert [reply["context"] for reply in swapped] == [0, 1]
    assert_same(swapped, [reply | {"index": reply["index"] + 3} for reply in fresh])
    back = redis_api.say(conversation_id, **said[5])
    assert (back["index"], back["context"]) == (5, 2)
