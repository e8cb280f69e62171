"""One tenant's load costs another neither its place in the queue nor its turn."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest

from tests.service.checks import assert_error, assert_same, dialog, metric, pipeline
from tests.support.servers import Redis, Server
from turntag.engine.pipeline import Histories, finish, prepare
from turntag.serving.fairness import Demand, Shares
from turntag.serving.messages import Message, Utterance
from turntag.serving.pacing import Pacer

LONG = "sorry " * 3000
SENTENCES = "Hi. " * 5000


def message(text="ok", **fields):
    return [Message("key", "id", Utterance(text, **fields))]


def test_a_full_queue_refuses_only_the_tenant_that_filled_it(tmp_path, main_bundle):
    settings = {"model": main_bundle, "api_keys": "a:heavy,b:modest", "max_queue": 100}
    with (
        Redis(tmp_path) as redis,
        Server(redis_url=redis.url, **settings) as server,
        server.socket("/stream", additional_headers={"Authorization": "Bearer modest"}) as socket,
        ThreadPoolExecutor(3) as pool,
    ):
        with redis.frozen():
            heavy = as_completed([pool.submit(server.post, "1", LONG, key="heavy") for _ in "abc"])
            assert_error(next(heavy).result(), 503, "overloaded")
            socket.send('{"conversation_id": 1, "text": "ok"}')
            assert_error(server.post("1", LONG, key="heavy"), 503, "overloaded")
        assert '"index":0' in socket.recv()
        assert [post.result().status_code for post in heavy] == [200, 200]


def test_a_full_queue_gives_each_tenant_an_equal_share():
    shares = Shares(100, Demand())
    first = list(iter(lambda: shares.admit("first", message()), None))
    second = list(iter(lambda: shares.admit("second", message()), None))
    assert (len(first), len(second)) == (100, 50)
    for ticket in first + second:
        shares.release(ticket)
    assert len(list(iter(lambda: shares.admit("second", message()), None))) == 100


def test_long_texts_leave_room_for_their_own_tenants_short_ones():
    shares = Shares(100, Demand())
    assert len(list(iter(lambda: shares.admit("", message(LONG)), None))) == 2
    assert shares.admit("", message())


@pytest.mark.parametrize(
    ("messages", "gives_way"),
    [
        (message() * 128, False),
        (message("Thanks! Is there parking? We come by car.", split=True), False),
        (message("Hi. " * 100), False),
        (message("Hi. " * 100, split=True), True),
        (message("好。" * 100, split=True), True),
        (message(LONG), True),
        (message(LONG[:1500]) * 20, True),
    ],
)
def test_messages_give_way_by_their_cost(messages, gives_way):
    assert Shares(8192, Demand()).admit("", messages).gives_way == gives_way


def test_a_busy_tenant_gives_way_only_to_a_modest_one():
    demand = Demand()
    chat, swda = Shares(8192, demand), Shares(8192, demand)
    assert not chat.admit("busy", message() * 100).gives_way
    assert not chat.admit("as busy", message() * 100).gives_way
    assert not swda.admit("modest", message()).gives_way
    assert chat.admit("busy", message()).gives_way


def test_many_sentences_take_many_short_steps(tagger):
    def take(steps):
        characters = []
        try:
            while True:
                characters.append(next(steps))
        except StopIteration as end:
            return characters, end.value

    model = tagger.model
    encoding, turns = take(prepare(model, [SENTENCES], [None], [True]))
    labelling, labels = take(finish(model, turns, Histories([0], [model.empty_history]), 1))
    assert max(encoding) < 200
    assert len(labelling) > 100
    assert labels.index == [4999]


def test_tenants_take_turns_however_many_jobs_each_has():
    taken = []

    def job(tenant):
        for _ in range(5):
            time.sleep(0.003)  # More than half of the longest slice.
            taken.append(tenant)
            yield 0

    async def run_all():
        pacer = Pacer()
        await asyncio.gather(*[pacer.run(tenant, job(tenant)) for tenant in "aaaaaaaab"])

    asyncio.run(run_all())
    assert taken[:12].count("b") == 5


def test_short_messages_pass_a_long_one(main_bundle, tagger):
    said = dialog(3)
    with Server(model=main_bundle) as server, server.socket("/conversations/long/stream") as socket:
        with ThreadPoolExecutor(1) as pool:
            long = pool.submit(pipeline, socket, [{"text": SENTENCES, "split": True}] * 4)
            short = [server.say("short", **one) for one in said]
            assert metric(server, "turntag_utterances_total") < 4 * 5000
        assert_same(short, tagger.label(said, top_k=3))
        assert_same(long.result(), tagger.label([SENTENCES] * 4, split=True, top_k=3))
