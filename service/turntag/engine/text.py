"""From text to padded token ids. Training and serving both go through here."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import sentencex
import tokenizers
from numpy.typing import NDArray

MAX_CHARACTERS = 20_000
PADDING = 0

Span = tuple[int, int]
Tokens = Sequence[int]
Integers = NDArray[np.int64]

# An extra encoder call costs about as much as this many tokens of padding.
_CALL_COST = 96

# The splitter was made for prose. It reads on after "what??", and takes "ok." for Oklahoma and
# "No." for a number's. So it is shown these endings as one exclamation mark.
_CHAT_ENDINGS = re.compile(r"[?!]{2,}|(?<=\b(?:ok|no))\.(?=\s+[^\s\d])", re.IGNORECASE)
_MAYBE_AN_ENDING = re.compile(r"[^\w\s,']+|\n+")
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
    spans = []
    plain = _CHAT_ENDINGS.sub(lambda ending: "!".rjust(len(ending[0]), "x"), _encodable(text))
    for sentence in sentencex.get_sentence_boundaries("en", plain):
        start, end = sentence["start_index"], sentence["end_index"]
        if trimmed := text[start:end].lstrip():
            start = end - len(trimmed)
            spans.append((start, start + len(trimmed.rstrip())))
    return spans or [(0, len(text))]


def estimate_sentences(text: str) -> int:
    """About how many sentences `sentence_spans` can find at most, for a fraction of its cost."""
    return len(_MAYBE_AN_ENDING.findall(text))


def pad_by_length(
    rows: Sequence[Tokens], max_tokens: int, call_cost: int = _CALL_COST
) -> Iterator[tuple[list[int], Integers]]:
    """Group rows of like length, so that little of an encoder's work goes to padding.

    Yields each group's positions in `rows`, and its (rows, length) array of ids. A group holds at
    most `max_tokens`, unless it is one longer row.
    """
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
    """Blank out lone surrogates, which the Rust libraries refuse, keeping every offset."""
    return text.translate(_SURROGATES)
