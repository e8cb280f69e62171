"""Excel workbooks. Every visible sheet that has a text column is read."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from turntag.transcripts.columns import Columns
from turntag.transcripts.reading import Reading
from turntag.transcripts.rows import Row
from turntag.transcripts.source import Source
from turntag.transcripts.tables.header import ROWS_SAMPLED, find_header
from turntag.transcripts.tables.workbook_size import check_workbook_size

WORKBOOK = "xl/workbook.xml"

_Cells = Iterator[tuple[int, list[Any]]]


def read_workbook(source: Source, columns: Columns, reading: Reading) -> Iterator[Row]:
    check_workbook_size(source)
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
