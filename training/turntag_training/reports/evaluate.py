"""Scores a bundle through the serving code. Nothing here needs torch."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from turntag.errors import InvalidInputError
from turntag.tagger import Tagger
from turntag_training.data.augment import without_punctuation
from turntag_training.data.corpora.corpus import Acts, Dialog

YES = "affirm"
FEW_ROWS = 100
"""On fewer rows than this, a score's 95% interval can be over 20 points wide."""

_Z_95 = 1.96
_CALIBRATION_BINS = 15


class Answer(NamedTuple):
    """What a model said of one labelled utterance."""

    dialog: Dialog
    position: int
    act: str
    confidence: float

    @property
    def allowed(self) -> Acts:
        return self.dialog.acts[self.position]

    @property
    def truth(self) -> str:
        """Where several acts are right, the model's answer if that is one of them."""
        return self.act if self.act in self.allowed else self.allowed[0]


class ClassScore(NamedTuple):
    act: str
    utterances: int
    precision: float
    recall: float
    f1: float


class Share(NamedTuple):
    part: int
    whole: int

    def __str__(self) -> str:
        return f"{self.part / max(self.whole, 1):.1%} ({self.part:,} of {self.whole:,})"


@dataclass(frozen=True)
class Scores:
    """A model's answers beside the right ones. Every measure is a share, from 0 to 1."""

    model_acts: list[str]
    answers: list[Answer]

    @classmethod
    def of(cls, tagger: Tagger, dialogs: Sequence[Dialog]) -> Self:
        return cls(tagger.model.acts, list(_answers(tagger, dialogs)))

    @cached_property
    def acts(self) -> list[str]:
        """The model's, and then those that only the data has."""
        return list(dict.fromkeys([*self.model_acts, *(answer.truth for answer in self.answers)]))

    @cached_property
    def right(self) -> NDArray[np.bool_]:
        return np.array([answer.act in answer.allowed for answer in self.answers])

    @cached_property
    def confidence(self) -> NDArray[np.float64]:
        return np.array([answer.confidence for answer in self.answers])

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the accuracy, with utterances taken as independent."""
        n, p, z = len(self.answers), self.accuracy, _Z_95
        centre, spread = p + z**2 / (2 * n), z * (p * (1 - p) / n + z**2 / (4 * n**2)) ** 0.5
        return (centre - spread) / (1 + z**2 / n), (centre + spread) / (1 + z**2 / n)

    @property
    def confusion(self) -> NDArray[np.intp]:
        """Counts by true act, then by predicted act."""
        numbers = {act: number for number, act in enumerate(self.acts)}
        counts = np.zeros((len(numbers), len(numbers)), np.intp)
        for answer in self.answers:
            counts[numbers[answer.truth], numbers[answer.act]] += 1
        return counts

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
    def found(self) -> dict[Acts, Share]:
        """The right answers for each act, or each set of allowed acts, the commonest first."""
        totals = Counter(answer.allowed for answer in self.answers)
        hits = Counter(answer.allowed for answer in self.answers if answer.act in answer.allowed)
        return {acts: Share(hits[acts], total) for acts, total in totals.most_common()}

    @property
    def macro_recall(self) -> float:
        return fmean(hits / total for hits, total in self.found.values())

    @property
    def calibration_error(self) -> float:
        """The mean gap between confidence and accuracy, over 15 equal ranges of confidence."""
        bins = np.ceil(self.confidence * _CALIBRATION_BINS).astype(int)
        gaps = np.bincount(bins, weights=self.confidence - self.right)
        return float(np.abs(gaps).sum() / len(bins))

    @property
    def mistakes(self) -> list[Answer]:
        """The most confident first."""
        wrong = [answer for answer in self.answers if answer.act not in answer.allowed]
        return sorted(wrong, key=lambda answer: -answer.confidence)

    def above(self, threshold: float) -> tuple[float, float | None]:
        """The share of answers at least this confident, and their accuracy."""
        kept = self.confidence >= threshold
        return float(kept.mean()), float(self.right[kept].mean()) if kept.any() else None

    def false_yeses(self, threshold: float = 0) -> Share:
        """Of the utterances that cannot be a yes, those that got one with this confidence."""
        others = [answer for answer in self.answers if YES not in answer.allowed]
        return Share(sum(a.act == YES and a.confidence >= threshold for a in others), len(others))

    def missed_yeses(self, threshold: float = 0) -> Share:
        """Of the utterances that can only be a yes, those that got none with this confidence."""
        yeses = [answer for answer in self.answers if answer.allowed == (YES,)]
        return Share(sum(a.act != YES or a.confidence < threshold for a in yeses), len(yeses))

    def summary(self) -> dict[str, float]:
        measures = {
            "utterances": len(self.answers),
            "accuracy": self.accuracy,
            "macro_f1": fmean([score.f1 for score in self.classes]),
            "macro_recall": self.macro_recall,
            "calibration_error": self.calibration_error,
        }
        return {name: round(value, 4) for name, value in measures.items()}

    def check_overlap(self, model_name: str) -> None:
        """Refuse data on which a score would mean nothing."""
        true_acts = {answer.truth for answer in self.answers}
        if not true_acts:
            raise InvalidInputError("There are no labelled utterances to score.")
        if true_acts.isdisjoint(self.model_acts):
            raise InvalidInputError(
                f"None of the data's acts (such as {min(true_acts)!r}) is a label of the model "
                f"{model_name} (such as {self.model_acts[0]!r})."
            )


def too_few(rows: float) -> str:
    """What to say after a score on this many rows."""
    return " (too few rows to mean much)" if rows < FEW_ROWS else ""


def unpunctuated(dialogs: Sequence[Dialog]) -> list[Dialog]:
    return [replace(d, texts=[without_punctuation(text) for text in d.texts]) for d in dialogs]


def _answers(tagger: Tagger, dialogs: Sequence[Dialog]) -> Iterator[Answer]:
    labelled = tagger.label_many(dialog.utterances() for dialog in dialogs)
    for dialog, labels in zip(dialogs, labelled, strict=True):
        for position, label in enumerate(labels):
            if dialog.acts[position] and label.act is not None and label.confidence is not None:
                yield Answer(dialog, position, label.act, label.confidence)
