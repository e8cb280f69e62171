import numpy as np
import pytest

from turntag_training.reports.evaluate import Scores

SCORES = Scores(
    ["a", "b", "unused"],
    truth=np.array([0, 0, 0, 1]),
    predicted=np.array([0, 0, 1, 1]),
    confidence=np.array([0.9, 0.9, 0.5, 0.5]),
)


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
