"""Refuses a small workbook that would take gigabytes to hold.

A sheet is held with all its blanks, so two cells far apart are costly. So is a long shared string,
of which every cell that uses it gets a copy.
"""

import re
from functools import lru_cache, reduce
from string import digits

from turntag.errors import TooLargeError
from turntag.transcripts.formats.archive import check_unpacked_size, open_zip, walk_xml
from turntag.transcripts.source import Source

_HOLDS_CELLS = re.compile(r"sheets/[^/]*$|sharedStrings", re.IGNORECASE)
_BYTES_PER_CELL = 50


def check_workbook_size(source: Source) -> None:
    max_cells = source.max_unpacked // _BYTES_PER_CELL
    with open_zip(source) as archive:
        check_unpacked_size(source, archive.infolist())
        size, cells = _Size(), 0
        for member in sorted(archive.infolist(), key=lambda m: "sheets/" in m.filename):
            with archive.open(member) as part:
                if _HOLDS_CELLS.search(member.filename):
                    walk_xml(part, source, size.enter, size.leave, size.add)
                else:
                    part.seek(0, 2)  # This checks that it is no larger than it says.
            cells += size.end_sheet()
            if cells > max_cells or size.copied > source.max_unpacked:
                raise TooLargeError(
                    f"{source.name} is past the limit of {max_cells:,} cells, blanks included, "
                    f"or {source.max_unpacked:,} characters."
                )


class _Size:
    """Follows the XML of the shared strings, and then of each sheet."""

    def __init__(self) -> None:
        self.copied = 0
        """The characters of the shared strings, counted for each cell that uses one."""
        self._lengths: list[int] = []
        self._tag, self._is_shared = "", False
        self._row = self._column = self._height = self._width = 0

    def enter(self, tag: str, attributes: dict[str, str]) -> None:
        self._tag = tag
        if tag == "c":
            self._is_shared = attributes.get("t") == "s"
            self._column += 1
            if place := attributes.get("r"):
                letters = place.rstrip(digits)
                self._row, self._column = int(place[len(letters) :]), _column_number(letters)
        elif tag in ("v", "is", "f"):
            self._height, self._width = max(self._height, self._row), max(self._width, self._column)
        elif tag == "row":
            self._row, self._column = int(attributes.get("r") or self._row + 1), 0
        elif tag == "si":
            self._lengths.append(0)

    def add(self, text: str) -> None:
        if self._tag == "v" and self._is_shared:
            self.copied += self._lengths[int(text)]
        elif self._tag == "t" and self._lengths and not self._row:
            self._lengths[-1] += len(text)

    def leave(self, tag: str) -> None:
        self._tag = ""

    def end_sheet(self) -> int:
        """The cells in the rectangle around its values."""
        cells = self._height * self._width
        self._row = self._column = self._height = self._width = 0
        self._is_shared = False
        return cells


@lru_cache(maxsize=1024)
def _column_number(letters: str) -> int:
    return reduce(lambda number, letter: number * 26 + int(letter, 36) - 9, letters[:9], 0)
