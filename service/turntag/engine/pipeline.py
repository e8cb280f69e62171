"""The one way from messages to labels, for every interface.

    turns = complete(prepare(model, texts, speakers, split))
    histories = ...  # Add each message's turns to its conversation, and note what stood before.
    labels = complete(finish(model, turns, histories, top_k))

Only the middle line differs: `Tagger` holds histories in this process, and a server in its store.
Everything here comes in columns, with one item for each message.
"""

import logging
from collections.abc import Generator, Iterator, Sequence
from dataclasses import fields
from itertools import count, islice
from operator import add, attrgetter
from typing import Any, TypeVar

from msgspec import Struct

from turntag.engine.runtime import Model
from turntag.engine.sentences import Span, find_sentences
from turntag.engine.text import text_problem
from turntag.results import Alternative, Label, Segment
from turntag.utterances import Speaker

T = TypeVar("T")

Steps = Generator[int, None, T]
"""Work that a server can pause, since one message may have thousands of sentences.

Before each step it yields the number of characters that the encoder is about to read.
"""

_SMALLEST_STEP = 24  # In sentences.
_COLUMNS_OF_A_LABEL = attrgetter(*[field.name for field in fields(Label)])

logger = logging.getLogger(__name__)


class Turns(Struct, gc=False):
    """Messages that have been encoded."""

    texts: Sequence[str]
    encoded: list[bytes]
    """Each message's turns, end to end: one, one for each sentence, or none if it is skipped."""
    spans: dict[int, list[Span]]
    """The sentences of each message that was split, by its position."""
    reasons: dict[int, str]
    """Why a message is skipped, by its position."""

    def skip(self, position: int, reason: str) -> None:
        self.encoded[position] = b""
        self.spans.pop(position, None)
        self.reasons[position] = reason


class Histories(Struct, gc=False):
    """Where each message stands in its conversation."""

    indices: list[int]
    """The index of its first turn."""
    earlier: list[bytes]
    """The turns before that, as `Model.history` gives them."""


class Labels(Struct, kw_only=True, gc=False):
    """A column for each field of `Label`."""

    index: list[Any]
    act: list[Any]
    confidence: list[Any]
    context: list[int]
    alternatives: list[Sequence[Alternative]]
    segments: list[Sequence[Segment]]
    reason: list[str | None]

    def rows(self) -> list[Label]:
        return list(map(Label, *_COLUMNS_OF_A_LABEL(self)))


def complete(steps: Steps[T]) -> T:
    """Take all the steps without a pause, and return their result."""
    try:
        while True:
            next(steps)
    except StopIteration as end:
        result: T = end.value
        return result


def prepare(
    model: Model, texts: Sequence[str], speakers: Sequence[Speaker], split: Sequence[bool]
) -> Steps[Turns]:
    """Check, split and encode messages. One that cannot be labelled is skipped, alone."""
    try:
        return (yield from _prepare_together(model, texts, speakers, split))
    except (KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # A panic in a Rust library is no `Exception`.
        model.encode(["ok"], [None])  # If this fails too, no message is to blame.
        if len(texts) == 1:
            logger.exception("A text could not be encoded.")
            reason = f"The model cannot read this text ({type(error).__name__})."
            return Turns(texts, encoded=[b""], spans={}, reasons={0: reason})
    turns = Turns(texts, encoded=[], spans={}, reasons={})
    for at, text in enumerate(texts):
        alone = yield from prepare(model, [text], [speakers[at]], [split[at]])
        turns.encoded += alone.encoded
        if alone.spans:
            turns.spans[at] = alone.spans[0]
        if alone.reasons:
            turns.skip(at, alone.reasons[0])
    return turns


def _prepare_together(
    model: Model, texts: Sequence[str], speakers: Sequence[Speaker], split: Sequence[bool]
) -> Steps[Turns]:
    problems = list(map(text_problem, texts))
    if not (any(split) or any(problems)):
        yield sum(map(len, texts))
        return Turns(texts, model.encode(texts, speakers), spans={}, reasons={})

    reasons = {at: problem for at, problem in enumerate(problems) if problem}
    spans: dict[int, list[Span]] = {}

    def sentences() -> Iterator[tuple[int, str]]:
        for at, text in enumerate(texts):
            if at in reasons:
                continue
            if not split[at]:
                yield at, text
                continue
            found = spans[at] = []
            for start, end in find_sentences(text):
                found.append((start, end))
                yield at, text[start:end]

    encoded: list[list[bytes]] = [[] for _ in texts]
    for step in _in_steps(sentences(), len(texts)):
        positions, said = zip(*step, strict=True)
        yield sum(map(len, said))
        turns = model.encode(said, [speakers[at] for at in positions])
        for at, turn in zip(positions, turns, strict=True):
            encoded[at].append(turn)
    return Turns(texts, list(map(b"".join, encoded)), spans, reasons)


def finish(model: Model, turns: Turns, histories: Histories, top_k: int) -> Steps[Labels]:
    """Label each message from its turns and its history."""
    size = len(turns.encoded)
    if size and not (turns.spans or turns.reasons):
        yield 0
        windows = list(map(add, histories.earlier, turns.encoded))
        return _label_windows(model, windows, histories.indices, top_k)

    labels = Labels(
        index=[None] * size,
        act=[None] * size,
        confidence=[None] * size,
        context=[0] * size,
        alternatives=[()] * size,
        segments=[()] * size,
        reason=list(map(turns.reasons.get, range(size))),
    )
    segments: dict[int, list[Segment]] = {at: [] for at in turns.spans}
    for step in _in_steps(_windows(model, turns, histories), size):
        yield 0
        positions, indices, windows = map(list[Any], zip(*step, strict=True))
        found = _label_windows(model, windows, indices, top_k)
        for at, index, act, confidence in zip(
            positions, indices, found.act, found.confidence, strict=True
        ):
            if at in segments:
                start, end = turns.spans[at][index - histories.indices[at]]
                text = turns.texts[at][start:end]
                segments[at].append(Segment(start, end, text, index, act, confidence))
        for at, last in dict(zip(positions, count(), strict=False)).items():
            labels.index[at] = found.index[last]
            labels.act[at] = found.act[last]
            labels.confidence[at] = found.confidence[last]
            labels.context[at] = found.context[last]
            labels.alternatives[at] = found.alternatives[last]
            labels.segments[at] = segments.get(at, ())
    return labels


def _windows(model: Model, turns: Turns, histories: Histories) -> Iterator[tuple[int, int, bytes]]:
    """For each turn: its message's position, its index and its window."""
    turn_size = model.turn_size
    for at, own in enumerate(turns.encoded):
        line, width = histories.earlier[at] + own, len(histories.earlier[at]) + turn_size
        for index, start in enumerate(range(0, len(own), turn_size), histories.indices[at]):
            yield at, index, line[start : start + width]


def _label_windows(model: Model, windows: list[bytes], indices: list[int], top_k: int) -> Labels:
    acts, confidences, alternatives = model.rank(model.classify(windows), top_k)
    return Labels(
        index=indices,
        act=acts,
        confidence=confidences,
        context=model.count_context(windows),
        alternatives=alternatives,
        segments=[()] * len(windows),
        reason=[None] * len(windows),
    )


def _in_steps(sentences: Iterator[T], messages: int) -> Iterator[list[T]]:
    """Steps grow with the batch, so that ordinary messages of a few sentences need only one."""
    while step := list(islice(sentences, max(_SMALLEST_STEP, 3 * messages))):
        yield step
