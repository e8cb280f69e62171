"""How long a new process takes to be of use."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from time import perf_counter

from benchmarks.bench import Bench
from benchmarks.jobs import LabelFile, timed
from benchmarks.report import Report, spread
from tests.support.servers import TURNTAG, Redis


def run(bench: Bench, report: Report) -> None:
    call = partial(subprocess.run, check=True, capture_output=True)
    script = f"import turntag; turntag.Tagger.load(device={bench.device!r}).label(['Hello.'])"
    jobs: dict[str, Callable[[], object]] = {
        "`turntag --help`": partial(call, [TURNTAG, "--help"]),
        "Python, to `Tagger`'s first label": partial(call, [sys.executable, "-c", script]),
        "`turntag label`, 20 utterances": LabelFile(bench.folder, bench.workload.repeated(20)).run,
    }
    with bench.redis() as redis:
        seconds = bench.take_turns(
            {name: partial(timed, job) for name, job in jobs.items()}
            | {"`turntag serve`, to the first label": partial(_serve, bench, redis)}
        )
    rows = ([name, spread(values, 2)] for name, values in seconds.items())
    report.table("Start-up", ["Command", "Seconds"], rows)


def _serve(bench: Bench, redis: Redis) -> float:
    server = bench.server(redis)
    started = perf_counter()
    with server:
        server.say("first", "Hello.")
        return perf_counter() - started
