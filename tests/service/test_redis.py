"""Redis Cluster, passwords and TLS, and what Redis holds."""

import asyncio
from contextlib import aclosing

import pytest
from redis.crc import key_slot

from tests.service.checks import assert_error, assert_same, dialog, next_index, pipeline
from tests.support.redis_groups import (
    SLOT_RANGES,
    add_documented_user,
    cluster_command,
    running_cluster,
    tls_options,
)
from tests.support.servers import Redis, Server, free_port, wait_until
from turntag.errors import StoreUnavailableError
from turntag.state.base import PLACED, REPLAYED, Entry, make_key, make_receipt
from turntag.state.redis import RedisStore


def key_of(conversation_id, model="main"):
    return make_key("turntag", "", model, conversation_id)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Three primaries, then a replica of the first."""
    with running_cluster(tmp_path_factory.mktemp("cluster"), replicas=1) as nodes:
        for node in nodes:
            add_documented_user(node)
        yield nodes


@pytest.fixture(scope="module")
def clustered(cluster, main_bundle):
    url = cluster[0].url.replace("//", "//turntag:PASSWORD@")
    with Server(model=main_bundle, redis_url=url) as running:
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


def append(url, conversation_ids):
    """Add a turn to each conversation, and give its index or its error."""

    async def run():
        async with aclosing(RedisStore(url, 600, 30)) as store:
            return await store.append(
                [Entry(key_of(one), [b"turn"]) for one in conversation_ids], 1
            )

    return [one if isinstance(one, Exception) else one[1] for one in asyncio.run(run())]


def test_a_hung_node_fails_alone_and_is_left_for_its_replica(tmp_path):
    async def run(primary, replica):
        entries = [Entry(key_of(id_on(node, "hung")), [b"turn"]) for node in (0, 1)]
        async with aclosing(RedisStore(primary.url, 600, 1)) as store:

            async def add(entry):
                while True:
                    [placed] = await store.append([entry], 1)
                    if not isinstance(placed, Exception):
                        return placed[1]

            assert await add(entries[0]) == 0
            wait_until(replica.client.dbsize)
            with primary.frozen():
                hung, sound = await store.append(entries, 1)
                assert (type(hung), sound[1]) == (StoreUnavailableError, 0)
                cluster_command(replica, "FAILOVER", "TAKEOVER")
                assert await add(entries[0]) == 1

    with running_cluster(tmp_path, replicas=1) as nodes:
        asyncio.run(run(nodes[0], nodes[3]))


def test_a_timed_out_write_is_never_sent_again_whatever_the_url_asks(tmp_path):
    async def run(redis):
        url = f"{redis.url}?retry_on_timeout=true&socket_timeout=0.1"
        async with aclosing(RedisStore(url, 600, 1)) as store:
            await store.append([Entry("other", [b"turn"])], 1)
            with redis.frozen():
                [late] = await store.append([Entry("key", [b"turn"])], 1)
            assert isinstance(late, StoreUnavailableError)
            wait_until(lambda: redis.client.exists("key"))
            assert (await store.describe("key"))[0] == 1

    with Redis(tmp_path) as redis:
        asyncio.run(run(redis))


def test_a_replay_is_replicated_again_but_does_not_renew_the_time_to_live(tmp_path):
    entry = Entry("key", [b"turn"], receipt=make_receipt("id", b"text"))

    async def send(redis, ttl_s):
        async with aclosing(RedisStore(redis.url, ttl_s, 30)) as store:
            return (await store.append([entry], 1))[0][0]

    with Redis(tmp_path) as redis:
        assert [asyncio.run(send(redis, ttl_s)) for ttl_s in (600, 9000)] == [PLACED, REPLAYED]
        assert redis.client.info("persistence")["rdb_changes_since_last_save"] == 2
        assert 0 < redis.client.ttl("key") <= 600


def test_a_redis_that_hides_whether_it_is_a_cluster_still_works(tmp_path):
    with Redis(tmp_path) as redis:
        add_documented_user(redis, "-cluster")
        assert append(redis.url.replace("//", "//turntag:PASSWORD@"), "abab") == [0, 0, 1, 1]


def test_a_node_needs_a_certificate_for_its_address_or_for_the_urls_host(tmp_path):
    names = ["DNS:localhost", "IP:127.0.0.1", "DNS:elsewhere.invalid"]
    options = [tls_options(tmp_path / str(at), name) for at, name in enumerate(names)]
    trusted = tmp_path / "trusted.pem"
    trusted.write_text("".join(one["tls_cert_file"].read_text() for one in options))
    first = options[0] | {"tls_ca_cert_file": trusted}
    with running_cluster(tmp_path, tls_cluster="yes", **first) as nodes:
        url = f"rediss://localhost:{nodes[0].public_port}?ssl_ca_certs={trusted}"
        conversation_ids = [id_on(node, "tls") for node in range(3)]
        assert append(url, conversation_ids) == [0, 0, 0]

        for node, own in zip(nodes, options, strict=True):
            node.client.config_set(
                "tls-cert-file", str(own["tls_cert_file"]), "tls-key-file", str(own["tls_key_file"])
            )
        *indices, refused = append(url, conversation_ids)
        assert (indices, type(refused)) == ([1, 1], StoreUnavailableError)


def test_password_and_tls_by_url(tmp_path, main_bundle):
    port, tls = free_port(), tls_options(tmp_path, "IP:127.0.0.1")
    with Redis(tmp_path, requirepass="s3cret@/", tls_port=port, **tls):
        right, wrong = (
            f"rediss://:{word}@127.0.0.1:{port}/2" for word in ("s3cret%40%2F", "s3cret")
        )
        trust = f"?ssl_ca_certs={tls['tls_cert_file']}"
        with Server(model=main_bundle, redis_url=right + trust) as server:
            assert [server.say("1", "ok")["index"] for _ in range(2)] == [0, 1]
        for url, cause in [(wrong + trust, "password"), (right, "certificate")]:
            with Server(model=main_bundle, redis_url=url) as server:
                assert_error(server.post("1", "ok"), 503, "store_unavailable")
                assert cause in server.log
                assert "s3cret" not in server.log


@pytest.mark.parametrize(
    "command",
    [("LPUSH", "x"), ("SET", "nonsense"), ("SET", b"\x02"), ("SET", b"\xdc\xff")],
    ids=["list", "text", "newer", "cut"],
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
        assert pipeline(socket, frames[:1])[0]["index"] == 1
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
