"""`turntag label`, from files to output."""

import csv
import gc
import json
import random
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow
import pytest
from pyarrow import parquet
from typer.testing import CliRunner

from turntag.cli import app
from turntag.errors import InvalidInputError
from turntag.tagger import Conversation
from turntag.transcripts import Columns, Source, Transcripts

TEXTS = ["Hello", "Shall I book it?", "ok", "no", "Thanks. Bye!", "what?", " "]
OWN = ["conversation_id", "index", "speaker", "text", "act", "confidence"]


def write(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(content, encoding="utf-8")
    return name


def read_csv(name):
    with Path(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_interleaved_conversations_across_files_get_the_taggers_labels(label, chat):
    pick = random.Random(0).choice
    rows = [
        {"chat_id": n // 500 + pick(range(4)), "role": pick("ab"), "text": pick(TEXTS), "n": n}
        for n in range(5000)
    ]
    write("in/part-10.jsonl", "\n".join(map(json.dumps, rows[3000:])))
    parquet.write_table(pyarrow.Table.from_pylist(rows[:3000]), "in/part-2.parquet")
    output = label("in")
    assert [row["n"] for row in output] == list(range(5000))
    for name in {row["chat_id"] for row in rows}:
        turns = [{"speaker": r["role"], "text": r["text"]} for r in rows if r["chat_id"] == name]
        got = [row for row in output if row["conversation_id"] == str(name)]
        wanted = chat.label(turns)
        assert [(r["index"], r["act"]) for r in got] == [(w.index, w.act) for w in wanted]
        confidences = [w.confidence for w in wanted]
        assert [r["confidence"] for r in got] == pytest.approx(confidences, abs=1e-3)


def test_a_conversation_is_let_go_after_its_last_row(chat):
    def alive():
        return sum(type(thing) is Conversation for thing in gc.get_objects())

    content = "chat_id,text\n" + "".join(f"{n},hi\n" for n in range(30_000))
    batches = Transcripts([Source("a.csv", content.encode())], Columns()).label(chat)
    before = alive()
    assert 0 < max(alive() - before for _ in batches) < 10_000


def test_without_ids_each_file_is_a_conversation(label):
    for name in ["in/a.txt", "in/b/a.txt", "in/.hidden.txt", "in/notes.md"]:
        write(name, "Ann: Hi\nBo: Hello\n")
    rows = label("in", "in/a.txt", "-", stdin="Ann: Bye\n")
    assert [(row["conversation_id"], row["index"]) for row in rows] == [
        ("in/a.txt", 0),
        ("in/a.txt", 1),
        ("in/b/a.txt", 0),
        ("in/b/a.txt", 1),
        ("stdin", 0),
    ]


def test_a_convokit_folder(label):
    write("corpus/speakers.json", '{"a": {"meta": {}}}')
    write("corpus/utterances.jsonl", '{"speaker": "a", "text": "Hi", "meta": {}}\n')
    label("corpus", "-o", "out.parquet")
    assert parquet.read_table("out.parquet")["meta"].to_pylist() == ["{}"]


def test_blank_and_over_long_rows_stay_out_of_the_history(label):
    rows = label(stdin=f"speaker,text\na,Hi\nb,\nb,{'long ' * 40_000}\nb,Hello\n")
    assert [(row["index"], row["act"] is None) for row in rows] == [
        (0, False),
        (None, True),
        (None, True),
        (1, False),
    ]
    assert "blank" in rows[1]["reason"]
    assert "20,000" in rows[2]["reason"]
    assert len(rows[2]["text"]) == 200_000


def test_colliding_columns_are_renamed(label):
    [row] = label(stdin="index,text,act,input_act,reason\n9,Hi,a,b,c\n")
    assert list(row)[:6] == OWN
    others = {"input_index": "9", "input_input_act": "a", "input_act": "b", "input_reason": "c"}
    assert dict(list(row.items())[6:]) == others


def test_split_gives_each_sentence_a_row(label, chat):
    rows = label("--split", stdin="text,n\nThanks. Is it far?,1\nNo,2\n")
    sentences = ["Thanks.", "Is it far?", "No"]
    assert [(r["index"], r["text"], r["n"]) for r in rows] == list(
        zip(range(3), sentences, "112", strict=True)
    )
    assert [row["act"] for row in rows] == [each.act for each in chat.label(sentences)]


def test_the_summary_counts_the_rows(label):
    write("a.csv", "speaker,text\na,Hi\nb,Hello\na,Is it far?\na,Is it late?\na,\n")
    summary = label("a.csv", "--summary", "-o", "out.csv")
    rows = [(row["speaker"], row["act"]) for row in read_csv("out.csv") if row["act"]]
    assert {(s["speaker"], s["act"]): s["count"] for s in summary} == {
        pair: rows.count(pair) for pair in rows
    }
    assert all(s["share"] == round(s["count"] / {"a": 3, "b": 1}[s["speaker"]], 4) for s in summary)
    assert label("a.csv", "--summary") == summary


def test_csv_holds_no_formula(label):
    cells = ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", " =1"]
    records = [{"chat_id": "=id", "speaker": "@a", "text": cell, "=x": cell} for cell in cells]
    records.append({"chat_id": 1, "text": 'a="b",\nc', "=x": "-1.5", "late": {"k": [1]}})
    label(write("a.json", json.dumps(records)), "-o", "out.csv")
    *defused, last = read_csv("out.csv")
    assert list(last) == [*OWN, "'=x", "late", "reason"]
    assert [(r["conversation_id"], r["speaker"], r["text"], r["'=x"]) for r in defused] == [
        ("'=id", "'@a", f"'{cell}", f"'{cell}") for cell in cells
    ]
    assert (last["text"], last["'=x"], last["late"]) == ('a="b",\nc', "-1.5", '{"k":[1]}')


def test_parquet_columns_keep_their_types(label):
    others = {
        "at": pyarrow.array([datetime(2026, 3, 1, tzinfo=UTC)], pyarrow.timestamp("ns", "UTC")),
        "small": pyarrow.array([1], pyarrow.int8()),
        "price": [Decimal("1.50")],
        "tags": [["a"]],
        "raw": [b"\xff"],
        "kind": pyarrow.array(["chat"]).dictionary_encode(),
    }
    parquet.write_table(pyarrow.table({"text": ["Hi"], **others}), "a.parquet")
    label("a.parquet", "-o", "out.parquet")
    assert parquet.read_table("out.parquet").select(list(others)) == pyarrow.table(others)
    [row] = label("a.parquet")
    assert [row[name] for name in others] == [
        "2026-03-01T00:00:00Z",
        1,
        "1.50",
        ["a"],
        "/w==",
        "chat",
    ]


def test_json_columns_get_a_parquet_type(label):
    records = [{"text": "a", "n": 1, "x": 1, "mixed": 1}, {"text": "", "x": 0.5, "mixed": "b"}]
    label(write("a.json", json.dumps(records)), "-o", "out.parquet")
    assert parquet.read_table("out.parquet", columns=["index", "n", "x", "mixed"]).to_pydict() == {
        "index": [0, None],
        "n": [1, None],
        "x": [1.0, 0.5],
        "mixed": ["1", "b"],
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["good.csv", "bad.csv", "-o", "old.csv"], "bad.csv, line 2"),
        (["good.csv", "-o", "good.csv"], "one of the inputs"),
        (["good.csv", "-o", "link.csv"], "one of the inputs"),
        ([".", "-o", "old.csv"], "one of the inputs"),
        (["good.csv", "-o", "out.pdf"], "must end in .jsonl, .csv, .xlsx, .parquet"),
        (["good.csv", "-o", "nowhere/out.csv"], "Cannot write nowhere/out.csv"),
        (["good.csv", "--input-format", "xml"], "must be one of csv"),
        (["absent.csv"], "Cannot read absent.csv"),
        (["empty.csv", "-o", "old.csv"], "no utterances in empty.csv"),
    ],
)
def test_a_refused_run_changes_nothing(label, arguments, message):
    write("good.csv", "text\nHi\n")
    write("bad.csv", 'text\n"Hi\n')
    write("old.csv", "text\nkeep me\n")
    write("empty.csv", "")
    Path("link.csv").symlink_to("good.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(InvalidInputError, match=message):
        label(*arguments)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_file_is_labelled_as_it_was_read(tmp_path, chat):
    path = tmp_path / "a.txt"
    path.write_text("Hi\n")
    transcripts = Transcripts([Source("a.txt", path)], Columns())
    path.write_text("Bye\nBye\n")
    assert [row["text"] for rows in transcripts.label(chat) for row in rows] == ["Hi"]


def test_one_speaker_in_two_spellings_is_one_speaker(label):
    def run(first, second, *options):
        return label(*options, stdin=f"speaker,text\n{first},Shall I book it?\n{second},ok\n")

    mixed = run("Zoë", "ZOE\u0308")
    assert [row["speaker"] for row in mixed] == ["Zoë", "ZOE\u0308"]
    assert (
        mixed[1]["confidence"] == run("a", "a")[1]["confidence"] != run("a", "b")[1]["confidence"]
    )
    assert {row["speaker"] for row in run("Zoë", "ZOE\u0308", "--summary")} == {"Zoë"}


def test_the_run_ends_by_saying_what_was_read():
    content = "Case Number,Body,Mood\n1,Hi,a\n2,Hello,b\n2,,c\n"
    assert CliRunner().invoke(app, ["label"], content).stderr.splitlines() == [
        "Read as CSV: text from 'Body', no speaker column, conversation from 'Case Number'.",
        "2 conversations, 0 speakers, 3 utterances; 0 notices skipped. "
        "Rows with no act, as blank or too long: 1.",
    ]


def test_a_caller_learns_what_was_read():
    content = (
        b'[{"role": "system", "content": "Be kind"}, {"role": "user", "content": "Hi", "n": 1}]'
    )
    assert Transcripts([Source("a.json", content)], Columns()).reading.to_json() == {
        "layouts": ["OpenAI-style messages"],
        "columns": ["role", "content", "n"],
        "used": {"text": ["content"], "speaker": ["role"], "conversation": []},
        "conversations": 1,
        "speakers": 1,
        "utterances": 1,
        "notices": 1,
    }
