"""Where the rows of `turntag label` can go, besides straight into a file."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import BinaryIO

from turntag.transcripts.doubtful import correction_shape, for_correction
from turntag.transcripts.shape import Batches, Labelled, Shape
from turntag.transcripts.writers import Writer


def on_terminal(show: Callable[[Batches], None]) -> Writer:
    return Writer("text/plain", _own_cells, lambda batches, shape, stream: show(batches))


def only_doubtful(writer: Writer, count: int, context: int) -> Writer:
    """It sees every row, and gives `writer` those that are most worth a look."""

    def join(batches: Batches, shape: Shape, stream: BinaryIO) -> None:
        rows = for_correction(batches, shape, count, context)
        writer([rows] if rows else [], correction_shape(shape), stream)

    return Writer(writer.media_type, _own_cells, join)


def _own_cells(rows: Sequence[Labelled], shape: Shape) -> list[Labelled]:
    names = [*shape.own, *shape.last]
    return [{name: row.get(name) for name in names} for row in rows]


def _render_nothing(rows: Sequence[Labelled], shape: Shape) -> None:
    return None


def _drain(pieces: Iterable[None], shape: Shape, stream: BinaryIO) -> None:
    deque(pieces, maxlen=0)


DISCARD = Writer("", _render_nothing, _drain)
"""For when only the summary is wanted."""
