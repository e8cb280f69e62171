"""What the largest batch does to live requests on the same worker."""

from dataclasses import replace
from functools import partial

from benchmarks.bench import Bench
from benchmarks.jobs import Batch
from benchmarks.report import Report, ratios, spread
from benchmarks.usage import MEGABYTE
from benchmarks.wrk import Traffic
from turntag.api.wire import MAX_BATCH_BYTES

_CONNECTIONS = 8


def run(bench: Bench, report: Report) -> None:
    sample = Batch(bench.workload.conversations)
    # The ids grow longer as the conversations repeat, so aim a little below the limit.
    share = 0.995 * min(bench.size(MAX_BATCH_BYTES), MAX_BATCH_BYTES) / len(sample.body)
    batch = Batch(bench.workload.repeated(int(share * sample.utterances)))
    with_batch = f"While a {len(batch.body) / MEGABYTE:.0f} MB batch runs"
    traffic = Traffic(bench.folder, bench.workload.live())
    with bench.redis() as redis, bench.server(redis) as server:
        run_batch = partial(batch.run, server)
        loads = replace(bench, rounds=1).take_turns(  # One batch takes about a minute.
            {
                "Alone": partial(traffic.send, server.port, bench.seconds, _CONNECTIONS),
                with_batch: partial(traffic.send_during, run_batch, server.port, _CONNECTIONS),
            }
        )

    p99s = {name: [load.p99_us / 1000 for load in rounds] for name, rounds in loads.items()}
    name = f"Live p99 {with_batch[0].lower()}{with_batch[1:]}, against the same load without it"
    report.target(name, ratios(p99s[with_batch], p99s["Alone"]), "at most", 3)
    report.table(
        "Live traffic beside a batch",
        [f"{_CONNECTIONS} connections", "Seconds", "Requests a second", "p99, ms", "Failures"],
        (
            [
                name,
                spread(load.seconds for load in rounds),
                spread(load.rate for load in rounds),
                spread(p99s[name], 1),
                sum(load.failures for load in rounds),
            ]
            for name, rounds in loads.items()
        ),
    )
