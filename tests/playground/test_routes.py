"""The routes under `/transcripts`, and the page's files."""

import json
import subprocess

import pytest

from tests.playground.browser import ROOT
from tests.support.servers import TURNTAG
from turntag.api.routes.transcripts import MAX_FILE_BYTES, MAX_WORKBOOK_CELLS


def post(server, content, **query):
    return server.http.post("/transcripts", content=content, params=query)


@pytest.mark.parametrize("name", ["support.csv", "meeting.vtt"])
def test_the_rows_are_those_of_the_command(server, name):
    folder = ROOT / "examples"
    printed = subprocess.check_output([TURNTAG, "label", name, "--model", "mrda"], cwd=folder)
    answered = post(server, (folder / name).read_bytes(), name=name, model="mrda").content
    assert printed
    for ours, theirs in zip(answered.splitlines(), printed.splitlines(), strict=True):
        assert json.loads(ours) == pytest.approx(json.loads(theirs), abs=1e-3)


def test_text_in_csv_is_no_formula(server):
    assert ",'=1+1," in post(server, "Ann: =1+1\n", output="csv").text


def test_json_says_what_was_read(server):
    reply = post(server, "Wer,text\nAnn,Hello\n", output="json").json()
    assert reply["reading"]["columns"] == ["Wer", "text"]
    assert reply["reading"]["used"] == {"text": ["text"], "speaker": [], "conversation": []}
    assert "no speaker column" in reply["summary"]
    assert reply["rows"] == [post(server, "Wer,text\nAnn,Hello\n").json()]
    assert reply["columns"] == [*reply["rows"][0], "reason"]


@pytest.mark.parametrize("output", ["csv", "xlsx"])
def test_what_is_written_reads_back_as_the_same_text(server, output):
    texts = ["=1+1", "'=1+1", "''+1", "-5", "'-5", "'tis", " @Zoë", "\tx", "- no"]
    said = json.dumps([{"speaker": "+44 7700", "text": text} for text in texts])
    written = post(server, said, output=output).content
    rows = post(server, written, name=f"again.{output}", output="json").json()["rows"]
    assert [(row["speaker"], row["text"]) for row in rows] == [("+44 7700", t) for t in texts]


def test_a_form_is_not_taken_for_a_transcript(server):
    reply = server.http.post("/transcripts", files={"file": ("talk.txt", "Ann: Hello\n")})
    assert reply.status_code == 422
    assert "--data-binary" in reply.json()["detail"]


def test_the_name_is_never_opened(server):
    reply = post(server, "text\nfrom the body\n", name=str(ROOT / "examples" / "support.csv"))
    assert reply.json()["text"] == "from the body"


REFUSALS = {
    "empty": (b"", 422, "transcript"),
    "broken": (b'{"text": "a"}\n{"text": "b"}\n{"text"\n', 422, "line 3"),
    "encoding": ("Ann: café\n".encode("cp1252"), 422, "with `encoding`"),
    "column": (b'{"said": "a"}\n', 422, "with `text_column`"),
    "parquet": (b"PAR1....PAR1", 422, "turntag label"),
    "large": (b"x" * (MAX_FILE_BYTES + 1), 413, "larger than the limit"),
    "long": (b"Ann: a\n" * 90_000, 413, "cells"),
    "wide": (json.dumps([{"text": "a", f"c{n}": 1} for n in range(1000)]), 413, "cells"),
    "repeated": (
        json.dumps({"id": "x" * 10**6, "messages": [{"text": "a"}] * 99}),
        413,
        "bytes",
    ),
}


@pytest.mark.parametrize(("content", "status", "cause"), REFUSALS.values(), ids=REFUSALS)
def test_a_file_that_cannot_be_labelled_is_refused_with_the_cause(server, content, status, cause):
    reply = post(server, content)
    assert reply.status_code == status
    assert cause in reply.json()["detail"]


NAMES = json.dumps([str(n) for n in range(1000)]) + "\n"
BAD_TABLES = {
    "empty": ("", 422, "JSON"),
    "twins": ('["a", "a"]', 422, "same name"),
    "uneven": ('["a"]\n[1]\n[1, 2]', 422, "Row 2"),
    "long row": (f'["a"]\n["{"x" * MAX_FILE_BYTES}"]', 413, "row is longer"),
    "many": (
        NAMES + f"{json.dumps([None] * 1000)}\n" * (MAX_WORKBOOK_CELLS // 999 + 1),
        413,
        "cells",
    ),
}


@pytest.mark.parametrize(("content", "status", "cause"), BAD_TABLES.values(), ids=BAD_TABLES)
def test_a_table_that_makes_no_workbook_is_refused_with_the_cause(server, content, status, cause):
    reply = server.http.post("/transcripts/workbook", content=content)
    assert reply.status_code == status
    assert cause in reply.json()["detail"]


def test_only_the_page_is_open_without_a_key(keyed_server):
    assert post(keyed_server, "Ann: Hello\n").status_code == 401
    statuses = {"/": 200, "/playground/main.js": 200, "/playground/..%2Fplayground.py": 404}
    assert {path: keyed_server.http.get(path).status_code for path in statuses} == statuses
