"""CSV and TSV. The separator and the header row are found, and every cell stays a string."""

import csv
import io
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from turntag.transcripts.columns import Columns
from turntag.transcripts.source import Records, Source

# The first never occurs. It wins a tie, so that a file of one column is not cut at its commas.
_SEPARATORS = "\x1f,;\t|"
_ROWS_SEARCHED = 30
_MAX_CELL_CHARACTERS = 16_000_000


@dataclass(frozen=True)
class _Header:
    separator: str
    cells: list[str]
    last_line: int
    roles: list[str]

    @property
    def width(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def read_delimited(source: Source, columns: Columns) -> Records:
    csv.field_size_limit(_MAX_CELL_CHARACTERS)
    header = _find_header(source.head(), columns)
    if header is None:
        return
    names, unnamed = _column_names(header.cells)
    if "text" not in header.roles:
        raise source.error(header.last_line, columns.missing("text", names))
    shortest = 1 + min(map(names.index, columns.candidates("text", names)), default=0)
    for line, cells in _body(source, header):
        if len(cells) != len(names):
            if len(cells) < shortest or "".join(cells[len(names) :]).strip():
                raise source.error(
                    line,
                    f"The row has {len(cells)} cells and the header has {len(names)}. Put double "
                    f"quotes around a text that holds {header.separator!r} or a line break.",
                )
            cells += [""] * (len(names) - len(cells))
        record = dict(zip(names, cells, strict=False))
        for name in unnamed:
            if not record[name]:
                del record[name]
        yield line, record


def has_header(head: str, columns: Columns) -> bool:
    """Whether a text of unknown format is a table."""
    header = _find_header(head, columns)
    if header is None or columns.text:
        return True
    if header.width > 1 and "text" in header.roles:
        return True
    return header.last_line == 1 and bool(header.roles)


def _find_header(head: str, columns: Columns) -> _Header | None:
    """The first row that names a text column, and the most other roles."""

    def fit(row: _Header) -> tuple[int, int, int, int]:
        if "text" in row.roles:
            return len(row.roles), row.width, -row.last_line, len(row.cells)
        return 0, min(row.width, 2), -row.last_line, row.width

    return max(_first_rows(head, columns), key=fit, default=None)


def _first_rows(head: str, columns: Columns) -> Iterator[_Header]:
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(head), delimiter=separator)
        for cells in islice((cells for cells in reader if "".join(cells).strip()), _ROWS_SEARCHED):
            if len(cells) > 1 or (separator == _SEPARATORS[0] and _is_one_cell(cells[0])):
                names = [cell.strip() for cell in cells]
                roles = [role for role in columns.roles if columns.candidates(role, names)]
                yield _Header(separator, cells, reader.line_num, roles)


def _is_one_cell(cell: str) -> bool:
    return not set(cell) & set(_SEPARATORS)


def _column_names(cells: list[str]) -> tuple[list[str], list[str]]:
    """A distinct name for each column, and those that had to be made up."""
    names: dict[str, bool] = {}
    for number, cell in enumerate(cells, 1):
        name = cell.strip() or f"column_{number}"
        while name in names:
            name += "_"
        names[name] = not cell.strip()
    return list(names), [name for name, made_up in names.items() if made_up]


def _body(source: Source, header: _Header) -> Iterator[tuple[int, list[str]]]:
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
