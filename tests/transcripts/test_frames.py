"""`Tagger.label_table`, on the tables of pandas, Polars and Arrow."""

import json
import subprocess
from pathlib import Path

import pandas
import polars
import pyarrow
import pytest

from tests.support.servers import TURNTAG
from turntag import Tagger
from turntag.errors import ColumnError, InvalidInputError

BUNDLE = Path(__file__).parents[1] / "samples" / "bundle-1"
CHATS = {
    "Ticket ID": [7, 8, 7, 8, 7, 7],
    "Author": ["Ann", "bob", "bot", None, " ANN", "ann"],
    "Body": ["hello", "what is it?", "Hello. Can you book a table?", "ok", None, "yes please"],
    "act": ["a", "b", "c", "d", "e", "f"],
}
KINDS = {
    "pandas": pandas.DataFrame,
    "pandas-nullable": lambda columns: pandas.DataFrame(columns).convert_dtypes(),
    "pandas-arrow": lambda columns: pyarrow.table(columns).to_pandas(),
    "polars": polars.DataFrame,
    "arrow": pyarrow.table,
    "arrow-views": lambda columns: pyarrow.table(polars.DataFrame(columns)),
    "arrow-batch": pyarrow.record_batch,
}


@pytest.fixture(scope="module")
def tagger():
    return Tagger.load(BUNDLE)


@pytest.fixture(params=KINDS)
def make(request):
    return KINDS[request.param]


@pytest.fixture(scope="module", params=[False, True], ids=["whole", "split"])
def from_file(request):
    """Whether to split, and what the command then makes of `CHATS`."""
    command = [TURNTAG, "label", "--model", BUNDLE, "--top-k", "2", *["--split"] * request.param]
    lines = subprocess.check_output(command, input=polars.DataFrame(CHATS).write_csv(), text=True)
    return request.param, list(map(json.loads, lines.splitlines()))


def cells(table):
    return pyarrow.table(table).to_pydict()


def test_the_labels_equal_those_of_a_file(tagger, make, from_file):
    split, rows = from_file
    table = make(CHATS)
    labelled = tagger.label_table(table, split=split, top_k=2)
    assert type(labelled) is type(table)
    assert cells(table) == CHATS
    found = cells(labelled)
    assert list(found)[:5] == ["Ticket ID", "Author", "Body", "input_act", "index"]
    assert [text or "" for text in found["Body"]] == [row["text"] for row in rows]
    for name in ("input_act", "index", "act", "confidence", "act_2", "confidence_2", "reason"):
        assert found[name] == pytest.approx([row.get(name) for row in rows], abs=1e-3)


def test_history_lasts_through_a_long_table(tagger):
    table = pandas.DataFrame({"chat": [1, 2, 3] * 1500, "text": ["hello", "ok"] * 2250})
    third = tagger.label_table(table).query("chat == 3")
    assert list(third["index"]) == list(range(1500))
    assert list(third["act"]) == [label.act for label in tagger.label(third["text"])]


def test_an_index_is_kept_and_may_name_the_conversation(tagger):
    table = pandas.DataFrame(CHATS).set_index("Ticket ID")
    labelled = tagger.label_table(table)
    assert labelled.index.equals(table.index)
    assert list(labelled["index"].fillna(-1)) == [0, 0, 1, 1, -1, 2]


def test_a_table_of_messages(tagger, make):
    texts = ["You book tables.", "hello", "ok"]
    parts = [[{"type": "text", "text": text}] for text in texts]
    found = cells(tagger.label_table(make({"role": ["system", "user", "user"], "content": parts})))
    assert found["index"] == [None, 0, 1]
    assert "system message" in found["reason"][0]


def test_columns_may_be_named_and_nested(tagger, make):
    table = make({"a": [1, 2], "b": [{"said": "hello"}, {"said": "ok"}]})
    with pytest.raises(ColumnError, match=r"'a', 'b'.*`text_column`"):
        tagger.label_table(table)
    found = cells(tagger.label_table(table, text_column="b.said", conversation_column="a"))
    assert found["act"] == [tagger.label([text])[0].act for text in ("hello", "ok")]


@pytest.mark.parametrize("split", [False, True])
def test_an_empty_table_gets_the_columns(tagger, make, split):
    labelled = tagger.label_table(make({"text": ["ok"]})[:0], split=split)
    assert cells(labelled) == {
        name: [] for name in ("text", "index", "act", "confidence", "reason")
    }


def test_a_blank_conversation_is_named_by_its_row(tagger, make):
    with pytest.raises(InvalidInputError, match="row 2: 'chat' is blank"):
        tagger.label_table(make({"chat": [1, None], "text": ["hello", "ok"]}))


def test_two_columns_of_one_name_are_refused(tagger):
    with pytest.raises(InvalidInputError, match="Several columns are named 'text'"):
        tagger.label_table(pandas.DataFrame([["hello", "ok"]], columns=["text", "text"]))


def test_tables_and_lists_are_not_taken_for_each_other(tagger, make):
    table = make({"text": ["hello"]})
    for misuse in (tagger.label, tagger.label_many, lambda one: next(tagger.label_many([one]))):
        with pytest.raises(InvalidInputError, match="label_table"):
            misuse(table)
    with pytest.raises(InvalidInputError, match="not list"):
        tagger.label_table(["hello"])
