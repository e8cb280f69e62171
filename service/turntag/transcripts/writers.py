"""Labelled rows as JSON Lines, CSV or Parquet."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, BinaryIO

from pydantic_core import PydanticSerializationError, SchemaSerializer, core_schema

from turntag.errors import InvalidInputError
from turntag.transcripts.shape import Labelled, Shape

Batches = Iterable[Sequence[Labelled]]

# Unlike orjson, this takes all that the readers give: long integers, decimals, durations, bytes.
_JSON = SchemaSerializer(
    core_schema.any_schema(), {"ser_json_inf_nan": "null", "ser_json_bytes": "base64"}
)
_FORMULA = re.compile(r"(?!-\d+(?:[.,]\d+)?\Z)(?:[\t\r]|\s*[-=+@\uff0d\uff1d\uff0b\uff20])")
_ROWS_PER_GROUP = 32_768


def json_lines(rows: Iterable[Labelled]) -> bytes:
    return b"\n".join([*_json_each(rows), b""])


def write_json_lines(batches: Batches, shape: Shape, stream: BinaryIO) -> None:
    stream.writelines(map(json_lines, batches))


def write_csv(batches: Batches, shape: Shape, stream: BinaryIO) -> None:
    """UTF-8, with an apostrophe before any cell that a spreadsheet would run as a formula."""
    columns = shape.columns()
    stream.write(_csv_lines([_defused(columns)]))
    for rows in batches:
        cells = []
        for name, kinds in columns.items():
            values = [row.get(name) for row in rows]
            cells.append(values if kinds <= {int, float} else _defused(_as_text(values, kinds)))
        stream.write(_csv_lines(zip(*cells, strict=True)))


def write_parquet(batches: Batches, shape: Shape, stream: BinaryIO) -> None:
    """A column keeps its type if it has one. Mixed or nested JSON becomes JSON text."""
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    columns, types = shape.columns(), shape.arrow_types()
    schema = pyarrow.schema({name: types.get(name, pyarrow.string()) for name in columns})
    group: list[pyarrow.RecordBatch] = []
    with ParquetWriter(stream, schema) as writer:
        for rows in batches:
            if sum(map(len, group)) >= _ROWS_PER_GROUP:
                writer.write_table(pyarrow.Table.from_batches(group))
                group.clear()
            cells = {name: [row.get(name) for row in rows] for name in columns}
            cells |= {name: _as_text(cells[name], columns[name]) for name in cells.keys() - types}
            try:
                group.append(pyarrow.record_batch(cells, schema))
            except (pyarrow.ArrowException, OverflowError) as error:
                raise InvalidInputError(
                    f"A value does not fit its Parquet column ({error}). Write JSON Lines instead."
                ) from error
        writer.write_table(pyarrow.Table.from_batches(group, schema))


WRITERS: Mapping[str, Callable[[Batches, Shape, BinaryIO], None]] = {
    ".jsonl": write_json_lines,
    ".csv": write_csv,
    ".parquet": write_parquet,
}


def _json_each(values: Iterable[object]) -> list[bytes]:
    try:
        return list(map(_JSON.to_json, values))
    except PydanticSerializationError as error:
        raise InvalidInputError("A value is nested too deeply to be written.") from error


def _as_text(values: list[Any], kinds: set[type]) -> list[str | None]:
    if kinds <= {str, type(None)}:
        return values
    return [_text(value) for value in values]


def _text(value: object) -> str | None:
    if value is None or value != value:
        return None
    if isinstance(value, dict | list | bytes | bool):
        return _json_each([value])[0].decode().strip('"')
    return str(value)


def _defused(cells: Iterable[str | None]) -> list[str | None]:
    is_formula = _FORMULA.match
    return [f"'{cell}" if cell and is_formula(cell) else cell for cell in cells]


def _csv_lines(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
