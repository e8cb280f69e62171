"""Finds a table's header, which may be below a title, and makes rows of what is below it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any

from turntag.errors import ColumnError
from turntag.transcripts.columns import MAX_COLUMNS, Columns, Sample, ambiguous, is_number
from turntag.transcripts.order import oldest_first
from turntag.transcripts.reading import Reading
from turntag.transcripts.rows import Row, make_row
from turntag.transcripts.source import Source

ROWS_SAMPLED = 130
_ROWS_SEARCHED = 30

Lines = Sequence[tuple[int, list[str]]]
"""The first rows of a table that are not blank, each with the line on which it ends."""


@dataclass(frozen=True)
class Header:
    """A row that may be the header."""

    line: int
    cells: list[str]
    above: Lines
    below: Lines
    columns: Columns

    @cached_property
    def width(self) -> int:
        """The number of cells, up to the last that is filled."""
        return _width(self.cells)

    @cached_property
    def roles(self) -> dict[str, list[str]]:
        """The roles that its cells are names for."""
        fitting = self.columns.candidates({cell.strip(): () for cell in self.cells})
        return {role: names for role, names in fitting.items() if names}

    @cached_property
    def names_text(self) -> bool:
        return "text" in self.roles and not self._is_data()

    @cached_property
    def spans_table(self) -> bool:
        """Whether it has several cells, and most rows below it have as many."""
        alike = sum(self.width <= len(cells) <= len(self.cells) for _, cells in self.below)
        return self.width > 1 and alike * 2 >= len(self.below)

    @cached_property
    def fit(self) -> tuple[int, ...]:
        """The greater, the likelier it is the header."""
        roles = len(self.roles) if self.names_text else 0
        return self.names_text, self.spans_table, roles, self.width > 1, -self.line

    @cached_property
    def names(self) -> list[str]:
        """A column with no name, or a repeated one, gets its number."""
        names: dict[str, None] = {}
        for number, cell in enumerate(self.cells, 1):
            name = cell.strip() or f"column_{number}"
            while name in names:
                name = f"{name}_{number}"
            names[name] = None
        return list(names)

    def choose(self, source: Source) -> Columns:
        if len(self.cells) > MAX_COLUMNS:
            raise source.error(self.line, f"There are more than {MAX_COLUMNS:,} columns.")
        if not self.above and self._is_data():
            cause = "The table has no header. Add a first row that names its columns."
            raise source.error(self.line, cause)
        try:
            chosen = self.columns.choose(self._sample(), flags=source.flags)
            twins = [
                n for n, cell in zip(self.names, self.cells, strict=True) if cell == chosen.text
            ]
            if len(twins) > 1 and not self.columns.text:
                raise ambiguous("text", twins, self.names, flags=source.flags)
        except ColumnError as error:
            raise source.locate(self.line, error) from None
        return chosen

    def rows(
        self, body: Iterable[tuple[int, list[Any]]], source: Source, reading: Reading
    ) -> Iterator[Row]:
        return oldest_first(self._rows_as_written(body, source, reading), reading)

    def _rows_as_written(
        self, body: Iterable[tuple[int, list[Any]]], source: Source, reading: Reading
    ) -> Iterator[Row]:
        chosen, names, conversation = self.choose(source), self.names, source.name
        unnamed = [name for name, cell in zip(names, self.cells, strict=True) if not cell.strip()]
        reading.add_columns(names[: self.width], chosen)
        for line, cells in body:
            record = dict(zip(names, cells))  # noqa: B905 (a keyword makes the call much slower)
            for name in unnamed:
                if record.get(name) in ("", None):
                    record.pop(name, None)
            yield make_row(record, chosen, conversation, source, line)

    def _sample(self) -> Sample:
        body = [cells for _, cells in self.below if cells != self.cells]
        named = enumerate(self.names[: self.width])
        return {name: [cells[at] for cells in body if at < len(cells)] for at, name in named}

    def _is_data(self) -> bool:
        """Whether a `text` or `message` in it is only a value, such as a column of channels has."""
        others = [cells for _, cells in [*self.above, *self.below] if cells != self.cells]
        values = sum(
            is_number(cell) or any(cells[at : at + 1] == [cell] for cells in others)
            for at, cell in enumerate(self.cells[:MAX_COLUMNS])
            if cell.strip()
        )
        as_wide = [(line, cells) for line, cells in self.above if _width(cells) >= self.width > 1]
        if not as_wide:
            return values > 1 and values * 2 >= self.width
        if len(self.roles) == self.width or (self.columns.text and values < 2):
            return False
        line, cells = as_wide[-1]
        is_title = line < self.line - 1 or any(c.startswith(" ") or is_number(c) for c in cells)
        return values > 0 or not (is_title or len(self.roles) > 2 or len(cells) != len(self.cells))


def find_header(lines: Lines, columns: Columns) -> Header | None:
    """The row that best names the columns of those below it, or else the table's first row."""
    rows = [
        Header(line, cells, lines[:at], lines[at + 1 :], columns)
        for at, (line, cells) in enumerate(lines[:_ROWS_SEARCHED])
    ]
    return max([row for row in rows if row.names_text] or rows, key=attrgetter("fit"), default=None)


def _width(cells: list[str]) -> int:
    return max(number for number, cell in enumerate(cells, 1) if cell.strip())
