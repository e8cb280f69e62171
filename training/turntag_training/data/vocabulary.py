"""Chooses a model's tokens, and the word vectors that they start from."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import torch
from torch import Tensor

from turntag.engine.text import PADDING, Tokenizer
from turntag_training.data.spelling import SPECIAL, UNKNOWN, Spelling, bare, words_of
from turntag_training.data.vectors import Pretrained, read_vectors
from turntag_training.recipe import WordOptions

Reader = Callable[[list[str]], Tensor]
"""A trained encoder, from texts to their (texts, size) features."""

_RANDOM_SIZE = 128
_RANDOM_SCALE = 0.1
# A letter that is at least this share of the corpus's letters is part of its alphabet.
_COMMON_LETTER = 2e-5


class Vocabulary(NamedTuple):
    tokens: list[str]
    vectors: Tensor
    """(tokens, size)."""
    tokenizer: str
    """The text of `tokenizer.json`."""


def build_vocabulary(
    texts: Sequence[str], options: WordOptions, reader: Reader | None = None
) -> Vocabulary:
    """The tokens for these training texts. A `reader` adds its view of each token to its vector."""
    words = Counter(words_of(" ".join(texts)))
    pretrained = read_vectors(options.vectors, words, options.vocabulary)
    spell = _Speller(pretrained.vectors, pretrained.spelling)
    units = _letters(words) if pretrained.spelling.is_unigram else words
    missing = [
        unit
        for unit, count in units.most_common()
        if (count >= options.min_count or _is_emoji(unit)) and not spell(unit)
    ]
    ranked = _by_need([*pretrained.vectors, *missing], words, pretrained.spelling)
    tokens = list(dict.fromkeys(chain(SPECIAL, ranked)))[: options.vocabulary]
    table = _starting_vectors(tokens, pretrained, spell, options)
    if reader:
        views = (table, reader([bare(token) for token in tokens]))
        table = torch.cat([view / view.std(dim=0).mean() for view in views], dim=1)
    if pretrained.vectors:
        table = _resized(table, options)
    table[PADDING] = 0
    return Vocabulary(tokens, table, pretrained.spelling.definition(tokens))


class _Speller:
    """Cuts a word into some of the given tokens, or into none if they cannot spell it."""

    def __init__(self, tokens: Iterable[str], spelling: Spelling) -> None:
        self._tokens = list(dict.fromkeys([*SPECIAL, *tokens]))
        self._tokenize = Tokenizer(spelling.definition(self._tokens))

    def __call__(self, word: str) -> list[str]:
        [ids] = self._tokenize([word])
        return [] if UNKNOWN in ids else [self._tokens[number] for number in ids[1:-1]]


def _by_need(candidates: list[str], words: Counter[str], spelling: Spelling) -> list[str]:
    """Single characters, so that any word can be spelt; then by use; then in the given order.

    Tokens in another alphabet than the corpus's come last.
    """
    spell = _Speller(candidates, spelling)
    uses = Counter[str]()
    for word, count in words.items():
        for token in spell(word):
            uses[token] += count
    letters = _letters(words)
    enough = letters.total() * _COMMON_LETTER
    alphabet = {letter for letter, count in letters.items() if count >= enough}
    # There are too many ideographs for a corpus to show each one often.
    ideographs = any(map(_is_ideograph, alphabet))

    def rank(token: str) -> tuple[bool, int, bool]:
        text = bare(token)
        unusual = [c for c in text if not (c.isascii() or c in alphabet or _is_emoji(c))]
        foreign = not all(ideographs and _is_ideograph(char) for char in unusual)
        return bool(unusual) or len(text) > 1, -uses[token], foreign

    return sorted((token for token in candidates if len(words_of(bare(token))) <= 1), key=rank)


def _starting_vectors(
    tokens: list[str], pretrained: Pretrained, spell: _Speller, options: WordOptions
) -> Tensor:
    vectors = pretrained.vectors
    if not vectors:
        size = options.size or _RANDOM_SIZE
        return torch.randn(len(tokens), size) * (options.scale or _RANDOM_SCALE)
    known = torch.stack(list(vectors.values()))
    table = known.mean(dim=0) + torch.randn(len(tokens), known.shape[1]) * known.std(dim=0) / 2
    for number, token in enumerate(tokens):
        if token in vectors:
            table[number] = vectors[token]
        elif _is_emoji(token) and (pieces := spell(unicodedata.name(token))):
            table[number] = torch.stack([vectors[piece] for piece in pieces]).mean(dim=0)
    return table


def _resized(table: Tensor, options: WordOptions) -> Tensor:
    if options.size and options.size < table.shape[1]:
        table = table - table.mean(dim=0)
        principal_axes = torch.linalg.eigh(table.T @ table).eigenvectors.flip(1)
        table = table @ principal_axes[:, : options.size]
    return table * (options.scale / table.std() if options.scale else 1)


def _letters(words: Counter[str]) -> Counter[str]:
    letters = Counter[str]()
    for word, count in words.items():
        for letter in word:
            letters[letter] += count
    return letters


def _is_emoji(word: str) -> bool:
    return len(word) == 1 and unicodedata.category(word) == "So"


def _is_ideograph(char: str) -> bool:
    return "\u4e00" <= char <= "\u9fff"
