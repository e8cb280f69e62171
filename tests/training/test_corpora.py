import pytest

from turntag.errors import SetupError
from turntag_training.data.corpora import chat, load, own, swda
from turntag_training.data.corpora.chat import sgd
from turntag_training.data.corpora.chat.acts import LABELS
from turntag_training.data.corpora.chat.files import conversations


@pytest.mark.parametrize(
    ("name", "rows", "classes"),
    [("swda", [195_030, 20_484, 4_523], 43), ("mrda", [75_067, 15_383, 15_064], 5)],
)
def test_the_papers_splits_have_their_rows(corpora, name, rows, classes):
    corpus = load(name)
    assert [sum(map(len, part)) for part in (corpus.train, corpus.validation, corpus.test)] == rows
    assert len({act for dialog in corpus.train for (act,) in dialog.acts}) == classes
    assert len(corpus.labels) == classes


@pytest.mark.parametrize(
    ("tag", "act"),
    [
        ("sd^e", "statement"),
        ("qy^d", "declarative_yes_no_question"),
        ("qy^d^t", "yes_no_question"),
        ("nn^e", "negative_answer"),
        ("^q^t", "quotation"),
        ("sd(^q)", "statement"),
        ("aa,sv", "agree"),
        ("+@", "continuation"),
        ("cc", "offer"),
    ],
)
def test_swda_tags_collapse(tag, act):
    assert swda.collapse(tag) == act


@pytest.mark.parametrize(
    ("marked", "plain"),
    [
        ("{F Um, } [ we, + we ] sold it -/", "Um, we, we sold it"),
        ("-- # the (( red )) one <laughter>. # / *[[check]]", "the red one <laughter>."),
        ("Uh-huh <<faint>>. /", "Uh-huh."),
        ("((   )) - /", "."),
    ],
)
def test_swda_markup_is_removed(marked, plain):
    assert swda.clean(marked) == plain


def test_written_conversations_use_the_acts_and_the_held_out_ones_are_apart():
    train, held_out = chat.written(), conversations("heldout/*.txt")
    for dialogs in (train, held_out):
        assert set(own.act_counts(dialogs)) == {label.name for label in LABELS}
        assert all(text.strip() for dialog in dialogs for text in dialog.texts)
    assert not {d.texts for d in train} & {d.texts for d in held_out if len(d) > 2}


def test_chat_trains_on_nothing_non_commercial(corpora, monkeypatch):
    monkeypatch.setattr(chat, "written", lambda pairings: [])
    assert {dialog.source for dialog in load("chat").train} == {"sgd", "mrda"}


def test_dailydialog_is_for_scoring_only(corpora, turntag, tmp_path):
    assert len(load("chat-dailydialog").test) == 1000
    assert "scoring only" in turntag("train", "chat-dailydialog", "--out", tmp_path / "model")


def test_tags_that_allow_several_acts_are_scored_as_sets(corpora, turntag):
    printed = turntag("evaluate", "chat", "chat-languages", "--source", "ru")
    assert "Any of these is right" in printed
    assert "Precision" not in printed


def test_six_languages_are_for_scoring_only(corpora):
    corpus = load("chat-languages")
    assert not corpus.train
    for part in (corpus.validation, corpus.test):
        assert {dialog.source for dialog in part} == {"es", "de", "zh", "ar", "id", "ru"}
        assert set(own.act_counts(part)) <= {label.name for label in LABELS}


@pytest.mark.parametrize(
    ("tags", "acts"),
    [
        ("AFFIRM", ("affirm",)),
        ("INFORM AFFIRM_INTENT", ("amend",)),
        ("NEGATE INFORM", ("amend",)),
        ("AFFIRM REQUEST", ("open_question", "yes_no_question", "request")),
    ],
)
def test_a_yes_with_a_reservation_in_sgd_is_no_yes(tags, acts):
    turn = {"speaker": "USER", "frames": [{"actions": [{"act": tag} for tag in tags.split()]}]}
    assert sgd.acts_of(turn) == acts


def test_a_missing_corpus_names_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setenv("TURNTAG_DATA", str(tmp_path))
    with pytest.raises(SetupError, match="turntag fetch mrda"):
        load("mrda")
