"""`--top-k` and `--doubtful`."""

from pathlib import Path

import pytest

from turntag.transcripts import Columns, read_rows
from turntag.transcripts.doubtful import Guess, most_doubtful

TEXTS = ["Hello", "Shall I book it?", "well", "", "I see", "right then", "so", "hm ok", "Bye"] * 3
CHATS = "chat_id,speaker,text,act,confidence\n" + "".join(
    f"{n % 2},{'ab'[n // 2 % 2]},{text},old,1\n" for n, text in enumerate(TEXTS)
)


def test_top_k_gives_the_taggers_alternatives(label, chat):
    rows = label("--top-k", "3", "--split", stdin="text,act_2\nThanks. Is it far?,x\n,y\n")
    for row, wanted in zip(rows, chat.label(["Thanks.", "Is it far?"], top_k=3), strict=False):
        assert [row["act_2"], row["act_3"]] == [other.act for other in wanted.alternatives]
        assert row["confidence_2"] == pytest.approx(wanted.alternatives[0].probability, abs=1e-3)
    assert (rows[2]["act_2"], rows[2]["input_act_2"]) == (None, "y")


def test_top_k_stops_at_the_number_of_acts(label, chat):
    [row] = label("--top-k", "1000", stdin="Hi")
    assert {value for name, value in row.items() if name.startswith("act")} == {*chat.model.acts}


def test_each_pick_comes_with_the_context_that_gave_its_guess(label, chat):
    conversations = {}
    for row in label("--doubtful", "5", stdin=CHATS):
        conversations.setdefault(row["conversation_id"], []).append(row)
    assert len(conversations) == 5
    for *context, pick in conversations.values():
        assert not any(row["act"] for row in context)
        again = chat.label([*context, pick])[-1]
        assert pick["act"] == pick["guess"] == again.act
        assert pick["guess_confidence"] == pytest.approx(again.confidence, abs=1e-3)


def test_the_first_pick_is_the_closest_call(label):
    rows = [row for row in label("--top-k", "2", stdin=CHATS) if row["act"]]
    closest = min(rows, key=lambda row: row["confidence"] - row["confidence_2"])
    pick = label("--doubtful", "1", stdin=CHATS)[-1]
    assert pick["conversation_id"] == f"{closest['conversation_id']}@{closest['index']}"


@pytest.mark.parametrize("output", ["out.csv", "out.xlsx", "out.jsonl", "out.parquet"])
def test_the_file_is_read_as_labelled_data_with_no_option(label, output):
    label("--doubtful", "1000", "-o", output, stdin=CHATS)
    rows = list(read_rows([Path(output)], Columns(labelled=True)))
    assert sum(row.act is not None for row in rows) == sum(map(bool, TEXTS))
    assert not any("confidence" in row.others for row in rows)


def test_picks_are_varied():
    same = [Guess(f"Where is order {n}?", "a", 0.5, "b", 0.49) for n in range(20_000)]
    others = [Guess(text, "a", 0.6, "b", 0.3) for text in ["not sure", "que tal"]]
    sure, skipped = Guess("yes", "a", 0.99, "b", 0.01), Guess("", None, 0, None, 0)
    assert set(most_doubtful([skipped, sure, *others, *same], 3)) == {2, 3, 4}
