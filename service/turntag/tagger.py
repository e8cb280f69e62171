"""Labels conversations in this process, with no server."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice
from numbers import Integral
from pathlib import Path
from typing import Self

from turntag.engine.bundle import DEFAULT_MODEL, Bundle
from turntag.engine.runtime import Device, Model
from turntag.engine.text import sentence_spans, text_problem
from turntag.errors import InvalidInputError
from turntag.results import Alternative, Label, Segment
from turntag.utterances import Speaker, Utterance, as_speaker, read_conversation

_UTTERANCES_PER_BATCH = 2048

_Columns = tuple[list[int], list[str], list[float], list[int], list[Sequence[Alternative]]]
"""Many labels, field by field, in the order of `Label`."""


class Tagger:
    """A model, and the ways to label with it."""

    def __init__(self, model: Model) -> None:
        if not isinstance(model, Model):
            raise InvalidInputError("Make a tagger with Tagger.load(NAME_OR_FOLDER).")
        self.model = model

    @classmethod
    def load(
        cls, model: str | Path = DEFAULT_MODEL, *, device: Device = "cpu", threads: int = 1
    ) -> Self:
        """Load a shipped model by its name, or a bundle from its folder."""
        return cls(Model(Bundle.open(model), device, threads))

    def conversation(self) -> "Conversation":
        """Start a conversation, to label one utterance at a time."""
        return Conversation(self)

    def label(
        self, utterances: Iterable[Utterance], *, split: bool = False, top_k: int = 1
    ) -> list[Label]:
        """One label for each utterance of a conversation, from it and those before it."""
        return next(self.label_many([utterances], split=split, top_k=top_k))

    def label_many(
        self, conversations: Iterable[Iterable[Utterance]], *, split: bool = False, top_k: int = 1
    ) -> Iterator[list[Label]]:
        """Like `label` for each conversation: lazy, and batched across conversations."""
        for sizes, texts, speakers in _batches(conversations):
            owners: list[Conversation] = []
            for size in sizes:
                owners += [self.conversation()] * size
            labels = iter(self.advance(owners, texts, speakers, split=split, top_k=top_k))
            for size in sizes:
                yield list(islice(labels, size))

    def advance(
        self,
        conversations: Sequence["Conversation"],
        texts: Sequence[str],
        speakers: Sequence[Speaker],
        *,
        split: bool = False,
        top_k: int = 1,
    ) -> list[Label]:
        """Add each text to the conversation beside it, in order. Conversations may interleave.

        A blank or over-long text is no part of the history, and its label has only a `reason`.
        """
        if not isinstance(top_k, int | Integral) or top_k < 1:
            raise InvalidInputError(f"top_k must be a whole number of at least 1, not {top_k!r}.")
        problems = list(map(text_problem, texts))
        if any(problems):
            kept = [at for at, problem in enumerate(problems) if not problem]
            rest = _select(kept, conversations, texts, speakers)
            labels = iter(self.advance(*rest, split=split, top_k=top_k))
            return [
                Label(None, None, None, reason=why) if why else next(labels) for why in problems
            ]
        if not split:
            return list(map(Label, *self._append(conversations, texts, speakers, top_k)))

        spans = list(map(sentence_spans, texts))
        sources = [at for at, cuts in enumerate(spans) for _ in cuts]
        owners, _, voices = _select(sources, conversations, texts, speakers)
        sentences = [texts[at][start:end] for at, cuts in enumerate(spans) for start, end in cuts]
        indices, acts, confidences, contexts, alternatives = self._append(
            owners, sentences, voices, top_k
        )
        last_rows = [end - 1 for end in accumulate(map(len, spans))]
        return [
            Label(
                indices[last],
                acts[last],
                confidences[last],
                contexts[last],
                alternatives[last],
                make_segments(text, cuts, indices[last], acts, confidences, last),
            )
            for text, cuts, last in zip(texts, spans, last_rows, strict=True)
        ]

    def _append(
        self,
        conversations: Sequence["Conversation"],
        texts: Sequence[str],
        speakers: Sequence[Speaker],
        top_k: int,
    ) -> _Columns:
        model = self.model
        turn_size, longest = model.turn_size, model.history_length
        indices: list[int] = []
        acts: list[str] = []
        confidences: list[float] = []
        alternatives: list[Sequence[Alternative]] = []
        for start in range(0, len(texts), _UTTERANCES_PER_BATCH):
            part = slice(start, start + _UTTERANCES_PER_BATCH)
            turns, windows = model.encode(texts[part], speakers[part]), []
            for conversation, turn in zip(conversations[part], turns, strict=True):
                window = conversation.history + turn
                windows.append(window)
                indices.append(conversation.next_index)
                conversation.history = window[turn_size:]
                conversation.next_index += 1
            acts[part], confidences[part], alternatives[part] = model.rank(
                model.classify(windows), top_k
            )
        contexts = [index if index < longest else longest for index in indices]
        return indices, acts, confidences, contexts, alternatives


class Conversation:
    """One conversation's state: how long it is, and its last few turns."""

    __slots__ = ("_tagger", "history", "next_index")

    def __init__(self, tagger: Tagger) -> None:
        self._tagger = tagger
        self.history = tagger.model.empty_history
        self.next_index = 0

    def add(
        self,
        text: str,
        speaker: Speaker = None,
        *,
        commit: bool = True,
        split: bool = False,
        top_k: int = 3,
    ) -> Label:
        """Label the next utterance. With `commit=False` the conversation stays as it was."""
        if not isinstance(text, str):
            raise InvalidInputError(f"The text must be a string, not {type(text).__name__}.")
        before = self.history, self.next_index
        [label] = self._tagger.advance(
            [self], [text], [as_speaker(speaker)], split=split, top_k=top_k
        )
        if label.reason:
            raise InvalidInputError(label.reason)
        if not commit:
            self.history, self.next_index = before
        return label


def make_segments(
    text: str,
    spans: Sequence[tuple[int, int]],
    index: int,
    acts: Sequence[str],
    confidences: Sequence[float],
    row: int,
) -> list[Segment]:
    """The sentences of a text. The last has this index, and this row of acts and confidences."""
    return [
        Segment(
            start, end, text[start:end], index + back, acts[row + back], confidences[row + back]
        )
        for back, (start, end) in enumerate(spans, 1 - len(spans))
    ]


def _select(
    positions: list[int],
    conversations: Sequence[Conversation],
    texts: Sequence[str],
    speakers: Sequence[Speaker],
) -> tuple[list[Conversation], list[str], list[Speaker]]:
    return (
        [conversations[at] for at in positions],
        [texts[at] for at in positions],
        [speakers[at] for at in positions],
    )


def _batches(
    conversations: Iterable[Iterable[Utterance]],
) -> Iterator[tuple[list[int], list[str], list[Speaker]]]:
    """Gather whole conversations into batches: their sizes, then all texts and speakers."""
    sizes: list[int] = []
    texts: list[str] = []
    speakers: list[Speaker] = []
    for conversation in conversations:
        said, voices = read_conversation(conversation)
        sizes.append(len(said))
        texts += said
        speakers += voices
        if max(len(texts), len(sizes)) >= _UTTERANCES_PER_BATCH:
            yield sizes, texts, speakers
            sizes, texts, speakers = [], [], []
    if sizes:
        yield sizes, texts, speakers
