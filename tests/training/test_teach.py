"""`turntag train FILE --from MODEL`."""

import re
import shutil
from pathlib import Path

import pytest

from tests.support.bundles import ACTS, make_bundle
from tests.training.test_own_data import write
from turntag import Tagger
from turntag.engine.bundle import Bundle
from turntag.engine.text import Tokenizer
from turntag_training.data.batches import Examples
from turntag_training.data.corpora.chat.files import conversations
from turntag_training.data.corpora.corpus import Dialog
from turntag_training.reports.evaluate import Scores
from turntag_training.teach import teach, tune
from turntag_training.teach.parent import reopen

ROOT = Path(__file__).parents[2]
LISTED = ("text", "act")


@pytest.fixture
def brief(monkeypatch):
    """For tests of what the command does, and not of how well."""
    monkeypatch.setattr(tune, "_MIN_STEPS", 2)
    monkeypatch.setattr(teach.chat, "written", lambda: conversations("train/*.txt"))


def test_twenty_corrections_hold_and_the_rest_stays(tmp_path, turntag):
    chat = Tagger.load("chat")
    wrong = Scores.of(chat, conversations("heldout/*-validation.txt")).mistakes[::5][:20]
    rows = [
        (number, dialog.speakers[at], dialog.texts[at], dialog.acts[at][0] if at == last else "")
        for number, (dialog, last, _, _) in enumerate(wrong)
        for at in range(last + 1)
    ]
    data = write(tmp_path / "corrections.csv", rows)
    printed = turntag("train", data, "--out", tmp_path / "mine")
    assert "this goes on from chat" in printed
    assert re.search(r"Your rows +20\* +0.0% +(95|100).0%", printed)
    assert "Your rows whose label changed" in printed

    mine, test = Tagger.load(tmp_path / "mine"), conversations("heldout/*-test.txt")
    before, after = Scores.of(chat, test), Scores.of(mine, test)
    assert mine.model.acts == chat.model.acts
    assert after.accuracy >= before.accuracy - 0.005
    assert after.false_yeses().part <= before.false_yeses().part


@pytest.mark.parametrize(
    ("encoder", "options"),
    [("cnn", {}), ("lstm", {}), ("dcnn", {"rows": 4}), ("nbow", {}), ("max-tdnn", {})],
)
def test_a_bundle_opens_again_as_the_network_that_it_was(tmp_path, encoder, options):

    folder = make_bundle(tmp_path / "tiny", encoder, **options)
    trained = reopen(str(folder), Bundle.open(folder), ["an unseen word"], new_acts=0)
    dialog = Dialog.of([("a", "hello can you book a table", ()), ("b", "yes please", ())])
    logits = trained.network.logits(Examples([dialog], ACTS, Tokenizer(trained.tokenizer)))
    served = [label.confidence for label in Tagger.load(folder).label(dialog.utterances())]
    assert logits.softmax(dim=1).amax(dim=1).tolist() == pytest.approx(served, abs=0.01)


def test_a_bundle_of_the_first_release_gains_acts_in_its_own_folder(tmp_path, turntag, brief):
    mine = shutil.copytree(ROOT / "tests/samples/bundle-1", tmp_path / "mine")
    acts = Tagger.load(mine).model.acts
    for act in ("first", "second"):
        data = write(tmp_path / "new.csv", [("кот", act)], LISTED)
        printed = turntag("train", data, "--from", mine, "--out", mine)
        assert "what mine said counts as right" in printed
    assert Tagger.load(mine).model.acts == [*acts, "first", "second"]


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ([("hi", "greeting")], ["--from", "chat", "--d1", "2"], "fixed shape"),
        ([("hi", "greeting")], ["--from", "nowhere"], "neither a folder nor a shipped model"),
        ([("hi", "greeting")], ["--from", "none"], "too few"),
        ([("hi", "n/a")], ["--from", "chat", "--ignore-act", "n/a"], "nothing to learn"),
    ],
)
def test_what_cannot_be_taught_names_the_cause(tmp_path, turntag, rows, options, cause):
    data = write(tmp_path / "data.csv", rows, LISTED)
    assert cause in turntag("train", data, *options, "--out", tmp_path / "mine")
    assert not (tmp_path / "mine").exists()
