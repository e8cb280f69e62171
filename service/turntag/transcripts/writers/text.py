"""JSON Lines and CSV, and any value as text."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

import msgspec

from turntag.transcripts.formulas import guarded
from turntag.transcripts.shape import Labelled, Shape

_JSON = msgspec.json.Encoder(enc_hook=str)


def json_lines(rows: Iterable[Labelled]) -> bytes:
    return _JSON.encode_lines(rows)


def render_json_lines(rows: Sequence[Labelled], shape: Shape) -> bytes:
    return json_lines(rows)


def join_json_lines(pieces: Iterable[bytes], shape: Shape, stream: BinaryIO) -> None:
    stream.writelines(pieces)


def render_csv(rows: Sequence[Labelled], shape: Shape) -> bytes:
    """UTF-8, with an apostrophe before any cell that a spreadsheet would run as a formula."""
    cells = []
    for name, kinds in shape.columns().items():
        values = [row.get(name) for row in rows]
        cells.append(values if kinds <= {int, float} else guarded(as_texts(values, kinds)))
    return _csv_lines(zip(*cells, strict=True))


def join_csv(pieces: Iterable[bytes], shape: Shape, stream: BinaryIO) -> None:
    stream.write(_csv_lines([guarded(shape.columns())]))
    stream.writelines(pieces)


def as_texts(values: list[Any], kinds: set[type]) -> list[str | None]:
    """A column whose values are of these types."""
    return values if kinds <= {str, type(None)} else list(map(as_text, values))


def as_text(value: object) -> str | None:
    if value is None or value != value:
        return None
    if isinstance(value, dict | list | bytes | bool):
        return _JSON.encode(value).decode().strip('"')
    return str(value)


def _csv_lines(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
