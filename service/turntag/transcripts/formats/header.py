"""Finds a table's separator and its header row, which may be below a title."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from turntag.transcripts.columns import Columns

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"  # For a file of one column, which must not be cut at its commas.
_ROWS_SEARCHED = 30


@dataclass(frozen=True)
class Header:
    """A row that may be the header."""

    separator: str
    cells: list[str]
    last_line: int
    text_at: int | None
    """Which cell is a name for the text."""

    @cached_property
    def width(self) -> int:
        """The number of cells, up to the last that is filled."""
        return max(number for number, cell in enumerate(self.cells, 1) if cell.strip())


def find_header(head: str, columns: Columns) -> Header | None:
    """The first row that names a text column, or else the first row. One cell may be a title."""

    top = _best_row(head, columns, 1)
    if top and top.text_at is not None and top.width > 1:
        return top
    return _best_row(head, columns, _ROWS_SEARCHED)


def has_header(head: str, columns: Columns) -> bool:
    """Whether a text of unknown format is a table."""
    header = find_header(head, columns)
    if header is None or columns.text or (header.width > 1 and header.text_at is not None):
        return True
    names_a_role = any(columns.candidates(role, header.cells) for role in columns.roles)
    return header.last_line == 1 and names_a_role


def _best_row(head: str, columns: Columns, depth: int) -> Header | None:
    def fit(row: Header) -> tuple[int, ...]:
        return row.text_at is not None, row.width > 1, -row.last_line, len(row.cells)

    candidates = []
    for separator in _NO_SEPARATOR + _SEPARATORS:
        if separator == _NO_SEPARATOR or separator in head:
            rows = list(islice(_filled_rows(head, separator, columns), depth))
            candidates += [row for row in rows if not _is_data(row, rows)]
    return max(candidates, key=fit, default=None)


def _filled_rows(head: str, separator: str, columns: Columns) -> Iterator[Header]:
    reader = csv.reader(io.StringIO(head), delimiter=separator)
    for cells in (cells for cells in reader if "".join(cells).strip()):
        names = [cell.strip() for cell in cells]
        is_cut = len(cells) > 1 or set(cells[0]).isdisjoint(_SEPARATORS)
        texts = columns.candidates("text", names) if is_cut else []
        yield Header(separator, cells, reader.line_num, names.index(texts[0]) if texts else None)


def _is_data(row: Header, rows: list[Header]) -> bool:
    """Whether its `text` or `message` is only a value, such as a column of types has."""
    if row.text_at is None:
        return False
    recurs = any(other.text_at == row.text_at and other.cells != row.cells for other in rows)
    return recurs and any(o.last_line < row.last_line and o.width >= row.width for o in rows)
