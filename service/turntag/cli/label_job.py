"""A run of `turntag label`: where the rows come from, where they go, and the progress between."""

import gc
import os
import signal
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from rich.console import Console
from rich.progress import BarColumn, Progress, TimeRemainingColumn

from turntag.cli.tables import show_rows, show_summary
from turntag.cli.terminal import printable
from turntag.engine.bundle import Bundle
from turntag.engine.runtime import Model
from turntag.errors import InvalidInputError
from turntag.tagger import Tagger
from turntag.transcripts import Columns, Reading, Source, Summary, Transcripts, open_sources
from turntag.transcripts.files import STANDARD_INPUT
from turntag.transcripts.ray.cluster import ray_cluster
from turntag.transcripts.shape import Batches, Shape
from turntag.transcripts.writers import WRITERS, json_lines
from turntag.transcripts.writers.output import refuse_input, replacing

# More than a batch of rows makes.
_OBJECTS_PER_COLLECTION = 50_000


@dataclass(frozen=True)
class LabelJob:
    model: str
    engine: str
    columns: Columns
    split: bool
    output: Path | None
    summary: bool

    def run(self, paths: Sequence[Path], encoding: str, input_format: str | None) -> None:
        if not paths and sys.stdin.isatty():
            raise InvalidInputError("Name a file or a folder to label, or pipe a transcript in.")
        if self.output and self.output.suffix.lower() not in WRITERS:
            raise InvalidInputError(f"The output's name must end in {', '.join(WRITERS)}.")
        bundle, summary = Bundle.open(self.model), Summary()
        with ExitStack() as stack:
            stack.enter_context(_as_batch_job())
            sources = stack.enter_context(
                open_sources(paths or [STANDARD_INPUT], encoding, input_format)
            )
            refuse_input("Standard output", os.fstat(1), sources)
            stream = stack.enter_context(replacing(self.output, sources)) if self.output else None
            progress = stack.enter_context(self._progress())
            shape, reading, batches = self._label(bundle, sources, progress, stack)
            progress.start_labelling(shape.rows)
            self._write(summary.counting(batches), shape, stream)
        self._report(reading, summary)

    def _label(
        self, bundle: Bundle, sources: list[Source], progress: "_Progress", stack: ExitStack
    ) -> tuple[Shape, Reading, Batches]:
        on_rows = progress.advance_to
        if self.engine == "ray":
            stack.enter_context(ray_cluster())
            from turntag.transcripts.ray.engine import RayTranscripts

            spread = RayTranscripts(sources, self.columns, on_rows)
            batches = spread.label(bundle, split=self.split, on_done=on_rows)
            return spread.shape, spread.reading, stack.enter_context(closing(batches))
        local = Transcripts(sources, self.columns, on_rows)
        labelled = local.label(Tagger(Model(bundle)), split=self.split, on_done=on_rows)
        return local.shape, local.reading, labelled

    def _write(self, batches: Batches, shape: Shape, stream: BinaryIO | None) -> None:
        if self.output and stream:
            WRITERS[self.output.suffix.lower()](batches, shape, stream)
        elif self.summary:
            deque(batches, maxlen=0)
        elif sys.stdout.isatty():
            show_rows(batches)
        else:
            sys.stdout.buffer.writelines(map(json_lines, batches))

    def _report(self, reading: Reading, summary: Summary) -> None:
        if self.summary and sys.stdout.isatty():
            show_summary(summary.rows())
        elif self.summary:
            sys.stdout.buffer.write(json_lines(summary.rows()))
        sys.stdout.flush()
        layout, counts = reading.lines()
        if summary.skipped:
            counts += f" Rows with no act, as blank or too long: {summary.skipped:,}."
        print(printable(layout), counts, sep="\n", file=sys.stderr)

    def _progress(self) -> "_Progress":
        shows_rows = sys.stdout.isatty() and not self.output and not self.summary
        return _Progress(visible=sys.stderr.isatty() and not shows_rows)


class _Progress(Progress):
    """A count of the rows read, and then a bar of the rows labelled."""

    def __init__(self, *, visible: bool) -> None:
        super().__init__(
            "{task.description}",
            BarColumn(),
            "{task.completed:,.0f} rows",
            TimeRemainingColumn(),
            console=Console(stderr=True, quiet=not visible),
            refresh_per_second=4,
            transient=True,
            redirect_stdout=False,
            disable=not visible,
        )
        self._task = self.add_task("Reading", total=None)

    def advance_to(self, rows: int) -> None:
        self.update(self._task, completed=rows)

    def start_labelling(self, rows: int) -> None:
        self.reset(self._task, total=rows, description="Labelling")


@contextmanager
def _as_batch_job() -> Iterator[None]:
    """Makes `kill` remove temporary files as Ctrl-C does, and spares rows the cycle collector."""
    handler = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        signal.signal(signal.SIGTERM, handler)
