"""Finds the n-grams that most excite a bundle's first-layer filters. Nothing here needs torch."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from turntag.engine.bundle import TOKENIZER, Bundle
from turntag.engine.text import PADDING, Integers, Tokenizer, Tokens
from turntag.errors import InvalidInputError
from turntag_training.model.weights import WORD_TABLE, bundle_weights

Floats = NDArray[np.float32]

_CNN_FILTERS = re.compile(r"encoder\.filters\.\d+\.weight")
_ROW_FILTERS = re.compile(r"encoder\.(layers\.0\.)?filters")
_NGRAMS_AT_ONCE = 4096


class Detector(NamedTuple):
    name: str
    ngrams: list[tuple[str, float]]
    """The strongest first, each with the filter's response to it, before the bias."""


class _Bank(NamedTuple):
    """Filters of one width."""

    names: list[str]
    weights: Floats
    """(width, word size, filters)."""


def detectors(bundle: Bundle, texts: Sequence[str], top: int) -> Iterator[Detector]:
    """Each filter, with the `top` distinct n-grams of `texts` that it responds to most."""
    weights = bundle_weights(bundle)
    if not (banks := list(_banks(weights))):
        raise InvalidInputError(
            f"{bundle.name} has no filters to show. A cnn, dcnn or max-tdnn encoder has them."
        )
    words = weights[WORD_TABLE]
    tokenize = Tokenizer(bundle.files[TOKENIZER].decode())
    rows, vocabulary = tokenize(texts), tokenize.vocabulary
    for names, filters in banks:
        ngrams = _ngrams(rows, len(filters))
        best, responses = _strongest(ngrams, words, filters, top)
        for name, found, values in zip(names, ngrams[best], responses.tolist(), strict=True):
            spelt = [_spell(ngram, vocabulary) for ngram in found]
            yield Detector(name, list(zip(spelt, values, strict=True)))


def _banks(weights: dict[str, Floats]) -> Iterator[_Bank]:
    for name, filters in weights.items():
        if _CNN_FILTERS.fullmatch(name):
            height, _, count = filters.shape
            yield _Bank([f"Height {height}, filter {at}" for at in range(count)], filters)
        elif _ROW_FILTERS.fullmatch(name):
            # A filter of one row is a filter of whole word vectors that is zero in the others.
            rows, maps, _, width = filters.shape
            spread = np.einsum("rmw,rd->wdmr", filters[:, :, 0], np.eye(rows, dtype=np.float32))
            names = [f"Map {map_}, row {row}" for map_ in range(maps) for row in range(rows)]
            yield _Bank(names, spread.reshape(width, rows, -1))


def _ngrams(rows: list[Tokens], n: int) -> Integers:
    """(distinct n-grams, n). A text that is too short for one is padded, as the encoders pad it."""
    padded = [(*row, *[PADDING] * (n - len(row))) for row in rows]
    return np.array(list({row[at : at + n] for row in padded for at in range(len(row) - n + 1)}))


def _strongest(
    ngrams: Integers, words: Floats, filters: Floats, top: int
) -> tuple[Integers, Floats]:
    """(filters, top): the rows of `ngrams` with the largest responses, and those responses."""
    flat = filters.reshape(-1, filters.shape[2]).T
    rows, responses = [], []
    for start in range(0, len(ngrams), _NGRAMS_AT_ONCE):
        c = flat @ words[ngrams[start : start + _NGRAMS_AT_ONCE]].reshape(-1, flat.shape[1]).T
        best = np.argpartition(-c, min(top, c.shape[1]) - 1)[:, :top]
        rows.append(start + best)
        responses.append(np.take_along_axis(c, best, 1))
    finalists, c = np.hstack(rows), np.hstack(responses)
    order = np.argsort(-c)[:, :top]
    return np.take_along_axis(finalists, order, 1), np.take_along_axis(c, order, 1)


def _spell(ngram: Integers, vocabulary: list[str]) -> str:
    return " ".join(vocabulary[token] for token in ngram if token != PADDING).replace(" ##", "")
