import pytest

from turntag_training.data.corpora.corpus import Dialog
from turntag_training.reports.evaluate import Answer, Scores


def scores(*answers):
    """Each answer is the right acts, the model's act and its confidence."""
    dialog = Dialog.of(("a", "text", tuple(right.split())) for right, _, _ in answers)
    given = [Answer(dialog, at, act, confidence) for at, (_, act, confidence) in enumerate(answers)]
    return Scores(["a", "b", "affirm"], given)


SCORES = scores(("a", "a", 0.9), ("a", "a", 0.9), ("a", "b", 0.5), ("b", "b", 0.5))


def test_measures_match_a_worked_example():
    assert SCORES.summary() == pytest.approx(
        {
            "utterances": 4,
            "accuracy": 3 / 4,
            "macro_f1": (4 / 5 + 2 / 3) / 2,
            "macro_recall": (2 / 3 + 1) / 2,
            "calibration_error": (2 * 0.1 + 0) / 4,
        },
        abs=1e-4,
    )
    assert SCORES.confusion[:2, :2].tolist() == [[2, 1], [0, 1]]


def test_coverage_falls_as_the_threshold_rises():
    assert [SCORES.above(t) for t in (0.5, 0.8, 0.95)] == [(1, 0.75), (0.5, 1), (0, None)]


def test_a_row_that_may_be_a_yes_is_neither_a_false_nor_a_missed_one():
    yeses = scores(
        ("a", "affirm", 0.6),
        ("a", "b", 0.9),
        ("a affirm", "affirm", 0.9),
        ("a affirm", "b", 0.9),
        ("affirm", "affirm", 0.7),
    )
    assert (yeses.false_yeses(), yeses.missed_yeses()) == ((1, 2), (0, 1))
    assert (yeses.false_yeses(0.8), yeses.missed_yeses(0.8)) == ((0, 2), (1, 1))
    assert yeses.macro_recall == pytest.approx((0 + 1 / 2 + 1) / 3)
