"""Cuts dialogs into batches of tensors, with each utterance's window of history."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from turntag.engine.text import Tokenizer, Tokens
from turntag_training.data.augment import BARE_STYLES, mistype, without_accents, without_punctuation
from turntag_training.data.corpora.corpus import Dialog
from turntag_training.data.spelling import UNKNOWN
from turntag_training.recipe import AugmentOptions, FitOptions

_SHORT_STRETCH = 3


class Stretch(NamedTuple):
    """Consecutive utterances of one dialog. Their history starts with the first of them."""

    start: int
    end: int


@dataclass(frozen=True)
class Batch:
    rows: Tensor
    """(utterances,): where each is in its `Examples`."""
    tokens: list[Tokens]
    speakers: Tensor
    """(utterances,): a number for each speaker, and 0 for none."""
    depths: Tensor
    """(utterances,): how many of those just before it are its history."""
    is_first: Tensor
    """(utterances,): whether its speaker has said nothing before it in its stretch."""


class Examples:
    """The utterances of some dialogs, end to end."""

    def __init__(self, dialogs: Sequence[Dialog], acts: Sequence[str], tokenize: Tokenizer) -> None:
        self.acts = acts
        self._tokenize = tokenize
        self._sources = [dialog.source for dialog in dialogs]
        self.dialogs = [Stretch(*ends) for ends in pairwise([0, *accumulate(map(len, dialogs))])]
        self._texts = [text for dialog in dialogs for text in dialog.texts]
        numbers: dict[str | None, int] = {None: 0, "": 0}
        self.speaker_names = [name for dialog in dialogs for name in dialog.speakers]
        self._speakers = [numbers.setdefault(name, len(numbers)) for name in self.speaker_names]
        columns = {act: column for column, act in enumerate(acts)}
        right = np.zeros((len(self._texts), len(acts)), bool)
        for row, names in enumerate(names for dialog in dialogs for names in dialog.acts):
            right[row, [columns[name] for name in names]] = True
        counts = torch.from_numpy(right.sum(axis=1))[:, None]
        self.labelled = counts[:, 0] == 1
        self.allowed = torch.from_numpy(right) | (counts != 1)
        """(utterances, acts): the right act, or any act where the corpus does not name just one.

        Left to choose among several, a model learns to choose by the corpus's style.
        """
        self.choices = torch.from_numpy(right) | (counts < 2)
        """(utterances, acts): what a teacher may choose from, where the corpus names several."""

    def in_order(self, batch_size: int) -> Iterator[Batch]:
        """Every utterance as it is, with its whole history."""
        for dialogs in _fill(self.dialogs, batch_size):
            yield self.batch(dialogs, AugmentOptions(), Random(0))

    def plan_epoch(
        self, fit: FitOptions, augment: AugmentOptions, random: Random
    ) -> list[list[Stretch]]:
        """The stretches of each batch, cut and shuffled anew."""
        stretches: list[Stretch] = []
        for dialog, source in zip(self.dialogs, self._sources, strict=True):
            passes, share = divmod(fit.share_of(source), 1)
            for chance in [1] * int(passes) + [share]:
                cuts = _cut(dialog, fit.stretch, augment.short_history, random) if chance else []
                stretches += [stretch for stretch in cuts if random.random() < chance]
        random.shuffle(stretches)
        return list(_fill(stretches, fit.batch))

    def batch(self, stretches: list[Stretch], augment: AugmentOptions, random: Random) -> Batch:
        rows: list[int] = []
        texts: list[str] = []
        speakers: list[int] = []
        depths: list[int] = []
        is_first: list[bool] = []
        for start, end in stretches:
            rows += range(start, end)
            depths += range(end - start)
            named = self._speakers[start:end]
            firsts = set(map(named.index, set(named)))
            is_first += [at in firsts for at in range(len(named))]
            speakers += [0] * len(named) if random.random() < augment.no_speakers else named
            texts += _vary(self._texts[start:end], augment, random)
        tokens = self._tokenize(texts)
        if augment.unknown_words:
            tokens = [_forget_words(row, augment.unknown_words, random) for row in tokens]
        return Batch(torch.tensor(rows), tokens, *map(torch.tensor, (speakers, depths, is_first)))


def _cut(dialog: Stretch, longest: int, short_share: float, random: Random) -> list[Stretch]:
    """A dialog that fits stays whole, unless its history is to be short."""
    start, end = dialog
    if random.random() < short_share:
        longest = random.randint(1, _SHORT_STRETCH)
    if end - start <= longest:
        return [dialog]
    cuts = range(start + random.randint(1, longest), end, longest)
    return [Stretch(*ends) for ends in pairwise([start, *cuts, end])]


def _fill(stretches: Iterable[Stretch], batch_size: int) -> Iterator[list[Stretch]]:
    batch, size = [], 0
    for stretch in stretches:
        batch.append(stretch)
        size += stretch.end - stretch.start
        if size >= batch_size:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _vary(texts: list[str], augment: AugmentOptions, random: Random) -> list[str]:
    if augment.typing:
        texts = [mistype(t, random) if random.random() < augment.typing else t for t in texts]
    if random.random() < augment.no_punctuation:
        style = random.choice(BARE_STYLES)
        texts = [without_punctuation(text, style) for text in texts]
    if augment.no_accents and random.random() < augment.no_accents:
        texts = list(map(without_accents, texts))
    return texts


def _forget_words(row: Tokens, share: float, random: Random) -> Tokens:
    """A text of one or two tokens is left alone, since they are all that shows its act."""
    first, *words, last = row
    if len(words) <= 2:
        return row
    return [first, *(UNKNOWN if random.random() < share else word for word in words), last]
