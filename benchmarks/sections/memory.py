"""What the server and Redis hold, through half a million utterances."""

from itertools import islice
from typing import cast

from benchmarks.bench import Bench
from benchmarks.jobs import Stream
from benchmarks.report import Report
from benchmarks.usage import MEGABYTE, megabytes
from benchmarks.wrk import Route, Traffic
from tests.support.servers import Redis, Server
from turntag.engine.bundle import shipped_models

_STEPS = 5
_LONG = 1000


def run(bench: Bench, report: Report) -> None:
    conversations, step = bench.size(50_000), bench.size(500_000 // _STEPS)
    messages = bench.workload.spread(step * _STEPS, conversations)
    with bench.redis() as redis, bench.server(redis) as server:
        for model in shipped_models():
            route = Route(f"{Route.path}?model={model}")
            Traffic(bench.folder, bench.workload.live(), route).send(server.port, 1)
        redis.client.flushall()
        empty = _used(redis)
        held = [(megabytes(server.process.pid), empty)]
        for _ in range(_STEPS):
            Stream(islice(messages, step)).run(server)
            held.append((megabytes(server.process.pid), _used(redis)))
        plain = (held[-1][1] - empty) / redis.client.dbsize()
        long = _long_conversation(bench, server, redis)

    resident = f"Resident memory with the {len(shipped_models())} shipped models, MB"
    report.target(resident, [max(own for own, _ in held)], "at most", 400, "")
    report.target("Redis bytes for a conversation", [plain], "at most", 6000, "")
    name = f"Redis bytes for {_LONG:,} messages with `utterance_id` and `split`"
    report.target(name, [long], "at most", 16_000, "")
    report.table(
        "Memory",
        [f"Utterances, over {conversations:,} conversations", "Server, MB", "Redis, MB"],
        (
            [f"{at * step:,}", f"{own:.1f}", f"{stored / MEGABYTE:.1f}"]
            for at, (own, stored) in enumerate(held)
        ),
    )


def _used(redis: Redis) -> int:
    return int(redis.client.info("memory")["used_memory"])


def _long_conversation(bench: Bench, server: Server, redis: Redis) -> int:
    """The worst case: each message has so many sentences that no two share any history."""
    redis.client.flushall()
    Stream(
        ("long", {**utterance, "utterance_id": f"message-{at}", "split": True})
        for at, utterance in enumerate(bench.workload.sized(600, _LONG))
    ).run(server)
    [key] = redis.client.keys()
    return cast(int, redis.client.memory_usage(key))
