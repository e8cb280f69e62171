"""CSV and TSV. Every cell stays a string."""

import csv
import io
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any

from turntag.transcripts.columns import Columns
from turntag.transcripts.formulas import may_be_guarded, unguarded
from turntag.transcripts.reading import Reading
from turntag.transcripts.rows import Row
from turntag.transcripts.source import Source
from turntag.transcripts.tables.header import ROWS_SAMPLED, Header, find_header

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"  # For a file of one column, which must not be cut at its commas.
_MAX_CELL_CHARACTERS = 16_000_000


def read_delimited(source: Source, columns: Columns, reading: Reading) -> Iterator[Row]:
    csv.field_size_limit(_MAX_CELL_CHARACTERS)
    separator, header = find_table(source.head(), columns)
    reading.add_layout("TSV" if separator == "\t" else "CSV")
    return header.rows(_body(source, header, separator), source, reading) if header else iter(())


def find_table(head: str, columns: Columns) -> tuple[str, Header | None]:
    """The separator that gives the best header."""
    tables = []
    for separator in _NO_SEPARATOR + _SEPARATORS:
        if separator == _NO_SEPARATOR or separator in head:
            reader = csv.reader(io.StringIO(head), delimiter=separator)
            filled = ((reader.line_num, cells) for cells in reader if "".join(cells).strip())
            header = find_header(list(islice(filled, ROWS_SAMPLED)), columns)
            if header:
                tables.append((separator, header))
    return max(tables, key=lambda table: _fit(table[1]), default=(",", None))


def _fit(header: Header) -> tuple[object, ...]:
    """`speaker,name` would pass for one usual name, if it were not cut at its comma."""
    is_cut = len(header.cells) > 1 or set(header.cells[0]).isdisjoint(_SEPARATORS)
    return header.names_text and is_cut, *header.fit[1:], len(header.cells)


def _body(source: Source, header: Header, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows below the header, without blank ones and repeats of the header."""
    dialect: dict[str, Any] = {
        "delimiter": separator,
        "skipinitialspace": any(cell.startswith(" ") for cell in header.cells[1:]),
        "strict": True,
    }
    if separator == "\t" and not _is_well_quoted(source, dialect):
        dialect["quoting"] = csv.QUOTE_NONE  # Many programs write TSV with no quoting at all.
    repeat = header.cells if header.width > 1 else None
    size, text_at = len(header.cells), header.names.index(header.choose(source).text or "")
    with source.text() as text:
        reader = csv.reader(islice(text, header.line, None), **dialect)
        line = first = header.line + 1
        try:
            for cells in reader:
                if (joined := "".join(cells)).strip() and cells != repeat:
                    if len(cells) != size:
                        if len(cells) <= text_at or "".join(cells[size:]).strip():
                            raise source.error(line, _uneven(size, len(cells), separator))
                        cells += [""] * (header.width - len(cells))
                    yield line, unguarded(cells) if may_be_guarded(joined) else cells
                line = first + reader.line_num
        except csv.Error as error:
            raise source.error(
                line,
                f"A quoted cell does not end properly ({error}). Close its quotes, and double "
                "any quote inside it.",
            ) from error


def _uneven(expected: int, found: int, separator: str) -> str:
    return (
        f"The header has {expected} cells and this row has {found}. Put double quotes around a "
        f"text that holds {separator!r} or a line break."
    )


def _is_well_quoted(source: Source, dialect: dict[str, Any]) -> bool:
    with source.text() as text:
        try:
            deque(csv.reader(text, **dialect), maxlen=0)
        except csv.Error:
            return False
    return True
