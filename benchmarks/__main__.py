"""`make bench`: runs the sections, and prints their tables as Markdown."""

import shlex
import sys
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from typer import Argument, Option

from benchmarks.bench import Bench
from benchmarks.report import Report
from benchmarks.sections import SECTIONS, WITH_TARGETS
from benchmarks.workload import Workload
from turntag.engine.runtime import Device
from turntag.errors import TurntagError

Section = StrEnum("Section", list(SECTIONS))  # type: ignore[misc]


def main(
    sections: Annotated[
        list[Section] | None, Argument(help="If none is named, those that have targets.")
    ] = None,
    seconds: Annotated[int, Option(min=1, help="How long each load lasts.")] = 2,
    rounds: Annotated[int, Option(min=1, help="How often each figure is measured.")] = 5,
    scale: Annotated[float, Option(min=0.001, help="Multiplies the size of every input.")] = 1,
    device: Annotated[Device, Option(help="Where the models run.")] = "cpu",
    write: Annotated[
        Path | None, Option(exists=True, dir_okay=False, help="A page to put the results in.")
    ] = None,
) -> None:
    """Time turntag beside other model servers. Leave the machine otherwise idle."""
    workload = Workload.read()
    report = Report(f"make bench ARGS={shlex.quote(' '.join(sys.argv[1:]))}", write)
    with TemporaryDirectory(prefix="turntag-bench-") as folder:
        bench = Bench(workload, Path(folder), seconds, rounds, scale, device)
        report.describe(bench)
        for section in sections or WITH_TARGETS:
            SECTIONS[section](bench, report)
            report.save()
    print(report.targets())


if __name__ == "__main__":
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command()(main)
    try:
        app()
    except TurntagError as error:
        sys.exit(f"Error: {error}")
