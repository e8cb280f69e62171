"""Redis Cluster, passwords and TLS, and what Redis holds."""

import subprocess
from contextlib import ExitStack

import pytest
from redis.crc import key_slot

from tests.service.checks import assert_error, assert_same, dialog, next_index, pipeline
from tests.support.servers import Redis, Server, free_port, wait_until
from turntag.state.base import make_key

SLOT_RANGES = [(0, 5460), (5461, 10_922), (10_923, 16_383)]


def key_of(conversation_id, model="main"):
    return make_key("turntag", "", model, conversation_id)


def cluster_command(node, *words):
    return node.client.execute_command("CLUSTER", *words)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Three primaries, then a replica of the first."""
    with ExitStack() as stack:
        buses = [free_port() for _ in range(4)]
        nodes = [
            stack.enter_context(
                Redis(
                    tmp_path_factory.mktemp("node"),
                    cluster_enabled="yes",
                    cluster_port=bus,
                    cluster_node_timeout=120_000,
                    repl_diskless_sync_delay=0,
                )
            )
            for bus in buses
        ]
        for at, node in enumerate(nodes):
            cluster_command(node, "SET-CONFIG-EPOCH", at + 1)
        for node, slots in zip(nodes, SLOT_RANGES, strict=False):
            cluster_command(node, "ADDSLOTSRANGE", *slots)
        for at, node in enumerate(nodes):
            for other, bus in zip(nodes[:at], buses, strict=False):
                cluster_command(node, "MEET", "127.0.0.1", other.port, bus)
        wait_until(lambda: all(b"state:ok" in cluster_command(node, "INFO") for node in nodes))
        cluster_command(nodes[3], "REPLICATE", cluster_command(nodes[0], "MYID"))
        yield nodes


@pytest.fixture(scope="module")
def clustered(cluster, main_bundle):
    with Server(model=main_bundle, redis_url=cluster[0].url) as running:
        yield running


def id_on(node, stem):
    """A conversation id whose slot this node got at first."""
    first, last = SLOT_RANGES[node]
    ids = (f"{stem}-{at}" for at in range(1000))
    return next(name for name in ids if first <= key_slot(key_of(name).encode()) <= last)


def test_conversations_spread_over_a_cluster(clustered, cluster, tagger):
    said = dialog(150)
    frames = [one | {"conversation_id": f"{{same}}{at % 30}"} for at, one in enumerate(said)]
    with clustered.socket("/stream") as socket:
        replies = pipeline(socket, frames)
    for at in range(30):
        assert_same(replies[at::30], tagger.label(said[at::30], top_k=3))
    assert all(node.client.dbsize() for node in cluster[:3])
    assert clustered.http.get("/readyz").status_code == 200
    assert next_index(clustered, "{same}7") == 5
    assert clustered.http.delete("/conversations/{same}7").status_code == 204
    assert next_index(clustered, "{same}7") == 0


def test_a_conversation_follows_its_slot_to_another_node(clustered, cluster, tagger):
    source, target = cluster[1:3]
    conversation_id, said = id_on(1, "moving"), dialog(6)
    slot = key_slot(key_of(conversation_id).encode())
    source_id, target_id = (cluster_command(node, "MYID") for node in (source, target))

    replies = [clustered.say(conversation_id, **one) for one in said[:2]]
    cluster_command(target, "SETSLOT", slot, "IMPORTING", source_id)
    cluster_command(source, "SETSLOT", slot, "MIGRATING", target_id)
    keys = cluster_command(source, "GETKEYSINSLOT", slot, 100)
    source.client.migrate("127.0.0.1", target.port, keys, 0, 30_000)
    target.client.script_flush()
    replies += [clustered.say(conversation_id, **one) for one in said[2:4]]
    for node in (target, source):
        cluster_command(node, "SETSLOT", slot, "NODE", target_id)
    replies += [clustered.say(conversation_id, **one) for one in said[4:]]
    assert_same(replies, tagger.label(said, top_k=3))


def test_a_dead_node_fails_alone_until_its_replica_takes_over(clustered, cluster, tagger):
    primary, *_, replica = cluster
    conversation_id, said = id_on(0, "failover"), dialog(3)
    replies = [clustered.say(conversation_id, **one) for one in said[:2]]
    slot = key_slot(key_of(conversation_id).encode())
    wait_until(lambda: primary.client.info("replication")["connected_slaves"])
    written = primary.client.info("replication")["master_repl_offset"]
    wait_until(lambda: cluster_command(replica, "COUNTKEYSINSLOT", slot))
    wait_until(lambda: replica.client.info("replication")["slave_repl_offset"] >= written)

    primary.kill()
    assert_error(clustered.post(conversation_id, **said[2]), 503, "store_unavailable")
    assert clustered.say(id_on(2, "unharmed"), "ok")["index"] == 0
    cluster_command(replica, "FAILOVER", "TAKEOVER")
    wait_until(lambda: clustered.http.get("/readyz").is_success)
    replies.append(clustered.say(conversation_id, **said[2]))
    assert_same(replies, tagger.label(said, top_k=3))


def test_password_and_tls_by_url(tmp_path, main_bundle):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=redis -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(
        ["openssl", *request.split(), "-keyout", key, "-out", certificate],
        check=True,
        capture_output=True,
    )
    port = free_port()
    tls = {"tls_port": port, "tls_cert_file": certificate, "tls_key_file": key}
    with Redis(tmp_path, requirepass="s3cret@/", tls_auth_clients="no", **tls):
        right, wrong = (
            f"rediss://:{word}@127.0.0.1:{port}/2" for word in ("s3cret%40%2F", "s3cret")
        )
        trust = f"?ssl_ca_certs={certificate}"
        with Server(model=main_bundle, redis_url=right + trust) as server:
            assert [server.say("1", "ok")["index"] for _ in range(2)] == [0, 1]
        for url, cause in [(wrong + trust, "password"), (right, "certificate")]:
            with Server(model=main_bundle, redis_url=url) as server:
                assert_error(server.post("1", "ok"), 503, "store_unavailable")
                assert cause in server.log
                assert "s3cret" not in server.log


@pytest.mark.parametrize(
    "command",
    [("LPUSH", "x"), ("SET", "nonsense"), ("SET", b"\x02")],
    ids=["list", "text", "newer"],
)
def test_a_key_that_cannot_be_read_fails_alone_and_is_kept(
    redis_api, redis, conversation_id, command
):
    key = key_of(conversation_id)
    redis.client.execute_command(command[0], key, command[1])
    before = redis.client.dump(key)
    frames = [{"conversation_id": name, "text": "ok"} for name in (f"{key}-sound", conversation_id)]
    with redis_api.socket("/stream") as socket:
        sound, damaged = pipeline(socket, frames)
    assert (sound["index"], damaged["error"]["code"]) == (0, "store_unavailable")
    assert redis.client.dump(key) == before
    redis_api.http.delete(f"/conversations/{conversation_id}")
    assert redis_api.say(conversation_id, "ok")["index"] == 0


def test_each_utterance_renews_the_time_to_live(redis_api, redis, conversation_id):
    redis_api.say(conversation_id, "ok")
    redis.client.expire(key_of(conversation_id), 1000)
    redis_api.say(conversation_id, "ok")
    assert redis.client.ttl(key_of(conversation_id)) > 86_000


@pytest.mark.parametrize(("with_ids", "kilobytes"), [(False, 6), (True, 16)])
def test_a_long_chat_conversation_stays_small(server, redis, conversation_id, with_ids, kilobytes):
    frames = [
        one | {"utterance_id": at if with_ids else None} for at, one in enumerate(dialog(400))
    ]
    with server.socket(f"/conversations/{conversation_id}/stream?model=chat") as socket:
        assert pipeline(socket, frames)[-1]["index"] == 399
    assert redis.client.memory_usage(key_of(conversation_id, "chat")) <= kilobytes * 1000
