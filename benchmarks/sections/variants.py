"""The POST route with other settings, fields, encoders and texts."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from benchmarks.bench import Bench
from benchmarks.report import Report, ratios, spread
from benchmarks.workload import LANGUAGES, Message, Workload, alone
from benchmarks.wrk import BUSY, UNIQUE, Load, Route, Traffic
from tests.support.servers import PlainServer
from turntag.engine.text import MAX_CHARACTERS

_DEFAULT = "Defaults, over Redis"


def run(bench: Bench, report: Report) -> None:
    from benchmarks.networks import untrained_bundle

    workload, prepare = bench.workload, partial(Traffic, bench.folder)
    messages = workload.live()
    usual = prepare(messages)
    keyed = prepare(messages, Route(headers="Authorization: Bearer secret\r\n"))
    longest = prepare(alone(workload.sized(MAX_CHARACTERS, 100)))
    lstm = untrained_bundle(bench.folder, "lstm", 200, workload.conversations)
    dcnn = untrained_bundle(bench.folder, "dcnn", 48, workload.conversations)
    with ExitStack() as stack:
        start = stack.enter_context
        redis = start(bench.redis())
        durable = start(bench.redis(appendonly="yes", appendfsync="always"))
        server = start(bench.server(redis))
        plain = PlainServer(redis_url=redis.url, device=bench.device)
        variants = {
            _DEFAULT: (server, usual),
            "The memory store": (start(bench.server()), usual),
            "`appendfsync always`, as in the compose file": (start(bench.server(durable)), usual),
            "Two workers": (start(bench.server(redis, workers=2)), usual),
            "Redis Cluster, three nodes": (start(bench.server(start(bench.cluster()))), usual),
            "Sentinel, with a replica": (
                start(bench.server(redis_url=start(bench.sentinel()))),
                usual,
            ),
            "`create_app` under plain uvicorn": (start(plain), usual),
            "An API key": (start(bench.server(redis, api_keys="tenant:secret")), keyed),
            "`utterance_id`": (server, prepare(_with(messages, utterance_id=UNIQUE))),
            "`split`": (server, prepare(_with(messages, split=True))),
            "LSTM encoder": (start(bench.server(redis, model=lstm)), usual),
            "DCNN encoder": (start(bench.server(redis, model=dcnn)), usual),
            "One word": (server, prepare(alone(workload.words(3000)))),
        }
        for name, code in LANGUAGES.items():
            variants[name] = (server, prepare(Workload.written(code).live()))
        trials: dict[str, Callable[[], Load]] = {
            name: partial(traffic.send, target.port, bench.seconds)
            for name, (target, traffic) in variants.items()
        }
        # More connections would leave the server working through the next variant's turn.
        trials[f"{MAX_CHARACTERS:,} characters, at 2 connections"] = partial(
            longest.send, server.port, bench.seconds, connections=2
        )
        loads = bench.take_turns(trials)

    rates = {name: [load.rate for load in rounds] for name, rounds in loads.items()}
    report.table(
        "Variants",
        [f"POST at {BUSY} connections", "Requests a second", "Against the defaults", "Failures"],
        (
            [
                name,
                spread(rates[name]),
                spread(ratios(rates[name], rates[_DEFAULT]), 3),
                sum(load.failures for load in rounds),
            ]
            for name, rounds in loads.items()
        ),
    )


def _with(messages: list[Message], **fields: object) -> list[Message]:
    """In conversations of their own, so that no other variant finds them changed."""
    return [(f"{''.join(fields)}-{name}", utterance | fields) for name, utterance in messages]
