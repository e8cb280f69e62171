"""Short and long texts together, and inputs of ten times the size."""

from collections.abc import Callable
from functools import partial
from random import Random
from time import perf_counter

from benchmarks.bench import Bench
from benchmarks.jobs import Batch, LabelFile, timed
from benchmarks.report import Report, spread
from benchmarks.usage import peak_megabytes
from benchmarks.workload import Utterance
from tests.support.servers import Server
from turntag.engine.text import MAX_CHARACTERS

_PER_CONVERSATION = 20


def run(bench: Bench, report: Report) -> None:
    _mix(bench, report)
    _grow(bench, report)


def _mix(bench: Bench, report: Report) -> None:
    short = bench.workload.words(bench.size(30_000))
    long = bench.workload.sized(MAX_CHARACTERS, bench.size(100))
    mixed = Random(0).sample(short + long, len(short + long))
    texts = {
        f"{len(short):,} of one word": short,
        f"{len(long):,} of {MAX_CHARACTERS:,} characters": long,
        "Both, shuffled together": mixed,
    }
    with bench.server() as server:
        jobs = {name: partial(Batch(_grouped(rows)).run, server) for name, rows in texts.items()}
        seconds = bench.take_turns({name: partial(timed, job) for name, job in jobs.items()})
    rows = ([name, spread(values, 2)] for name, values in seconds.items())
    report.table("Short and long texts", ["Texts in one `/batch`", "Seconds"], rows)


def _grow(bench: Bench, report: Report) -> None:
    workload, usual, texts = bench.workload, bench.size(25_000), bench.size(100)

    def one_conversation(times: int) -> list[list[Utterance]]:
        return [[row for rows in workload.repeated(times * usual) for row in rows]]

    batches: dict[str, Callable[[int], Batch]] = {
        f"`/batch`, JSON, {usual:,} utterances": lambda times: Batch(
            workload.repeated(times * usual)
        ),
        "The same as NDJSON": lambda times: Batch(workload.repeated(times * usual), ndjson=True),
        "The same in one conversation": lambda times: Batch(one_conversation(times)),
        f"`/batch?split=true`, {texts:,} texts of {MAX_CHARACTERS // 10:,} characters, or longer": (
            lambda times: Batch(
                _grouped(workload.sized(times * MAX_CHARACTERS // 10, texts)), split=True
            )
        ),
    }
    rows = []
    for name, make in batches.items():
        with bench.server() as server:  # A fresh one, since a process rarely gives memory back.
            rows.append(_row(name, [partial(_peak, server, make(times)) for times in (1, 10)]))
    files = [LabelFile(bench.folder, workload.repeated(times * usual)) for times in (1, 10)]
    rows.append(_row(f"`turntag label`, {usual:,} utterances", [file.run for file in files]))
    header = ["Input, measured once", "Seconds", "At ten times", "Peak MB", "At ten times"]
    report.table("Ten times the input", header, rows)


def _grouped(utterances: list[Utterance]) -> list[list[Utterance]]:
    starts = range(0, len(utterances), _PER_CONVERSATION)
    return [utterances[start : start + _PER_CONVERSATION] for start in starts]


def _peak(server: Server, batch: Batch) -> float:
    return peak_megabytes(server.process.pid, partial(batch.run, server))


def _row(name: str, jobs: list[Callable[[], float]]) -> list[str]:
    """Each job returns its peak memory."""
    seconds, peaks = [], []
    for job in jobs:
        started = perf_counter()
        peaks.append(f"{job():.0f}")
        seconds.append(f"{perf_counter() - started:.2f}")
    return [name, *seconds, *peaks]
