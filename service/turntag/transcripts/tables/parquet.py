"""Parquet, a batch of rows at a time. Arrow is slow to import, so only its users load it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from turntag.transcripts.columns import Columns
from turntag.transcripts.formats.records.reader import Records, read_records
from turntag.transcripts.reading import Reading
from turntag.transcripts.rows import Row
from turntag.transcripts.source import Source

if TYPE_CHECKING:
    import pyarrow
    from pyarrow.parquet import ParquetFile

MARK = b"PAR1"

_MAX_ROWS_PER_READ = 256
_BYTES_PER_READ = 4 << 20
_BUFFER_BYTES = 1 << 20


def read_parquet(source: Source, columns: Columns, reading: Reading) -> Iterator[Row]:
    import pyarrow

    yield from read_records("Parquet", _records(source), source, columns, reading)
    pyarrow.default_memory_pool().release_unused()


def _records(source: Source) -> Records:
    with _open(source) as file:
        schema = _python_schema(file)
        batches = file.iter_batches(_rows_per_read(file), use_threads=False)
        records = (batch.cast(schema, safe=False).to_pylist() for batch in batches)
        yield from enumerate(chain.from_iterable(records), 1)


def shared_parquet_types(sources: Sequence[Source]) -> dict[str, "pyarrow.DataType"]:
    """If all the files are Parquet, the type of each column on which they agree."""
    if not all(source.first_bytes().startswith(MARK) for source in sources):
        return {}
    types: dict[str, set[pyarrow.DataType]] = {}
    for source in sources:
        with _open(source) as file:
            for field in file.schema_arrow:
                if str(field.type) != "null":
                    types.setdefault(field.name, set()).add(field.type)
    return {name: kinds.pop() for name, kinds in types.items() if len(kinds) == 1}


@contextmanager
def _open(source: Source) -> Iterator["ParquetFile"]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    content = source.content
    try:
        # Through a file object of Python's, every page would be held once more.
        is_file = isinstance(content, Path)
        with (
            pyarrow.OSFile(os.fsencode(content)) if is_file else pyarrow.BufferReader(content) as f
        ):
            yield ParquetFile(f, buffer_size=_BUFFER_BYTES, pre_buffer=False)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise source.error(None, f"Cannot read it as Parquet: {error}") from error


def _rows_per_read(file: "ParquetFile") -> int:
    """The stated size counts a repeated value once, so the first rows are measured too."""
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    sizes = [group.total_byte_size // max(group.num_rows, 1) for group in groups]
    for first in islice(file.iter_batches(8, use_threads=False), 1):
        sizes.append(first.nbytes // max(first.num_rows, 1))
    return max(1, min(_MAX_ROWS_PER_READ, _BYTES_PER_READ // max([1, *sizes])))


def _python_schema(file: "ParquetFile") -> "pyarrow.Schema":
    """The file's schema with times in microseconds, the finest that Python's have."""
    import pyarrow

    return pyarrow.schema(
        field.with_type(pyarrow.timestamp("us", field.type.tz))
        if pyarrow.types.is_timestamp(field.type)
        else field
        for field in file.schema_arrow
    )
