"""Parquet. A column keeps its type if it has one, and mixed or nested JSON becomes JSON text."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, BinaryIO

from turntag.errors import InvalidInputError
from turntag.transcripts.shape import Labelled, Shape
from turntag.transcripts.writers.text import as_texts

if TYPE_CHECKING:
    import pyarrow

_BYTES_PER_GROUP = 16 << 20


def render(rows: Sequence[Labelled], shape: Shape) -> "pyarrow.RecordBatch":
    import pyarrow

    cells = {}
    for name, kinds in shape.columns().items():
        values = [row.get(name) for row in rows]
        cells[name] = values if name in shape.arrow_types else as_texts(values, kinds)
    try:
        return pyarrow.record_batch(cells, _schema(shape))
    except (pyarrow.ArrowException, OverflowError) as error:
        raise InvalidInputError(
            f"A value does not fit its Parquet column ({error}). Write JSON Lines instead."
        ) from error


def join(pieces: Iterable["pyarrow.RecordBatch"], shape: Shape, stream: BinaryIO) -> None:
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    group, size, schema = [], 0, _schema(shape)
    with ParquetWriter(stream, schema) as writer:
        for piece in pieces:
            group.append(piece)
            size += piece.nbytes
            if size >= _BYTES_PER_GROUP:
                writer.write_table(pyarrow.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(pyarrow.Table.from_batches(group))


def _schema(shape: Shape) -> "pyarrow.Schema":
    import pyarrow

    types = shape.arrow_types
    return pyarrow.schema({name: types.get(name, pyarrow.string()) for name in shape.columns()})
