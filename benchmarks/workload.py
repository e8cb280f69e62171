"""The texts that are labelled: real conversations, from which no shipped model has learnt."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice, zip_longest
from typing import Any, Self

import msgspec

from turntag_training.data.corpora.chat import files, sgd

Utterance = dict[str, Any]
Message = tuple[str, Utterance]
"""A conversation's id, and its next utterance."""

LANGUAGES = {"Arabic": "ar", "Chinese": "zh", "Hindi": "hi", "Japanese": "ja", "Russian": "ru"}
"""Those of the written data that have scripts of their own."""


class _Turn(msgspec.Struct):
    speaker: str
    utterance: str


class _Dialog(msgspec.Struct):
    turns: list[_Turn]


@dataclass(frozen=True)
class Workload:
    conversations: list[list[Utterance]]

    @classmethod
    def read(cls) -> Self:
        """The test part of Schema-Guided Dialogue, without its few blank turns."""
        return cls(
            [
                [
                    {"text": turn.utterance, "speaker": turn.speaker}
                    for turn in dialog.turns
                    if turn.utterance.strip()
                ]
                for _, content in sgd.ARCHIVE.files("test/dialogues_*.json")
                for dialog in msgspec.json.decode(content, type=list[_Dialog])
            ]
        )

    @classmethod
    def written(cls, language: str) -> Self:
        """The held-out conversations in one of the `LANGUAGES`."""
        dialogs = files.conversations(f"heldout/{language}-*.txt")
        return cls([dialog.utterances() for dialog in dialogs])

    @property
    def utterances(self) -> list[Utterance]:
        return [utterance for conversation in self.conversations for utterance in conversation]

    def live(self) -> list[Message]:
        """Every utterance, as if all the conversations went on at once."""
        return [
            (str(number), utterance)
            for step in zip_longest(*self.conversations)
            for number, utterance in enumerate(step)
            if utterance
        ]

    def spread(self, utterances: int, conversations: int) -> Iterator[Message]:
        """This many utterances, dealt in turn to this many conversations."""
        for at, utterance in enumerate(islice(cycle(self.utterances), utterances)):
            yield str(at % conversations), utterance

    def repeated(self, utterances: int) -> list[list[Utterance]]:
        """The conversations, over and over, up to exactly this many utterances."""
        taken = []
        conversations = cycle(self.conversations)
        while utterances:
            taken.append(next(conversations)[:utterances])
            utterances -= len(taken[-1])
        return taken

    def sized(self, characters: int, number: int) -> list[Utterance]:
        """Utterances of exactly this length, cut from the running text."""
        stream = (
            character
            for utterance in cycle(self.utterances)
            for character in f"{utterance['text']} "
        )
        return [{"text": "".join(islice(stream, characters))} for _ in range(number)]

    def words(self, number: int) -> list[Utterance]:
        """Utterances of one word."""
        words = (word for utterance in cycle(self.utterances) for word in utterance["text"].split())
        return [{"text": word} for word in islice(words, number)]


def records(conversations: list[list[Utterance]]) -> list[Utterance]:
    """A row for each utterance, as in a file or a table."""
    return [
        {"conversation_id": str(at), **utterance}
        for at, conversation in enumerate(conversations)
        for utterance in conversation
    ]


def alone(utterances: list[Utterance]) -> list[Message]:
    """Each utterance in a conversation of its own."""
    return [(f"alone-{at}", utterance) for at, utterance in enumerate(utterances)]
