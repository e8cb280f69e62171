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
Packed = bytes
"""Token ids as int64, end to end."""
Integers = NDArray[np.int64]

_ID_SIZE = 8
# About 7 MB at most. A word's size is its characters plus the bytes of its ids.
_KEPT_WORDS, _LARGEST_KEPT_WORD = 30_000, 80
_SAMPLE = " Well,  it's in New York . \tOK? 12 5 \u597d \u00e9 "

# An extra encoder call costs about as much as this many tokens of padding.
_CALL_COST = 96

_SURROGATES = dict.fromkeys(range(0xD800, 0xE000), " ")


class Tokenizer:
    """A bundle's `tokenizer.json`. It marks both ends of a text, so none is without tokens."""

    def __init__(self, definition: str) -> None:
        # tokenizers 1.0 encodes only once compiled. transformers still needs 0.23, which cannot.
        loaded: Any = tokenizers.Tokenizer.from_str(definition)
        self._tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded
        self._words = _Words(self._tokenizer)
        marks = _pack(self._tokenizer, "")
        self._start, self._end = marks[:_ID_SIZE], marks[_ID_SIZE:]
        # turntag's own tokenizers never read across a space, but a bundle may bring any.
        agrees = self._pack_words([_SAMPLE]) == [_pack(self._tokenizer, _SAMPLE)]
        self._reads_words_alone = agrees and not loaded.truncation

    def __call__(self, texts: Sequence[str]) -> list[Tokens]:
        return [array("q", ids).tolist() for ids in self.pack(texts)]

    def pack(self, texts: Sequence[str]) -> list[Packed]:
        """The ids of each text."""
        if self._reads_words_alone:
            return self._pack_words(texts)
        # Not `encode_batch`: its thread pool ignores CPU limits and can hang after a fork.
        return [_pack(self._tokenizer, text) for text in texts]

    def _pack_words(self, texts: Sequence[str]) -> list[Packed]:
        start, ids_of, end = self._start, self._words.__getitem__, self._end
        return [b"".join([start, *map(ids_of, text.split(" ")), end]) for text in texts]

    @property
    def vocabulary(self) -> list[str]:
        """Every token, in the order of the ids."""
        ids: dict[str, int] = self._tokenizer.get_vocab()
        return sorted(ids, key=ids.__getitem__)


class _Words(dict[str, Packed]):
    """The ids of recent words. Looking a word up takes a tenth of the time of tokenising it."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer

    def __missing__(self, word: str) -> Packed:
        ids = _pack(self._tokenizer, word, add_special_tokens=False)
        if len(word) + len(ids) <= _LARGEST_KEPT_WORD:
            if len(self) >= _KEPT_WORDS:
                self.clear()
            self[word] = ids
        return ids


def packed(ids: Tokens) -> Packed:
    return array("q", ids).tobytes()


def _pack(tokenizer: Any, text: str, *, add_special_tokens: bool = True) -> Packed:
    text = text if text.isascii() else _encodable(text)
    return packed(tokenizer.encode(text, add_special_tokens=add_special_tokens).ids)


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
    rows: Sequence[Packed], max_tokens: int, call_cost: int = _CALL_COST
) -> Iterator[tuple[list[int], Integers]]:
    """Group rows of like length, so that little of an encoder's work goes to padding.

    Yields each group's positions in `rows`, and its (rows, length) array of ids. A group holds at
    most `max_tokens`, unless it is one longer row.
    """
    if len(rows) == 1:  # As in most live requests.
        yield [0], np.ndarray((1, len(rows[0]) // _ID_SIZE), np.int64, bytearray(rows[0]))
        return
    lengths = [len(row) // _ID_SIZE for row in rows]
    order = sorted(range(len(rows)), key=lengths.__getitem__)
    lengths.sort()
    start = 0
    while start < len(rows):
        end = _group_end(lengths, start, max_tokens, call_cost)
        positions, length = order[start:end], lengths[end - 1]
        padded = bytearray().join([rows[at].ljust(length * _ID_SIZE, b"\0") for at in positions])
        yield positions, np.ndarray((end - start, length), np.int64, padded)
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
