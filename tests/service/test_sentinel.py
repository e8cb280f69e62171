"""Real failovers under Sentinel, while clients write."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from threading import Event

import pytest

from tests.service.checks import assert_error, assert_same, dialog, next_index
from tests.support.redis_groups import add_documented_user, running_sentinels, tls_options
from tests.support.servers import Server, free_port, wait_until
from turntag.errors import InvalidInputError
from turntag.state.redis.url import Sentinels, read_url

WRITERS = 4


def hosts(sentinels, host="127.0.0.1"):
    return ",".join(f"{host}:{sentinel.public_port}" for sentinel in sentinels)


@pytest.fixture
def watched(tmp_path, main_bundle):
    """A server, over a primary with two replicas and three Sentinels."""
    with running_sentinels(tmp_path, replicas=2, sentinels=3) as (nodes, sentinels):
        for node in nodes:
            add_documented_user(node)
        url = f"redis+sentinel://turntag:PASSWORD@{hosts(sentinels)}/main/3"
        with Server(model=main_bundle, redis_url=url, redis_timeout_s="") as server:
            yield server, nodes, sentinels
            assert "PASSWORD" not in server.log
            assert "Traceback" not in server.log


@contextmanager
def writers(server, tagger):
    """Clients write all the while, and retry. Gives a function that waits until each has written.

    At the end, each conversation must have every acknowledged utterance once.
    """
    stop, replies = Event(), [[] for _ in range(WRITERS)]
    said = dialog(100)

    def write(writer):
        for at in count():
            while (
                response := server.post(str(writer), utterance_id=at, **said[at % 100])
            ).status_code == 503:
                if stop.wait(0.05):
                    return
            replies[writer].append(response.raise_for_status().json())
            if stop.wait(0.005):
                return

    def progress():
        before = list(map(len, replies))
        wait_until(lambda: all(len(a) > b + 10 for a, b in zip(replies, before, strict=True)))

    with ThreadPoolExecutor(WRITERS) as pool:
        running = [pool.submit(write, writer) for writer in range(WRITERS)]
        try:
            progress()
            yield progress
            progress()
        finally:
            stop.set()
        for one in running:
            one.result()
    for own in replies:
        assert_same(own, tagger.label([said[at % 100] for at in range(len(own))], top_k=3))


def wait_for_failover(sentinels, old):
    wait_until(lambda: all(s.client.sentinel_master("main")["port"] != old.port for s in sentinels))


def test_a_killed_primary_and_then_a_killed_replica_lose_nothing(watched, tagger):
    server, nodes, sentinels = watched
    with writers(server, tagger) as progress:
        nodes[0].kill()
        assert_error(server.http.get("/readyz"), 503, "store_unavailable")
        wait_for_failover(sentinels, nodes[0])
        progress()
        [replica] = [node for node in nodes[1:] if node.client.role()[0] == b"slave"]
        replica.kill()
    [primary] = set(nodes[1:]) - {replica}
    assert list(primary.client.info("keyspace")) == ["db3"]


def test_a_planned_failover_loses_nothing_though_the_old_primary_takes_writes(watched, tagger):
    server, nodes, sentinels = watched
    with writers(server, tagger):
        sentinels[2].ask("FAILOVER", "main")
        wait_for_failover(sentinels, nodes[0])
        nodes[0].kill()  # Whatever only it holds is now lost.


def test_a_hung_primary_is_left_though_the_first_sentinel_hangs_too(watched, tagger):
    server, nodes, sentinels = watched
    with writers(server, tagger) as progress, nodes[0].frozen(), sentinels[0].frozen():
        wait_for_failover(sentinels[1:], nodes[0])
        progress()


def test_tls_and_passwords(tmp_path, main_bundle):
    tls = tls_options(tmp_path, "DNS:localhost")
    group = running_sentinels(
        tmp_path, 1, 1, "s3cret", requirepass="s3cret", tls_replication="yes", **tls
    )
    with group as (_, sentinels):
        url = (
            f"rediss+sentinel://:s3cret@localhost:{free_port()},{hosts(sentinels, 'localhost')}"
            f"/{{}}?ssl_ca_certs={tls['tls_cert_file']}"
        )
        with Server(model=main_bundle, redis_url=url.format("main")) as server:
            assert [server.say("1", "ok")["index"] for _ in range(2)] == [0, 1]
            assert next_index(server, "1") == 2
        with Server(model=main_bundle, redis_url=url.format("misspelt")) as server:
            assert_error(server.post("1", "ok"), 503, "store_unavailable")
            assert "No master found for 'misspelt'" in server.log
            assert "s3cret" not in server.log


def test_every_part_of_a_url_is_read():
    url = read_url("redis+sentinel://ann:p%40ss@one:1,[::1]:2,three/my%20db/4?sentinel_password=s")
    assert url.sentinels == Sentinels(
        [("one", 1), ("::1", 2), ("three", 26379)], "my db", None, "s"
    )
    assert {"username": "ann", "password": "p@ss", "db": 4}.items() <= url.options.items()


@pytest.mark.parametrize(
    "rest", ["one:1", "one:1/", "/main", "one:1,/main", "one:x/main", "one/main/x", "one/main?a=1"]
)
def test_a_bad_url_is_refused_without_being_quoted(rest):
    with pytest.raises(InvalidInputError, match=r"redis\+sentinel://") as raised:
        read_url(f"redis+sentinel://:s3cret@{rest}")
    assert "s3cret" not in str(raised.value)
