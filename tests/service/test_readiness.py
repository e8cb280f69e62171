"""`/readyz` says 503 whenever writes fail, and the log says why."""

import pytest

from tests.service.checks import assert_error, metric
from tests.support.redis_groups import (
    add_documented_user,
    cluster_command,
    running_cluster,
)
from tests.support.servers import Redis, Server, free_port, wait_until


def user(change):
    return lambda node: add_documented_user(node, *change.split())


def command(words):
    return lambda node: node.client.execute_command(*words.split())


FAULTS = {
    "replica": (
        command(f"REPLICAOF 127.0.0.1 {free_port()}"),
        command("REPLICAOF NO ONE"),
        "READONLY",
    ),
    "full": (command("CONFIG SET maxmemory 1"), command("CONFIG SET maxmemory 0"), "OOM"),
    "too few replicas": (
        command("CONFIG SET min-replicas-to-write 1"),
        command("CONFIG SET min-replicas-to-write 0"),
        "NOREPLICAS",
    ),
    "no scripts": (user("-@scripting"), user(""), "'eval"),
    "no evalsha": (user("-evalsha"), user(""), "'evalsha'"),
    "no set": (user("-set"), user(""), "script"),
    "other keys": (user("resetkeys ~other:*"), user(""), "key"),
}


def url_of(node):
    return node.url.replace("//", "//turntag:PASSWORD@")


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("redis")) as running:
        add_documented_user(running)
        yield running


@pytest.fixture(scope="module")
def served(node, main_bundle):
    server = Server(model=main_bundle, redis_url=f"{url_of(node)}/1")
    with server.patched({"state.failure_log._INTERVAL_S": 0}):
        yield server


@pytest.mark.parametrize("fault", FAULTS)
def test_a_redis_that_refuses_writes_is_not_ready(served, node, conversation_id, fault):
    cause, mend, words = FAULTS[fault]
    earlier = len(served.log)
    cause(node)
    try:
        assert served.http.get("/readyz").status_code == 503
        assert words in served.log[earlier:]
        assert served.post(conversation_id, "ok").status_code == 503
    finally:
        mend(node)
    assert served.http.get("/readyz").status_code == 200
    assert served.say(conversation_id, "ok")["index"] == 0


def test_asking_writes_nothing(served, node):
    changes = node.client.info("persistence")["rdb_changes_since_last_save"]
    assert served.http.get("/readyz").status_code == 200
    assert node.client.info("persistence")["rdb_changes_since_last_save"] == changes


def test_every_primary_of_a_cluster_must_take_writes(tmp_path, main_bundle):
    with running_cluster(tmp_path) as nodes:
        for node in nodes:
            add_documented_user(node)
        with Server(model=main_bundle, redis_url=url_of(nodes[0])) as server:
            for node in nodes:
                assert server.http.get("/readyz").status_code == 200
                node.client.config_set("maxmemory", 1)
                assert_error(server.http.get("/readyz"), 503, "store_full")
                node.client.config_set("maxmemory", 0)

            cluster_command(nodes[1], "DELSLOTS", 6000)
            wait_until(lambda: server.http.get("/readyz").status_code == 503)
            assert "CLUSTERDOWN" in server.log
            cluster_command(nodes[1], "ADDSLOTS", 6000)
            wait_until(lambda: server.http.get("/readyz").status_code == 200)


def test_a_cluster_without_slots_is_not_ready_until_it_has_them(tmp_path, main_bundle):
    with (
        Redis(tmp_path, cluster_enabled="yes", cluster_port=free_port()) as node,
        Server(model=main_bundle, redis_url=node.url) as server,
    ):
        assert_error(server.http.get("/readyz"), 503, "store_unavailable")
        assert "CLUSTERDOWN" in server.log
        cluster_command(node, "ADDSLOTSRANGE", 0, 16_383)
        wait_until(lambda: server.http.get("/readyz").status_code == 200)
        assert server.say("1", "ok")["index"] == 0


def test_a_full_memory_store_is_logged_and_measured(main_bundle):
    with Server(model=main_bundle, max_conversations=2) as server:
        assert [server.post(name, "ok").status_code for name in "abcda"] == [
            200,
            200,
            503,
            503,
            200,
        ]
        assert server.log.count("The memory store is full.") == 1
        assert metric(server, "turntag_memory_store_conversations") == 2
        assert metric(server, "turntag_memory_store_capacity") == 2
        assert metric(server, "turntag_errors_total", code="store_full") == 2
        assert server.http.get("/readyz").status_code == 200  # Its conversations go on.
        server.http.delete("/conversations/a")
        assert metric(server, "turntag_memory_store_conversations") == 1
