"""A run of `turntag label`: where the rows come from, where they go, and the progress between."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from turntag.cli.label_output import DISCARD, on_terminal, only_doubtful
from turntag.cli.label_progress import RowProgress
from turntag.cli.tables import show_corrections, show_rows, show_summary
from turntag.cli.terminal import printable
from turntag.engine.bundle import Bundle
from turntag.errors import InvalidInputError
from turntag.serving.resources import usable_cpus
from turntag.transcripts import Columns, Reading, Source, Summary, Transcripts, open_sources
from turntag.transcripts.files import STANDARD_INPUT
from turntag.transcripts.labelling.workers import start_workers
from turntag.transcripts.shape import Labelled, Shape
from turntag.transcripts.summary import Counts, count_acts
from turntag.transcripts.writers import WRITERS, Writer, json_lines, write_json_lines
from turntag.transcripts.writers.output import refuse_input, replacing

# More than a batch of rows makes.
_OBJECTS_PER_COLLECTION = 50_000
# One process reads and writes, and it cannot keep more than these busy.
_MAX_DEFAULT_WORKERS = 8

_Render = Callable[[list[Labelled]], tuple[Any, Counts]]
_Label = Callable[[_Render], Iterator[tuple[Any, Counts]]]
"""Labels all the rows, and gives what a function makes of each few thousand."""


@dataclass(frozen=True, kw_only=True)
class LabelJob:
    model: str
    engine: str
    workers: int | None
    columns: Columns
    split: bool
    top_k: int
    doubtful: int | None
    output: Path | None
    summary: bool

    def run(self, paths: Sequence[Path], encoding: str, input_format: str | None) -> None:
        if not paths and sys.stdin.isatty():
            raise InvalidInputError("Name a file or a folder to label, or pipe a transcript in.")
        if self.output and self.output.suffix.lower() not in WRITERS:
            raise InvalidInputError(f"The output's name must end in {', '.join(WRITERS)}.")
        # Arrow's own allocator would hold on to the Parquet pages that it is done with.
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        bundle, summary = Bundle.open(self.model), Summary()
        writer = self._writer(bundle)
        with ExitStack() as stack:
            stack.enter_context(_as_batch_job())
            sources = stack.enter_context(
                open_sources(paths or [STANDARD_INPUT], encoding, input_format)
            )
            refuse_input("Standard output", os.fstat(1), sources)
            stream: BinaryIO = sys.stdout.buffer
            if self.output:
                stream = stack.enter_context(replacing(self.output, sources))
            shows_rows = sys.stdout.isatty() and not self.output and not self.summary
            progress = RowProgress(visible=sys.stderr.isatty() and not shows_rows)
            stack.enter_context(progress)
            shape, reading, label = self._read(bundle, sources, progress, stack)
            progress.start_labelling(shape.rows)
            pieces = label(partial(_render_and_count, writer.render, shape))
            writer.join(_counting(pieces, summary), shape, stream)
        self._report(reading, summary)

    def _read(
        self, bundle: Bundle, sources: list[Source], progress: RowProgress, stack: ExitStack
    ) -> tuple[Shape, Reading, _Label]:
        top_k = min(max(self.top_k, 2 if self.doubtful else 1), len(bundle.manifest.labels))
        on_rows = progress.advance_to
        if self.engine == "ray":
            from turntag.transcripts.ray.cluster import ray_cluster

            stack.enter_context(ray_cluster())
            from turntag.transcripts.ray.engine import RayTranscripts

            spread = RayTranscripts(sources, self.columns, on_rows)
            shape = spread.shape.with_top_k(top_k)
            rows = spread.label(bundle, shape, split=self.split, top_k=top_k, on_done=on_rows)
            stack.enter_context(closing(rows))
            return shape, spread.reading, lambda render: map(render, rows)
        count = self.workers or min(usable_cpus(), _MAX_DEFAULT_WORKERS)
        workers = stack.enter_context(start_workers(bundle, count, split=self.split, top_k=top_k))
        local = Transcripts(sources, self.columns, on_rows, workers)
        shape = local.shape.with_top_k(top_k)
        return shape, local.reading, partial(local.render, workers, shape, on_done=on_rows)

    def _writer(self, bundle: Bundle) -> Writer:
        if self.output:
            writer = WRITERS[self.output.suffix.lower()]
        elif self.summary:
            return DISCARD
        elif sys.stdout.isatty():
            writer = on_terminal(show_corrections if self.doubtful else show_rows)
        else:
            writer = write_json_lines
        context = bundle.manifest.d1 + bundle.manifest.d2
        return only_doubtful(writer, self.doubtful, context) if self.doubtful else writer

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


def _render_and_count(
    render: Callable[[Sequence[Labelled], Shape], Any], shape: Shape, rows: list[Labelled]
) -> tuple[Any, Counts]:
    return render(rows, shape), count_acts(rows)


def _counting(pieces: Iterable[tuple[Any, Counts]], summary: Summary) -> Iterator[Any]:
    for piece, counts in pieces:
        summary.add(counts)
        yield piece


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
