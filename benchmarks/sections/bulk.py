"""Many utterances at once, through each interface."""

from collections import deque
from collections.abc import Callable
from functools import partial

from benchmarks.bench import Bench
from benchmarks.jobs import SOCKETS, Batch, LabelFile, Stream, rate
from benchmarks.peer import Peer
from benchmarks.report import Report, ratios, spread
from benchmarks.workload import Utterance
from benchmarks.wrk import BUSY, Traffic
from turntag import Tagger

_EMPTY = f"Empty FastAPI route, {BUSY} connections"
_STREAM = f"{SOCKETS} pipelined WebSockets"
_JSON, _NDJSON = "`/batch`, JSON", "`/batch`, NDJSON"
_LABEL = "`turntag label`, JSON Lines, with its start-up"
_ONE_WORKER = "The same with `--workers 1`"
_TAGGER, _PYTORCH = "`Tagger.label_many`, one thread", "Padded PyTorch batches, one thread"


def run(bench: Bench, report: Report) -> None:
    from benchmarks.networks import OrdinaryModel

    workload = bench.workload
    few, some, many = (bench.size(count) for count in (5_000, 50_000, 1_000_000))
    sample, conversations = workload.repeated(few), workload.repeated(some)
    tagger, pytorch = Tagger.load(device=bench.device), OrdinaryModel()
    _check_agreement(tagger, pytorch.label(sample[:3]), sample[:3])
    traffic = Traffic(bench.folder, workload.live())
    file = LabelFile(bench.folder, workload.repeated(many))
    stream = Stream(workload.spread(some, len(workload.conversations)))
    with bench.redis() as redis, bench.server(redis) as server, Peer(bench, "empty_route") as empty:
        jobs: dict[str, tuple[int, Callable[[], object]]] = {
            _JSON: (some, partial(Batch(conversations).run, server)),
            _NDJSON: (some, partial(Batch(conversations, ndjson=True).run, server)),
            _LABEL: (many, file.run),
            _ONE_WORKER: (many, partial(file.run, "--workers=1")),
            _TAGGER: (some, lambda: deque(tagger.label_many(conversations), maxlen=0)),
            _PYTORCH: (few, partial(pytorch.label, sample)),
            # Last, since a batch that follows live traffic closely is paced to make room for it.
            _STREAM: (some, partial(stream.run, server)),
        }
        rates = bench.take_turns(
            {_EMPTY: lambda: traffic.send(empty.port, bench.seconds).rate}
            | {name: partial(rate, *job) for name, job in jobs.items()}
        )

    for name, limit in {_STREAM: 2, _JSON: 5, _LABEL: 5}.items():
        against_empty = ratios(rates[name], rates[_EMPTY])
        report.target(f"{name}, against the empty route's rate", against_empty, "at least", limit)
    against_one = ratios(rates[_LABEL], rates[_ONE_WORKER])
    report.target("`turntag label` by default, against `--workers 1`", against_one, "at least", 1.6)
    against_pytorch = ratios(rates[_TAGGER], rates[_PYTORCH])
    report.target(f"{_TAGGER}, against padded PyTorch batches", against_pytorch, "at least", 8)
    report.table(
        "Bulk labelling",
        ["Interface", "Utterances", "Utterances a second"],
        (
            [name, f"{jobs[name][0]:,}" if name in jobs else "", spread(rates[name])]
            for name in rates
        ),
    )


def _check_agreement(tagger: Tagger, acts: list[str], conversations: list[list[Utterance]]) -> None:
    """PyTorch's act must be turntag's, wherever the rounding to bytes cannot change it."""
    labels = [label for labels in tagger.label_many(conversations) for label in labels]
    for label, act in zip(labels, acts, strict=True):
        if act != label.act and (label.confidence or 0) > 0.75:
            raise RuntimeError(f"PyTorch answered {act} where turntag has {label}.")
