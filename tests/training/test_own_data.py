"""`turntag train` and `turntag evaluate` on users' files."""

import csv
import re

import pytest

from turntag import Tagger
from turntag.engine.bundle import Bundle
from turntag_training.data.corpora import own
from turntag_training.data.corpora.chat.files import conversations
from turntag_training.data.corpora.corpus import Dialog

MINE = {"open_question": "Asks?", "yes_no_question": "Asks?", "request": "to do", "thanks": "007"}


def write(path, rows, header=("conversation_id", "speaker", "text", "act")):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def relabelled(pattern):
    return [
        (number, speaker, text, MINE.get(act, "NA"))
        for number, dialog in enumerate(conversations(pattern))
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
        (("text", "act"), [("hi", "a")] * 30, "use --from chat"),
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
    assert "3 (too few rows to mean much)" in report
    assert "66.7% (95% interval 20.8% to 93.9%)" in report
    assert re.search(r"question +2 +66.7% +100.0% +80.0%", report)
    assert re.search(r"\\x1b\[2J .*not a label of this model", report)
    assert "None of the data's acts" in turntag("evaluate", "chat", data)


def test_a_file_in_other_scripts_needs_no_option(tmp_path, turntag):
    def rows(pattern):
        kinds = {"thanks": "polite", "apology": "polite", "open_question": "asks"}
        return [
            (text, kinds[act])
            for language in ("hi", "ja", "ar")
            for dialog in conversations(pattern.format(language))
            for text, (act,) in zip(dialog.texts, dialog.acts, strict=True)
            if act in kinds
        ]

    data = write(tmp_path / "mine.csv", rows("train/{}-1.txt")[::3], ("text", "act"))
    turntag("train", data, "--out", tmp_path / "mine")
    unseen = write(tmp_path / "unseen.csv", rows("heldout/{}-validation.txt"), ("text", "act"))
    report = turntag("evaluate", tmp_path / "mine", unseen)
    assert float(re.search(r"Accuracy +([\d.]+)%", report)[1]) > 85


def test_a_starting_point_that_gives_no_layer_is_refused(tmp_path, turntag):
    data = write(tmp_path / "mine.csv", relabelled("train/support-1.txt"))
    printed = turntag("train", data, "--vectors", "swda", "--out", tmp_path / "mine")
    assert "No layer of swda fits" in printed
    assert not (tmp_path / "mine").exists()


TALK = [
    (7, "bot", "Shall I book it?", "n/a"),
    (7, "user", "yes please", "deny"),
    (7, "user", "=thank you so much", "Thanks"),
    (8, "user", "Where is my parcel?", "closing"),
]


@pytest.mark.parametrize("ending", [".csv", ".jsonl", ".xlsx"])
def test_a_model_is_never_scored_on_its_own_answers(tmp_path, turntag, ending):
    labelled, once, twice = (
        write(tmp_path / "a.csv", TALK),
        *(tmp_path / (n + ending) for n in "bc"),
    )
    turntag("label", labelled, "-o", once)
    turntag("label", once, "-o", twice)
    for data in (labelled, once, twice):
        assert re.search(
            r"Accuracy +33.3%", turntag("evaluate", "chat", data, "--ignore-act", "N/A")
        )


def test_answers_count_as_the_truth_only_when_their_column_is_named(tmp_path, turntag):
    plain = write(tmp_path / "plain.csv", [row[:3] for row in TALK], ("id", "speaker", "text"))
    answers = tmp_path / "answers.csv"
    turntag("label", plain, "-o", answers)
    assert "a model's own answers" in turntag("evaluate", "chat", answers)
    assert "a model's own answers" in turntag("train", answers, "--out", tmp_path / "model")
    assert "100.0%" in turntag("evaluate", "chat", answers, "--act-column", "act")


def test_mistakes_are_listed_with_the_most_confident_first(tmp_path, turntag):
    data, out = write(tmp_path / "a.csv", TALK), tmp_path / "mistakes.csv"
    report = turntag("evaluate", "chat", data, "--ignore-act", "n/a", "--mistakes", out)
    assert re.search(r"False yeses +33.3% \(1 of 3\)", report)
    rows = list(csv.DictReader(out.read_text(encoding="utf-8-sig").splitlines()))
    assert {(r["conversation_id"], r["before"], r["act"], r["guess"]) for r in rows} == {
        ("7", "Shall I book it?", "deny", "affirm"),
        ("8", "", "closing", "open_question"),
    }
    assert float(rows[0]["guess_confidence"]) >= float(rows[1]["guess_confidence"])
    assert "one of the inputs" in turntag("evaluate", "chat", data, "--mistakes", data)
