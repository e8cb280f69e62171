"""Workbooks, documents and zips, and files that are no transcripts at all."""

import io
import json
from datetime import datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from python_calamine import CalamineWorkbook
from xlsxwriter import Workbook

from turntag.errors import ColumnError, InvalidInputError, TooLargeError
from turntag.transcripts import Columns, Source
from turntag.transcripts.formats import read_source

EXPORTS = Path(__file__).with_name("exports")


def zipped(files):
    with ZipFile(stream := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def workbook(**sheets):
    """Each sheet is its rows by the cell at which they start."""
    with Workbook(stream := io.BytesIO(), {"default_date_format": "yyyy-mm-dd"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for cell, row in rows.items():
                sheet.write_row(cell, row)
    return stream.getvalue()


def document(body):
    return zipped({"word/document.xml": f'<document xmlns="w"><body>{body}</body></document>'})


def test_a_sheet_with_a_title_and_typed_cells(read):
    day = datetime(2026, 3, 4, 9, 30)
    rows = {"B2": ["March"], "B4": ["Case", "Text", "At"], "B5": [7, "Hi", day], "B7": [7, 1042]}
    assert [
        (row.conversation_id, row.text, row.others, row.place)
        for row in read("a.xlsx", workbook(Chats=rows))
    ] == [("7", "Hi", {"At": day}, "a.xlsx, row 5"), ("7", "1042", {"At": None}, "a.xlsx, row 7")]


def test_every_sheet_with_a_text_column_is_read(read):
    chat, about = {"A1": ["text"], "A2": ["Hi"]}, {"A1": ["Made by", "On"], "A2": ["Ann", "Monday"]}
    rows = read("a.xlsx", workbook(About=about, One=chat, Empty={}, Two=chat))
    assert [row.conversation_id for row in rows] == ["a.xlsx#One", "a.xlsx#Two"]
    with pytest.raises(ColumnError, match="'Made by', 'On'"):
        read("a.xlsx", workbook(About=about))


def test_text_stays_text_in_a_workbook(label):
    texts = [
        "=1+1",
        "007",
        "{=A1}",
        "http://a.b",
        " a\nb ",
        "<r>a & b</r>",
        "_x0041_",
        "\x1b",
        "1e3",
    ]
    records = [{"text": text, "n": 2, "id": 2**60} for text in texts]
    label("-o", "out.xlsx", stdin=json.dumps(records))
    sheet = CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0, load_merged_cells=False)
    names, *rows = sheet.to_python()
    cells = [dict(zip(names, row, strict=True)) for row in rows]
    assert [(c["text"], c["n"], c["id"]) for c in cells] == [(t, 2, str(2**60)) for t in texts]
    assert [row["text"] for row in label("out.xlsx")] == texts


def test_a_text_too_long_for_a_cell_is_never_cut(label):
    with pytest.raises(InvalidInputError, match="at most 32,767 characters"):
        label("-o", "out.xlsx", stdin="text\n" + "a" * 40_000)
    assert not list(Path().iterdir())


def test_a_table_in_a_document(said):
    rows = [("Speaker", "Text"), ("Ann", "Hi")]
    cells = ["".join(f"<tc><p><r><t>{cell}</t></r></p></tc>" for cell in row) for row in rows]
    content = document("<tbl>" + "".join(f"<tr>{row}</tr>" for row in cells) + "</tbl>")
    assert said("a.docx", content) == [("Ann", "Hi")]


def test_slacks_zip_is_read_as_its_folder(read):
    folder = EXPORTS / "slack_export"
    files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.json")}
    rows = read("a.zip", zipped(files | {"__MACOSX/._a.json": "\0", "canvases.json": "[1]"}))
    assert [(row.conversation_id, row.speaker) for row in rows] == [
        ("a.zip/deliveries", speaker) for speaker in ["U01", "U02", "U01"]
    ]


def test_messengers_numbered_files_are_read_oldest_first(read):
    def part(at):
        message = {"sender_name": "Ann", "timestamp_ms": at, "content": f"at {at}"}
        return json.dumps({"messages": [message], "thread_path": "inbox/ann"})

    rows = read("a.zip", zipped({"ann/message_1.json": part(2), "ann/message_2.json": part(1)}))
    assert [(r.conversation_id, r.text) for r in rows] == [("inbox/ann", f"at {n}") for n in (1, 2)]


@pytest.mark.parametrize(
    "content",
    [
        zipped({"a.txt": "a" * 60_000, "b.txt": "b" * 60_000}),
        document("<p/>" * 30_000),
        workbook(Long={f"A{n}": ["text"] for n in range(1, 3000)}),
        workbook(Sparse={"A1": ["text"], "CQ1000000": ["far"]}),
        workbook(Copies={f"A{n}": ["long" * 5000] for n in range(1, 9)}),
    ],
    ids=["zip", "document", "workbook", "sparse", "copies"],
)
def test_what_unpacks_past_the_limit_is_refused(content):
    with pytest.raises(TooLargeError, match="limit"):
        next(read_source(Source("a", content, max_unpacked=100_000), Columns()))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"%PDF-1.7\n", "This is a PDF"),
        ("a.csv", b"\x89PNG\r\n\x1a\n", "This is an image"),
        ("stdin", b"\xff\xd8\xff\xe0", "This is an image"),
        ("a.mp3", b"\xff\xfb\x90", "This is a recording"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "Save it as .xlsx"),
        ("a.html", b"<!DOCTYPE html>", "This is HTML"),
        ("a.xlsx", b"text\nHi\n", "Cannot unpack it"),
        ("a.xlsx", workbook(A={"A1": ["text"]})[:-30], "Cannot unpack it"),
        ("a.zip", zipped({"a.png": ""}), "holds no file that ends in"),
        ("a.zip", zipped({"a.txt": zipped({"a.txt": "Hi"})}), "packed twice"),
        ("a.docx", document("<p>"), "damaged"),
        ("a.docx", document("<p>" * 300), "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_called_what_it_is(read, name, content, message):
    with pytest.raises(InvalidInputError, match=message):
        read(name, content)
