"""From text to padded token ids. Training and serving both go through here."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import tokenizers
from numpy.typing import NDArray

from turntag.engine.sentences import Span, find_sentences

MAX_CHARACTERS = 20_000
PADDING = 0

Tokens = Sequence[int]
Integers = NDArray[np.int64]

# An extra encoder call costs about as much as this many tokens of padding.
_CALL_COST = 96

_SURROGATES = dict.fromkeys(range(0xD800, 0xE000), " ")


class Tokenizer:
    """A bundle's `tokenizer.json`. It marks both ends of a text, so none is without tokens."""

    def __init__(self, definition: str) -> None:
        # tokenizers 1.0 encodes only once compiled. transformers still needs 0.23, which cannot.
        loaded: Any = tokenizers.Tokenizer.from_str(definition)
        self._tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded

    def __call__(self, texts: Sequence[str]) -> list[Tokens]:
        # Not `encode_batch`: its thread pool ignores CPU limits and can hang after a fork.
        encode = self._tokenizer.encode
        return [encode(text if text.isascii() else _encodable(text)).ids for text in texts]

    @property
    def vocabulary(self) -> list[str]:
        """Every token, in the order of the ids."""
        ids: dict[str, int] = self._tokenizer.get_vocab()
        return sorted(ids, key=ids.__getitem__)


def text_problem(text: str) -> str | None:
    """Why this text cannot be labelled, if it cannot."""
    if len(text) > MAX_CHARACTERS:
        return f"The text has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}."
    if not text or text.isspace():
        return "The text is blank."
    return None


def sentence_spans(text: str) -> list[Span]:
    """The start and end of each sentence in code points, without the space around it."""
    return list(find_sentences(text)) or [(0, len(text))]


def pad_by_length(
    rows: Sequence[Tokens], max_tokens: int, call_cost: int = _CALL_COST
) -> Iterator[tuple[list[int], Integers]]:
    """Group rows of like length, so that little of an encoder's work goes to padding.

    Yields each group's positions in `rows`, and its (rows, length) array of ids. A group holds at
    most `max_tokens`, unless it is one longer row.
    """
    if len(rows) == 1:  # As in most live requests.
        yield [0], np.ndarray((1, len(rows[0])), np.int64, array("q", rows[0]))
        return
    lengths = list(map(len, rows))
    order = sorted(range(len(rows)), key=lengths.__getitem__)
    lengths.sort()
    start = 0
    while start < len(rows):
        end = _group_end(lengths, start, max_tokens, call_cost)
        positions, padding = order[start:end], [PADDING] * lengths[end - 1]
        flat: list[int] = []
        for at in positions:
            flat += rows[at]
            flat += padding[len(rows[at]) :]
        yield positions, np.ndarray((end - start, len(padding)), np.int64, array("q", flat))
        start = end


def _group_end(lengths: list[int], start: int, max_tokens: int, call_cost: int) -> int:
    """Take in ever longer rows, until their padding would cost more than another call."""
    end, padding = start + 1, 0
    while end < len(lengths):
        length = lengths[end]
        padding += (length - lengths[end - 1]) * (end - start)
        limit = start + max_tokens // length
        if padding > call_cost or limit <= end:
            break
        end = min(bisect_right(lengths, length, end), limit)
    return end


def _encodable(text: str) -> str:
    """Blank out lone surrogates, which the tokenizer refuses."""
    return text.translate(_SURROGATES)
