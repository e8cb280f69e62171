"""CSV and TSV. Every cell stays a string."""

import csv
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any

from turntag.transcripts.columns import Columns, ambiguous
from turntag.transcripts.formats.header import Header, find_header
from turntag.transcripts.source import Records, Source

_MAX_CELL_CHARACTERS = 16_000_000


def read_delimited(source: Source, columns: Columns) -> Records:
    csv.field_size_limit(_MAX_CELL_CHARACTERS)
    header = find_header(source.head(), columns)
    if header is None:
        return
    given = [cell.strip() for cell in header.cells]
    if header.text_at is None:
        raise source.error(header.last_line, columns.missing("text", given, source))
    if len(texts := columns.candidates("text", given)) > 1:
        raise source.error(header.last_line, ambiguous("text", texts, source))
    names = _distinct(given)
    unnamed = {name for name, cell in zip(names, given, strict=True) if not cell}
    for line, cells in _body(source, header):
        if len(cells) != len(names):
            if len(cells) <= header.text_at or "".join(cells[len(names) :]).strip():
                raise source.error(
                    line,
                    f"The header has {len(names)} cells and this row has {len(cells)}. Put double "
                    f"quotes around a text that holds {header.separator!r} or a line break.",
                )
            cells += [""] * (header.width - len(cells))
        record = dict(zip(names, cells))  # noqa: B905 (a keyword makes the call much slower)
        if unnamed:
            record = {name: cell for name, cell in record.items() if cell or name not in unnamed}
        yield line, record


def _distinct(given: list[str]) -> list[str]:
    """A column with no name, or a repeated one, gets its number."""
    names: dict[str, None] = {}
    for number, cell in enumerate(given, 1):
        name = cell or f"column_{number}"
        while name in names:
            name = f"{name}_{number}"
        names[name] = None
    return list(names)


def _body(source: Source, header: Header) -> Iterator[tuple[int, list[str]]]:
    """The rows below the header, without blank ones and repeats of the header."""
    dialect: dict[str, Any] = {
        "delimiter": header.separator,
        "skipinitialspace": any(cell.startswith(" ") for cell in header.cells[1:]),
        "strict": True,
    }
    if header.separator == "\t" and not _is_well_quoted(source, dialect):
        dialect["quoting"] = csv.QUOTE_NONE  # Many programs write TSV with no quoting at all.
    repeat = header.cells if header.width > 1 else None
    with source.text() as text:
        reader = csv.reader(islice(text, header.last_line, None), **dialect)
        line = first = header.last_line + 1
        try:
            for cells in reader:
                if "".join(cells).strip() and cells != repeat:
                    yield line, cells
                line = first + reader.line_num
        except csv.Error as error:
            raise source.error(
                line,
                f"A quoted cell does not end properly ({error}). Close its quotes, and double "
                "any quote inside it.",
            ) from error


def _is_well_quoted(source: Source, dialect: dict[str, Any]) -> bool:
    with source.text() as text:
        try:
            deque(csv.reader(text, **dialect), maxlen=0)
        except csv.Error:
            return False
    return True
