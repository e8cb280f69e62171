"""Scores a bundle through the serving code. Nothing here needs torch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from turntag.errors import InvalidInputError
from turntag.tagger import Tagger
from turntag_training.data.augment import without_punctuation
from turntag_training.data.corpora.corpus import Dialog

_Z_95 = 1.96
_CALIBRATION_BINS = 15


class ClassScore(NamedTuple):
    act: str
    utterances: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Scores:
    """A model's answers beside the right ones. Every measure is a share, from 0 to 1."""

    acts: list[str]
    truth: NDArray[np.intp]
    predicted: NDArray[np.intp]
    confidence: NDArray[np.float64]

    @classmethod
    def of(cls, tagger: Tagger, dialogs: Sequence[Dialog]) -> Self:
        """Where several acts are right, the truth is the model's answer if that is one of them."""
        pairs, confidence = [], []
        answers = tagger.label_many(dialog.utterances() for dialog in dialogs)
        for dialog, labels in zip(dialogs, answers, strict=True):
            for right, label in zip(dialog.acts, labels, strict=True):
                if right and label.act is not None:
                    pairs.append((label.act if label.act in right else right[0], label.act))
                    confidence.append(label.confidence)
        _check_overlap({truth for truth, _ in pairs}, tagger)
        acts = list(dict.fromkeys([*tagger.model.acts, *(truth for truth, _ in pairs)]))
        numbers = {act: number for number, act in enumerate(acts)}
        truth, predicted = np.array([[numbers[act] for act in pair] for pair in pairs]).T
        return cls(acts, truth, predicted, np.array(confidence))

    @property
    def right(self) -> NDArray[np.bool_]:
        return np.equal(self.truth, self.predicted)

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the accuracy, with utterances taken as independent."""
        n, p, z = len(self.truth), self.accuracy, _Z_95
        centre, spread = p + z**2 / (2 * n), z * (p * (1 - p) / n + z**2 / (4 * n**2)) ** 0.5
        return (centre - spread) / (1 + z**2 / n), (centre + spread) / (1 + z**2 / n)

    @property
    def confusion(self) -> NDArray[np.intp]:
        """Counts by true act, then by predicted act."""
        k = len(self.acts)
        return np.bincount(self.truth * k + self.predicted, minlength=k * k).reshape(k, k)

    @property
    def classes(self) -> list[ClassScore]:
        """The acts that occur in the data, the commonest first."""
        counts = self.confusion
        rows = zip(
            self.acts, counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0), strict=True
        )
        scores = [
            ClassScore(act, int(true), hits / max(said, 1), hits / true, 2 * hits / (true + said))
            for act, hits, true, said in rows
            if true
        ]
        return sorted(scores, key=lambda score: -score.utterances)

    @property
    def calibration_error(self) -> float:
        """The mean gap between confidence and accuracy, over 15 equal ranges of confidence."""
        bins = np.ceil(self.confidence * _CALIBRATION_BINS).astype(int)
        gaps = np.bincount(bins, weights=self.confidence - self.right)
        return float(np.abs(gaps).sum() / len(bins))

    def above(self, threshold: float) -> tuple[float, float | None]:
        """The share of answers at least this confident, and their accuracy."""
        kept = self.confidence >= threshold
        return float(kept.mean()), float(self.right[kept].mean()) if kept.any() else None

    def summary(self) -> dict[str, float]:
        measures = {
            "utterances": len(self.truth),
            "accuracy": self.accuracy,
            "macro_f1": fmean([score.f1 for score in self.classes]),
            "macro_recall": fmean([score.recall for score in self.classes]),
            "calibration_error": self.calibration_error,
        }
        return {name: round(value, 4) for name, value in measures.items()}


def unpunctuated(dialogs: Sequence[Dialog]) -> list[Dialog]:
    return [replace(d, texts=[without_punctuation(text) for text in d.texts]) for d in dialogs]


def _check_overlap(true_acts: set[str], tagger: Tagger) -> None:
    if not true_acts:
        raise InvalidInputError("There are no labelled utterances to score.")
    if true_acts.isdisjoint(tagger.model.acts):
        raise InvalidInputError(
            f"None of the data's acts (such as {min(true_acts)!r}) is a label of the model "
            f"{tagger.model.name} (such as {tagger.model.acts[0]!r})."
        )
