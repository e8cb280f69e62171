"""What every corpus reader returns."""

import json
import random
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import resources
from typing import Literal, Self, get_args

from turntag.engine.bundle import Act

Part = Literal["train", "validation", "test"]
PARTS: tuple[Part, ...] = get_args(Part)

Acts = tuple[str, ...]
"""The acts that count as right for an utterance, the likeliest first.

Usually one. There are several where a corpus's tag is coarser than our acts, and none where the
utterance is only context.
"""

Row = tuple[str | None, str, Acts]


@dataclass(frozen=True)
class Dialog:
    """Utterances in order. A lone sentence is a dialog of one."""

    speakers: Sequence[str | None]
    texts: Sequence[str]
    acts: Sequence[Acts]
    source: str = ""
    """Where it came from, in a corpus that mixes several."""
    name: str = field(default="", repr=False, compare=False)
    """Its id in a user's file."""

    @classmethod
    def of(cls, rows: Iterable[Row], source: str = "", name: str = "") -> Self:
        speakers, texts, acts = zip(*rows, strict=True)
        return cls(speakers, texts, acts, source, name)

    def __len__(self) -> int:
        return len(self.texts)

    def ignoring(self, names: Collection[str]) -> Self:
        """With the utterances that have these acts as context only, in any letter case."""
        ignored = {name.strip().casefold() for name in names}
        kept = [tuple(act for act in acts if act.casefold() not in ignored) for acts in self.acts]
        return replace(self, acts=kept)

    def utterances(self) -> list[dict[str, str | None]]:
        """As `Tagger.label` takes them."""
        pairs = zip(self.speakers, self.texts, strict=True)
        return [{"speaker": speaker, "text": text} for speaker, text in pairs]


@dataclass(frozen=True)
class Corpus:
    labels: list[Act]
    train: list[Dialog]
    validation: list[Dialog]
    test: list[Dialog]
    credit: str = ""
    licence: str = ""

    def part(self, name: Part) -> list[Dialog]:
        return {"train": self.train, "validation": self.validation, "test": self.test}[name]

    def ignoring(self, names: Collection[str]) -> Self:
        train, validation, test = ([d.ignoring(names) for d in self.part(part)] for part in PARTS)
        return replace(self, train=train, validation=validation, test=test)


def paper_split(corpus: str, dialogs: Mapping[str, Dialog]) -> list[list[Dialog]]:
    """The training, validation and test dialogs of Lee and Dernoncourt, by their ids."""
    splits = json.loads(resources.files(__package__).joinpath("splits.json").read_bytes())
    return [[dialogs[str(name)] for name in splits[corpus][part]] for part in PARTS]


def hold_out(dialogs: Sequence[Dialog], share: float) -> tuple[list[Dialog], list[Dialog]]:
    """The dialogs that stay, and a fixed random share of them for validation."""
    shuffled = random.Random(0).sample(dialogs, len(dialogs))
    cut = max(1, round(share * len(dialogs)))
    return shuffled[cut:], shuffled[:cut]
