"""`turntag train` and `turntag evaluate` on users' files."""

import csv
import re

import pytest

from turntag import Tagger
from turntag.engine.bundle import Bundle
from turntag_training.data.corpora import chat, own
from turntag_training.data.corpora.corpus import Dialog

MINE = {"open_question": "Asks?", "yes_no_question": "Asks?", "request": "to do", "thanks": "007"}


def write(path, rows, header=("conversation_id", "speaker", "text", "act")):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def relabelled(pattern):
    return [
        (number, speaker, text, MINE.get(act, "NA"))
        for number, dialog in enumerate(chat.written(pattern))
        for speaker, text, (act,) in zip(dialog.speakers, dialog.texts, dialog.acts, strict=True)
    ]


def test_a_few_hundred_rows_and_no_options_make_a_good_model(tmp_path, turntag):
    data = write(tmp_path / "mine.csv", relabelled("train/support-1.txt"))
    assert "turntag serve --model" in turntag("train", data, "--out", tmp_path / "mine")
    labels = Bundle.open(tmp_path / "mine").manifest.labels
    assert [(label.name, label.tags) for label in labels] == [
        (act, [act]) for act in ("007", "Asks?", "NA", "to do")
    ]
    assert "starts from chat, whose data has CC BY-SA" in (tmp_path / "mine/README.md").read_text()
    unseen = write(tmp_path / "unseen.csv", relabelled("heldout/support-validation.txt"))
    report = turntag("evaluate", tmp_path / "mine", unseen, "--confusion", tmp_path / "matrix.png")
    assert float(re.search(r"Macro-F1 +([\d.]+)%", report)[1]) > 80
    assert (tmp_path / "matrix.png").read_bytes().startswith(b"\x89PNG")


def test_examples_listed_act_by_act_make_a_sentence_classifier(tmp_path, turntag):
    rows = [(f"thanks for item {n}", "polite") for n in range(15)]
    rows += [(f"where is item {n}", "asks") for n in range(15)] + [("blue", "aks")]
    data = write(tmp_path / "listed.csv", rows, header=("text", "act"))
    printed = turntag("train", data, "--out", tmp_path / "listed")
    assert "only one example of 'aks'" in printed
    tagger = Tagger.load(tmp_path / "listed")
    assert (tagger.model.manifest.d1, tagger.model.manifest.d2) == (0, 0)
    assert [label.act for label in tagger.label(["where is mine", "thanks"])] == ["asks", "polite"]


@pytest.mark.parametrize(
    ("header", "rows", "cause"),
    [
        (("text", "act"), [("hi", "a"), ("bye", "b")], "2 labelled utterances, which is too few"),
        (("text", "act"), [("hi", "a")] * 30, "needs two or more"),
        (("text", "act"), [("hi", n) for n in range(30)], "30 different acts"),
        (("text", "colour"), [("hi", "a")] * 30, "--act-column"),
    ],
)
def test_data_that_cannot_be_learnt_from_names_the_cause(tmp_path, turntag, header, rows, cause):
    data = write(tmp_path / "data.csv", rows, header)
    assert cause in turntag("train", data, "--out", tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_the_split_keeps_conversations_whole_and_every_act_in_training():
    dialogs = [Dialog.of([("a", f"{n}", ("x",)), ("b", f"{n}", (f"{n % 38}",))]) for n in range(60)]
    corpus = own.split(dialogs, "mine")
    assert corpus.validation
    assert sorted(corpus.train + corpus.validation, key=dialogs.index) == dialogs
    assert set(own.act_counts(corpus.train)) == {label.name for label in corpus.labels}


def test_evaluate_reads_a_models_tags_and_marks_unknown_acts(tmp_path, turntag):
    rows = [(1, "a", "What is the time?", "Q"), (2, "a", "Where is it?", "question")]
    data = write(tmp_path / "tags.csv", [*rows, (3, "a", "What is that?", "\x1b[2J")])
    report = turntag("evaluate", "mrda", data)
    assert "66.7% (95% interval 20.8% to 93.9%)" in report
    assert re.search(r"question +2 +66.7% +100.0% +80.0%", report)
    assert re.search(r"\\x1b\[2J .*not a label of this model", report)
    assert "None of the data's acts" in turntag("evaluate", "chat", data)
