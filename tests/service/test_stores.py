"""The two stores against each other, and against a sample of format 1."""

import asyncio
from contextlib import aclosing
from pathlib import Path
from random import Random

import pytest

from turntag.state import memory
from turntag.state.base import (
    DUPLICATE,
    MISMATCH,
    PLACED,
    REPLAYED,
    Entry,
    make_key,
    make_receipt,
)
from turntag.state.redis import RedisStore

# Twelve messages with the ids "0" to "11", the content b"text" and one `turn` each, written with a
# history of two. Never write it again: every later version has to read it.
SAMPLE = Path(__file__).with_name("state-format-1.bin")


def turn(index):
    return b"encoder1" + b"speaker1" + bytes([index, 0xFF, 0, index])


def random_entry(random, stem):
    receipt = make_receipt(str(random.randrange(30)), random.choice([b"a"] * 9 + [b"b"]))
    size, commit = random.choice([4, 40, 300]), random.random() < 0.9
    return Entry(
        f"{stem}-{random.randrange(3)}",
        [random.randbytes(size) for _ in range(random.choice([1, 1, 2, 7]))],
        commit,
        random.choice([None] * 5 + [random.randrange(9)]),
        receipt if commit and random.random() < 0.5 else b"",
    )


@pytest.mark.parametrize("history_length", [0, 1, 4])
def test_both_stores_give_the_same_placements(redis, conversation_id, history_length):
    async def compare():
        random, outcomes = Random(0), set()
        in_memory = memory.MemoryStore(600, 10)
        async with aclosing(RedisStore(redis.url, 600, 30)) as in_redis:
            for _ in range(100):
                group = [random_entry(random, conversation_id) for _ in range(random.randint(1, 6))]
                expected = await in_memory.append(group, history_length)
                assert list(map(tuple, await in_redis.append(group, history_length))) == expected
                outcomes |= {placement[0] for placement in expected}
        return outcomes

    assert asyncio.run(compare()) == {PLACED, REPLAYED, DUPLICATE, MISMATCH}


def test_the_memory_stores_time_to_live_slides(monkeypatch):
    store = memory.MemoryStore(ttl_s=10, max_conversations=2)

    def index_at(now, key):
        monkeypatch.setattr(memory, "monotonic", lambda: now)
        return asyncio.run(store.append([Entry(key, [turn(0)])], 1))[0][1]

    assert [index_at(0, "a"), index_at(1, "b"), index_at(9, "a")] == [0, 0, 1]
    assert [index_at(12, "c"), index_at(18, "a"), index_at(28, "a")] == [0, 2, 0]


def test_a_sample_of_format_1_is_read(redis):
    redis.client.set("sample:ann:chat:755345b7ef54b0d592c17e04737ab3d9", SAMPLE.read_bytes())
    key = make_key("sample", "ann", "chat", "42")
    entries = [
        Entry(key, [turn(0)], receipt=make_receipt(name, b"text")) for name in ("3", "4", "12")
    ]

    async def append():
        async with aclosing(RedisStore(redis.url, 600, 30)) as store:
            return await store.append(entries, 2)

    assert asyncio.run(append()) == [
        [DUPLICATE, 3, []],
        [REPLAYED, 4, [turn(2), turn(3)]],
        [PLACED, 12, [turn(10), turn(11)]],
    ]
