"""Parquet, a batch of rows at a time. Arrow is slow to import, so only its users load it."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import TYPE_CHECKING

from turntag.transcripts.columns import Columns
from turntag.transcripts.source import Records, Source

if TYPE_CHECKING:
    import pyarrow
    from pyarrow.parquet import ParquetFile

_ROWS_PER_READ = 2048
_BUFFER_BYTES = 1 << 20


def read_parquet(source: Source, columns: Columns) -> Records:
    with _open(source) as file:
        schema = _python_schema(file)
        batches = file.iter_batches(_ROWS_PER_READ, use_threads=False)
        records = (batch.cast(schema, safe=False).to_pylist() for batch in batches)
        yield from enumerate(chain.from_iterable(records), 1)


def parquet_types(source: Source) -> dict[str, "pyarrow.DataType"]:
    """The type of each column."""
    with _open(source) as file:
        return {field.name: field.type for field in file.schema_arrow}


@contextmanager
def _open(source: Source) -> Iterator["ParquetFile"]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    with source.binary() as stream:
        try:
            yield ParquetFile(stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        except (pyarrow.ArrowException, ValueError, OverflowError) as error:
            raise source.error(None, f"Cannot read it as Parquet: {error}") from error


def _python_schema(file: "ParquetFile") -> "pyarrow.Schema":
    """The file's schema with times in microseconds, the finest that Python's have."""
    import pyarrow

    return pyarrow.schema(
        field.with_type(pyarrow.timestamp("us", field.type.tz))
        if pyarrow.types.is_timestamp(field.type)
        else field
        for field in file.schema_arrow
    )
