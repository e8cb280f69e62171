"""An Excel workbook of one sheet. A text is always a text: never a formula, a link or a number."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, time
from itertools import chain
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from turntag.errors import InvalidInputError
from turntag.transcripts.shape import Labelled, Shape
from turntag.transcripts.writers.text import as_text

_MAX_ROWS = 1_048_575
_MAX_COLUMNS = 16_384
_MAX_CHARACTERS = 32_767
_MAX_EXACT_NUMBER = 1e15
_FIRST_YEAR = 1901
_WIDTHS = {"text": 70, "conversation_id": 18, "speaker": 16, "act": 18}
_TIME_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss"}


def render(rows: Sequence[Labelled], shape: Shape) -> list[list[Any]]:
    names = list(shape.columns())
    return [[_cell(row.get(name)) for name in names] for row in rows]


def join(pieces: Iterable[list[list[Any]]], shape: Shape, stream: BinaryIO) -> None:
    from xlsxwriter import Workbook

    names = list(shape.columns())
    _require(shape.rows, _MAX_ROWS, "rows")
    _require(len(names), _MAX_COLUMNS, "columns")
    with TemporaryDirectory() as folder:
        book = Workbook(stream, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        sheet = book.add_worksheet("acts")
        try:
            _fill(book, sheet, names, chain.from_iterable(pieces))
            book.close()
        finally:  # After an error, closing the book would first pack all that it has.
            sheet.row_data_fh.close()


def _fill(book: Any, sheet: Any, names: list[str], rows: Iterable[list[Any]]) -> None:
    times = {kind: book.add_format({"num_format": shown}) for kind, shown in _TIME_FORMATS.items()}
    sheet.freeze_panes(1, 0)
    for column, name in enumerate(names):
        sheet.set_column(column, column, _WIDTHS.get(name, 12))
    for row, cells in enumerate(chain([list(map(_cell, names))], rows)):
        _require(row, _MAX_ROWS, "rows")
        for column, cell in enumerate(cells):
            if isinstance(cell, str):
                sheet.write_string(row, column, cell)
            elif cell is not None:
                sheet.write(row, column, cell, times.get(type(cell)))


def _cell(value: Any) -> Any:
    """What Excel would round, shift or refuse becomes text."""
    if isinstance(value, int | float) and abs(value) < _MAX_EXACT_NUMBER:
        return value
    is_local = type(value) in _TIME_FORMATS and not getattr(value, "tzinfo", None)
    if is_local and getattr(value, "year", _FIRST_YEAR) >= _FIRST_YEAR:
        return value
    if text := value if isinstance(value, str) else as_text(value):
        _require(len(text), _MAX_CHARACTERS, "characters in a cell")
    return text or None


def _require(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InvalidInputError(
            f"A workbook holds at most {limit:,} {things}. Write .csv or .parquet instead."
        )
