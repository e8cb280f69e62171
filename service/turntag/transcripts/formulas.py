"""An apostrophe keeps a spreadsheet from running a cell of CSV, and the reader takes it off again.

A text that looks guarded already gets one more, so that every text reads back as it was.
"""

import re
from collections.abc import Iterable

_SIGN = r"(?:[\t\r\n]|\s*[-=+@\uff0d\uff1d\uff0b\uff20])"
_FORMULA = re.compile(rf"(?!-[0-9]+(?:[.,][0-9]+)?\Z)'*{_SIGN}")

may_be_guarded = re.compile(f"'{_SIGN}").search
"""A quick test of a whole row's text."""


def guarded(cells: Iterable[str | None]) -> list[str | None]:
    is_formula = _FORMULA.match
    return [f"'{cell}" if cell and is_formula(cell) else cell for cell in cells]


def unguarded(cells: Iterable[str]) -> list[str]:
    return [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell for cell in cells]
