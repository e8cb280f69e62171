"""Excel workbooks. Every visible sheet that has a text column is read."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, reduce
from itertools import chain, islice
from string import digits
from typing import IO, Any
from xml.parsers import expat

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from turntag.errors import TooLargeError
from turntag.transcripts.columns import Columns
from turntag.transcripts.formats.archive import check_unpacked_size, open_zip
from turntag.transcripts.reading import Reading
from turntag.transcripts.rows import Row
from turntag.transcripts.source import Source
from turntag.transcripts.tables.header import ROWS_SAMPLED, find_header

WORKBOOK = "xl/workbook.xml"

_BYTES_PER_CELL = 50
_NO_SHEETS = ("xl/sharedStrings.xml", "xl/styles.xml", "xl/calcChain.xml")

_Cells = Iterator[tuple[int, list[Any]]]


def read_workbook(source: Source, columns: Columns, reading: Reading) -> Iterator[Row]:
    _check_size(source)
    passed_over, is_read = [], False
    for title, rows in _sheets(source):
        sheet = replace(source, name=source.name + (title and f"#{title}"), input_format="xlsx")
        first = dict(islice(rows, ROWS_SAMPLED))
        header = find_header([(line, _as_text(cells)) for line, cells in first.items()], columns)
        if header and not header.names_text:
            passed_over.append((header, sheet))
        elif header:
            is_read = True
            reading.add_layout(f"Excel sheet {title!r}" if title else "Excel")
            below = (row for row in chain(first.items(), rows) if row[0] > header.line)
            repeat = first[header.line] if header.width > 1 else None
            yield from header.rows((row for row in below if row[1] != repeat), sheet, reading)
    if passed_over and not is_read:  # The longest sheet's error says which columns there are.
        header, sheet = max(passed_over, key=lambda pair: len(pair[0].below))
        header.choose(sheet)


def _sheets(source: Source) -> Iterator[tuple[str, _Cells]]:
    """Each sheet's rows that are not blank, and its title if there are several."""
    with source.binary() as stream:
        try:
            book = CalamineWorkbook.from_filelike(stream)
            titles = [
                sheet.name
                for sheet in book.sheets_metadata
                if (sheet.typ, sheet.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
            ]
            for title in titles:
                sheet = book.get_sheet_by_name(title, load_merged_cells=False)
                if sheet.start:
                    rows = sheet.iter_rows(empty_as_none=True)
                    yield title * (len(titles) > 1), _filled(enumerate(rows, 1))
        except CalamineError as error:
            raise source.error(None, f"Cannot read it as a workbook: {error}") from error


def _filled(rows: _Cells) -> _Cells:
    """Excel holds every number as a float. A whole one becomes an integer again."""
    for line, cells in rows:
        if any(cell is not None and str(cell).strip() for cell in cells):
            yield line, [int(c) if _is_whole(c) else c for c in cells]


def _is_whole(cell: object) -> bool:
    return type(cell) is float and cell.is_integer() and abs(cell) < 1e15


def _as_text(cells: list[Any]) -> list[str]:
    return ["" if cell is None else str(cell) for cell in cells]


def _check_size(source: Source) -> None:
    """A sheet is held with all its blanks, so two cells far apart could take gigabytes."""
    limit = source.max_unpacked // _BYTES_PER_CELL
    with open_zip(source) as archive:
        check_unpacked_size(source, archive.infolist())
        cells = 0
        for member in archive.infolist():
            with archive.open(member) as part:
                if member.filename.endswith(".xml") and not member.filename.endswith(_NO_SHEETS):
                    cells += _Extent().measure(part, source)
                else:
                    part.seek(0, 2)  # This checks that it is no larger than it says.
            if cells > limit:
                raise TooLargeError(f"{source.name} spans more than {limit:,} cells, the limit.")


class _Extent:
    """Follows a sheet's XML, to find the rectangle around its values."""

    def __init__(self) -> None:
        self._row = self._column = self._height = self._width = 0

    def measure(self, part: IO[bytes], source: Source) -> int:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._enter
        try:
            parser.ParseFile(part)
        except (expat.ExpatError, LookupError) as error:
            raise source.error(None, f"Cannot read it as a workbook: {error}.") from error
        return self._height * self._width

    def _enter(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.rpartition(":")[2]
        if tag in ("v", "is", "f"):
            self._height, self._width = max(self._height, self._row), max(self._width, self._column)
        elif tag == "row":
            self._row, self._column = int(attributes.get("r") or self._row + 1), 0
        elif tag == "c" and (place := attributes.get("r")):
            letters = place.rstrip(digits)
            self._row, self._column = int(place[len(letters) :]), _column_number(letters)
        elif tag == "c":
            self._column += 1


@lru_cache(maxsize=1024)
def _column_number(letters: str) -> int:
    return reduce(lambda number, letter: number * 26 + int(letter, 36) - 9, letters[:9], 0)
