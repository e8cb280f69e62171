"""What labelling returns."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(slots=True)
class Alternative:
    """An act that was less likely than the chosen one."""

    act: str
    probability: float


@dataclass(slots=True)
class Segment:
    """One sentence of a text that was split. The offsets count code points."""

    start: int
    end: int
    text: str
    index: int
    act: str
    confidence: float


@dataclass(slots=True)
class Label:
    """What an utterance does. For a text that was split, this describes the last sentence.

    An utterance that was skipped has a `reason`, and no index, act or confidence.
    """

    index: int | None
    act: str | None
    confidence: float | None
    context: int = 0
    """How many earlier utterances the model saw."""
    alternatives: Sequence[Alternative] = ()
    segments: Sequence[Segment] = ()
    reason: str | None = None
