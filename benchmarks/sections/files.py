"""`turntag label` with other formats, options and scripts."""

from functools import partial

from benchmarks.bench import Bench
from benchmarks.jobs import LabelFile, rate
from benchmarks.report import Report, ratios, spread
from benchmarks.workload import LANGUAGES, Workload

_USUAL = "JSON Lines, in and out"


def run(bench: Bench, report: Report) -> None:
    size = bench.size(100_000)
    english = partial(LabelFile, bench.folder, bench.workload.repeated(size))
    usual = english()
    jobs = {
        _USUAL: usual.run,
        **{f"From `.{kind}`": english(kind).run for kind in ("csv", "parquet", "xlsx")},
        "To `.xlsx`": usual.run_to_xlsx,
        "`--split`": partial(usual.run, "--split"),
        "`--doubtful 100`": partial(usual.run, "--doubtful=100", labels=1),
    }
    for name, code in LANGUAGES.items():
        jobs[name] = LabelFile(bench.folder, Workload.written(code).repeated(size)).run
    rates = bench.take_turns({name: partial(rate, size, job) for name, job in jobs.items()})
    report.table(
        "Files",
        [f"`turntag label`, {size:,} utterances", "Utterances a second", "Against JSON Lines"],
        (
            [name, spread(values), spread(ratios(values, rates[_USUAL]), 2)]
            for name, values in rates.items()
        ),
    )
