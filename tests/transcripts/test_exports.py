"""Small files in the layouts of real exports. `exports.json` has the right reading of each."""

import json
from pathlib import Path

import pytest

from turntag.transcripts import Columns, Source, read_rows
from turntag.transcripts.formats import read_source

EXPORTS = Path(__file__).with_name("exports")
READINGS = json.loads(EXPORTS.with_suffix(".json").read_text("utf-8"))


@pytest.mark.parametrize("name", READINGS)
def test_an_export_is_read_right(name):
    rows = list(read_rows([EXPORTS / name], Columns()))
    assert {
        "utterances": len(rows),
        "conversations": len({row.conversation_id for row in rows}),
        "speakers": list(dict.fromkeys(row.speaker for row in rows if row.speaker)),
        "first_text": rows[0].text,
    } == {key: value for key, value in READINGS[name].items() if key != "note"}


@pytest.mark.parametrize("name", [name for name in READINGS if "." in name])
def test_an_export_is_known_without_its_name(name):
    piped = read_source(Source("stdin", (EXPORTS / name).read_bytes()), Columns())
    named = read_rows([EXPORTS / name], Columns())
    assert [(r.speaker, r.text) for r in piped] == [(r.speaker, r.text) for r in named]
