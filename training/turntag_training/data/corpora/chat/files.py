"""Reads the written files, whose two formats are in README.md."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from turntag_training.data.corpora.corpus import Dialog

_HERE = Path(__file__).parent


class Line(NamedTuple):
    text: str
    act: str


class Block(NamedTuple):
    """Cues, and replies that fit them."""

    source: str
    kind: str
    cues: list[Line]
    replies: list[Line]


def conversations(pattern: str) -> list[Dialog]:
    return [
        Dialog.of(((speaker, text, tuple(acts.split())) for speaker, acts, text in rows), source)
        for source, rows in _blocks(pattern, splits=2)
    ]


def reply_blocks() -> list[Block]:
    blocks = []
    for source, ([title], *rows) in _blocks("replies/*.txt", splits=-1):
        lines = [Line(text, act) for act, *texts in rows for text in texts]
        cues = [Line(text, act[1:]) for text, act in lines if act.startswith(">")]
        replies = [line for line in lines if not line.act.startswith(">")]
        blocks.append(Block(source, title.removeprefix("# "), cues, replies))
    return blocks


def _blocks(pattern: str, splits: int) -> Iterator[tuple[str, list[list[str]]]]:
    """Each block's source, and the fields of its lines."""
    for path in sorted(_HERE.glob(pattern)):
        for block in re.split(r"\n{2,}", path.read_text(encoding="utf-8").strip()):
            lines = [line.replace(r"\n", "\n") for line in block.split("\n")]
            yield path.stem.split("-")[0], [line.split("|", splits) for line in lines]
