"""One POST for each utterance: turntag, other model servers and an empty route."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache, partial
from statistics import mean, median
from typing import Any, NamedTuple

from benchmarks.bench import Bench
from benchmarks.peer import Peer, peers_python
from benchmarks.report import Report, ratios, spread
from benchmarks.wrk import BUSY, Load, Route, Traffic
from turntag import Tagger

_CHECKED_CONVERSATIONS = 3
# Of the mean difference in confidence. turntag's tables are rounded to bytes, and no peer's are.
_TOLERANCE = 0.04

Settings = dict[str, Any]


@dataclass(frozen=True)
class Rival:
    program: str
    route: Route
    candidates: list[Settings]
    """The first is used at one connection, and the fastest at many."""
    fixed: Settings = field(default_factory=dict)
    history: bool = False


_MOSEC = partial(Rival, "with_mosec", Route("/inference"))
_BATCHES: list[Settings] = [{"batch": 1}, {"batch": 32}, {"batch": 32, "wait_ms": 5}]

OURS, EMPTY, AROUND_TAGGER = "turntag", "Empty FastAPI route", "mosec around `Tagger`"
PEERS = {
    "mosec": _MOSEC([*_BATCHES, {"batch": 64}]),
    "LitServe": Rival(
        "with_litserve",
        Route("/predict"),
        [{"batch": 1, "fast_queue": True}, {"batch": 32, "wait_ms": 2, "fast_queue": True}],
    ),
    "BentoML": Rival(
        "with_bentoml", Route("/predict", b'{"utterances":[%b]}'), [{"batch": 1}, {"batch": 32}]
    ),
    "Plain FastAPI service": Rival("plain_fastapi", Route(), [{}], history=True),
}
# It cannot be the best peer, since it has turntag's model code.
RIVALS = PEERS | {AROUND_TAGGER: _MOSEC(_BATCHES, {"tagger": True})}


class Result(NamedTuple):
    busy: Load
    lone: Load


def run(bench: Bench, report: Report) -> None:
    from benchmarks.networks import OrdinaryModel

    tagger, messages = Tagger.load(), bench.workload.live()
    traffic = cache(partial(Traffic, bench.folder, messages))
    with ExitStack() as stack:
        redis = stack.enter_context(bench.redis())
        trials: dict[str, Callable[[], Result]] = {}
        ours = stack.enter_context(bench.server(redis))
        empty = stack.enter_context(Peer(bench, "empty_route"))
        for name, port in {OURS: ours.port, EMPTY: empty.port}.items():
            traffic(Route()).send(port, 1)  # As warm as the peers will be from their trials.
            trials[name] = partial(_measure, bench, traffic(Route()), port)
        start = partial(
            Peer,
            bench,
            python=peers_python(bench.device),
            export=OrdinaryModel().export(bench.folder / "export"),
            redis_url=redis.url,
        )
        searched = {}
        for name, rival in RIVALS.items():
            peers = [
                start(rival.program, rival.route, **rival.fixed, **settings)
                for settings in rival.candidates
            ]
            sent = traffic(rival.route)
            rates = [_try(bench, tagger, stack.enter_context(peer), rival, sent) for peer in peers]
            best = peers[rates.index(max(rates))]
            trials[name] = partial(_measure_peer, bench, sent, best, peers[0])
            searched[name] = rates
        results = bench.take_turns(trials)
    _report(report, results)
    report.table(
        "Settings tried",
        ["Server", f"Requests a second at {BUSY} connections"],
        ([name, _describe(RIVALS[name], rates)] for name, rates in searched.items() if rates[1:]),
    )


def check_answers(bench: Bench, tagger: Tagger, peer: Peer, *, history: bool) -> None:
    """Refuse a peer whose answers are not turntag's."""
    conversations = bench.workload.conversations[:_CHECKED_CONVERSATIONS]
    if not history:
        conversations = [[utterance] for rows in conversations for utterance in rows]
    differences = []
    for number, rows in enumerate(conversations):
        labels = tagger.label(rows, top_k=len(tagger.model.acts))
        for utterance, label in zip(rows, labels, strict=True):
            answer = peer.ask((f"check-{number}", utterance))
            ours = {other.act: other.probability for other in label.alternatives}
            ours[label.act] = label.confidence
            differences.append(abs(ours[answer["act"]] - answer["confidence"]))
    if (difference := mean(differences)) > _TOLERANCE:
        raise RuntimeError(f"A peer's confidences differ from turntag's by {difference:.2f}.")


def _try(bench: Bench, tagger: Tagger, peer: Peer, rival: Rival, traffic: Traffic) -> float:
    check_answers(bench, tagger, peer, history=rival.history)
    rate = traffic.send(peer.port, 1).rate
    peer.suspend()
    return rate


def _measure(bench: Bench, traffic: Traffic, port: int) -> Result:
    return Result(traffic.send(port, bench.seconds), traffic.send(port, 1, connections=1))


def _measure_peer(bench: Bench, traffic: Traffic, best: Peer, unbatched: Peer) -> Result:
    with best.awake():
        busy = traffic.send(best.port, bench.seconds)
    with unbatched.awake():
        return Result(busy, traffic.send(unbatched.port, 1, connections=1))


def _report(report: Report, results: dict[str, list[Result]]) -> None:
    rates = {name: [busy.rate for busy, _ in rounds] for name, rounds in results.items()}
    p50s = {name: [lone.p50_us for _, lone in rounds] for name, rounds in results.items()}
    best = max(PEERS, key=lambda name: median(rates[name]))
    for name, title, limit in [
        (best, f"the best peer ({best})", 2.5),
        (AROUND_TAGGER, AROUND_TAGGER, 1.3),
        (EMPTY, "the empty route", 1),
    ]:
        measure = f"POST rate at {BUSY} connections, against {title}"
        report.target(measure, ratios(rates[OURS], rates[name]), "at least", limit)
    latency = "p50 at one connection, against the empty route"
    report.target(latency, ratios(p50s[OURS], p50s[EMPTY]), "at most", 2)

    keep_history = {OURS} | {name for name, rival in PEERS.items() if rival.history}
    report.table(
        "Servers",
        [
            "Server",
            "History",
            f"Requests a second, {BUSY} connections",
            "p50 at one connection, µs",
            "Failures",
        ],
        (
            [
                name,
                "Redis" if name in keep_history else "none",
                spread(rates[name]),
                spread(p50s[name]),
                sum(busy.failures + lone.failures for busy, lone in rounds),
            ]
            for name, rounds in results.items()
        ),
        publish=True,
    )
    report.chart(f"Requests a second at {BUSY} connections", rates)


def _describe(rival: Rival, rates: list[float]) -> str:
    return "; ".join(
        f"`{' '.join(f'{name}={value}' for name, value in settings.items())}` {rate:,.0f}"
        for settings, rate in zip(rival.candidates, rates, strict=True)
    )
