"""What one tenant's heavy traffic does to another's small requests on the same worker."""

from functools import partial

from benchmarks.bench import Bench
from benchmarks.report import Report, ratios, spread
from benchmarks.wrk import Load, Route, Traffic
from turntag.engine.text import MAX_CHARACTERS

_ALONE = "Nothing"


def run(bench: Bench, report: Report) -> None:
    small = bench.workload.live()
    long_text = " ".join(utterance["text"] for _, utterance in small)[:MAX_CHARACTERS]
    sentences = {"text": "Hi. " * (MAX_CHARACTERS // 4), "split": True}
    floods = {
        "128 connections of the longest texts": (128, [("long", {"text": long_text})]),
        "64 connections of 5,000 sentences to split": (64, [("split", sentences)]),
        "128 connections of small requests": (128, small),
    }
    modest = Traffic(bench.folder, small, _route("modest"))
    with bench.redis() as redis, bench.server(redis, api_keys="a:heavy,b:modest") as server:
        send = partial(modest.send, server.port, bench.seconds, 1)

        def beside(connections: int, flood: Traffic) -> tuple[Load, Load]:
            loads = []
            heavy = flood.send_during(lambda: loads.append(send()), server.port, connections)
            # A long text waits behind all that the flood has left in the queue.
            while server.post("last", long_text, key="heavy").is_server_error:
                pass
            return loads[0], heavy

        trials = {_ALONE: lambda: (send(), Load(0, 0, 0, 0, 0))}
        for name, (connections, messages) in floods.items():
            flood = Traffic(bench.folder, messages, _route("heavy"))
            trials[name] = partial(beside, connections, flood)
        results = bench.take_turns(trials)

    p99s = {name: [load.p99_us / 1000 for load, _ in rounds] for name, rounds in results.items()}
    for name in floods:
        target = f"A tenant's p99 beside another's {name}, against its p99 alone"
        report.target(target, ratios(p99s[name], p99s[_ALONE]), "at most", 5)
    report.table(
        "One connection of small requests, beside another tenant",
        ["The other sends", "Its answers a second", "Requests a second", "p99, ms", "Failures"],
        (
            [
                name,
                spread(heavy.rate for _, heavy in rounds),
                spread(load.rate for load, _ in rounds),
                spread(p99s[name], 1),
                sum(load.failures for load, _ in rounds),
            ]
            for name, rounds in results.items()
        ),
    )


def _route(key: str) -> Route:
    return Route(headers=f"Authorization: Bearer {key}\r\n")
