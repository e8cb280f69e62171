"""Labels conversations in this process, with no server."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from numbers import Integral
from pathlib import Path
from typing import Self, TypeVar

from turntag import snapshots
from turntag.engine.bundle import DEFAULT_MODEL, Bundle
from turntag.engine.pipeline import Histories, Labels, Steps, complete, finish, prepare
from turntag.engine.runtime import Device, Model
from turntag.errors import InvalidInputError
from turntag.results import Label
from turntag.utterances import Said, Speaker, Utterance, as_speaker, read_conversation, refuse_table

Table = TypeVar("Table")

UTTERANCES_PER_BATCH = 2048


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

    def conversation(self, state: bytes | None = None) -> "Conversation":
        """Start a conversation, or go on from its `state()`, to label one utterance at a time."""
        conversation = Conversation(self)
        if state is not None:
            conversation.next_index, conversation.history = snapshots.unpack(self.model, state)
        return conversation

    def label(
        self, utterances: Iterable[Utterance], *, split: bool = False, top_k: int = 1
    ) -> list[Label]:
        """One label for each utterance of a conversation, from it and those before it."""
        return next(self.label_many([utterances], split=split, top_k=top_k))

    def label_many(
        self, conversations: Iterable[Iterable[Utterance]], *, split: bool = False, top_k: int = 1
    ) -> Iterator[list[Label]]:
        """Like `label` for each conversation: lazy, and batched across conversations."""
        refuse_table(conversations)
        return self._label_many(conversations, split=split, top_k=top_k)

    def label_table(
        self,
        table: Table,
        *,
        text_column: str | None = None,
        speaker_column: str | None = None,
        conversation_column: str | None = None,
        split: bool = False,
        top_k: int = 1,
    ) -> Table:
        """A copy of a pandas, Polars or Arrow table with the labels added, as for a file."""
        from turntag.transcripts import Columns, in_memory  # They build on this module.

        columns = Columns(text_column, speaker_column, conversation_column)
        labelled: Table = in_memory.label_table(self, table, columns, split=split, top_k=top_k)
        return labelled

    def _label_many(
        self, conversations: Iterable[Iterable[Utterance]], *, split: bool, top_k: int
    ) -> Iterator[list[Label]]:
        for sizes, said in _batches(conversations):
            owners: list[Conversation] = []
            for size in sizes:
                owners += [Conversation(self)] * size
            labels = self.advance(owners, said.texts, said.speakers, split=split, top_k=top_k)
            for at, reason in said.reasons.items():
                labels[at].reason = reason
            remaining = iter(labels)
            for size in sizes:
                yield list(islice(remaining, size))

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
        check_top_k(top_k)
        labels: list[Label] = []
        for start in range(0, len(texts), UTTERANCES_PER_BATCH):
            part = slice(start, start + UTTERANCES_PER_BATCH)
            steps = self.advance_in_steps(
                conversations[part], texts[part], speakers[part], split=split, top_k=top_k
            )
            labels += complete(steps).rows()
        return labels

    def advance_in_steps(
        self,
        conversations: Sequence["Conversation"],
        texts: Sequence[str],
        speakers: Sequence[Speaker],
        *,
        split: bool = False,
        top_k: int = 1,
    ) -> Steps[Labels]:
        """`advance` for one batch, as steps that give the labels in columns."""
        turns = yield from prepare(self.model, texts, speakers, [split] * len(texts))
        histories = add_turns(self.model, conversations, turns.encoded)
        return (yield from finish(self.model, turns, histories, top_k))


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
        check_top_k(top_k)
        steps = self._tagger.advance_in_steps(
            [self], [text], [as_speaker(speaker)], split=split, top_k=top_k
        )
        [label] = complete(steps).rows()
        if label.reason:
            raise InvalidInputError(label.reason)
        if not commit:
            self.history, self.next_index = before
        return label

    def state(self) -> bytes:
        """All that `Tagger.conversation` needs to go on from here. It holds no text."""
        return snapshots.pack(self._tagger.model, self.next_index, self.history)


def check_top_k(top_k: object) -> None:
    if not isinstance(top_k, (int, Integral)) or top_k < 1:
        raise InvalidInputError(f"top_k must be a whole number of at least 1, not {top_k!r}.")


def add_turns(
    model: Model, conversations: Sequence[Conversation], encoded: Sequence[bytes]
) -> Histories:
    """Add each message's turns to the conversation beside it, and note what stood before them."""
    indices, earlier, turn_size = [], [], model.turn_size
    for conversation, own in zip(conversations, encoded, strict=True):
        indices.append(conversation.next_index)
        earlier.append(conversation.history)
        conversation.next_index += len(own) // turn_size
        conversation.history = (conversation.history + own)[len(own) :]
    return Histories(indices, earlier)


def _batches(conversations: Iterable[Iterable[Utterance]]) -> Iterator[tuple[list[int], Said]]:
    """Gather whole conversations into batches: their sizes, and all their utterances."""
    sizes, batch = list[int](), Said()
    for said in map(read_conversation, conversations):
        sizes.append(len(said.texts))
        batch.extend(said)
        if max(len(batch.texts), len(sizes)) >= UTTERANCES_PER_BATCH:
            yield sizes, batch
            sizes, batch = [], Said()
    if sizes:
        yield sizes, batch
