"""The Dynamic Convolutional Neural Network of Kalchbrenner, Grefenstette and Blunsom (section 3).

Each layer is: wide convolution, folding, dynamic k-max pooling, bias, tanh. Folding halves the
rows, and the last layer keeps k_top columns, so every text ends with the same number of features.
"""

from collections.abc import Sequence
from itertools import chain, groupby
from typing import Literal, Self

import numpy as np
import torch
from pydantic import Field, PositiveInt, model_validator
from torch import Tensor, nn

from turntag.engine.text import PADDING, Tokens
from turntag.errors import InvalidInputError
from turntag_training.model.encoders.encoder import Encoder, Options
from turntag_training.model.encoders.operations import (
    dynamic_k,
    folded_convolution,
    k_max,
    k_max_mask,
    row_filters,
    within,
)


class DcnnOptions(Options, frozen=True):
    kind: Literal["dcnn"] = "dcnn"
    widths: list[PositiveInt] = Field(default=[7, 5], min_length=1)
    maps: list[PositiveInt] = Field(default=[6, 14])
    """How many feature maps each layer has."""
    k_top: PositiveInt = 4
    rows: PositiveInt | None = None
    """If given, a learnt matrix reduces the word vectors to this size."""
    dropout: float = Field(default=0, ge=0, lt=1)
    """On the word vectors, before they are reduced."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.maps) != len(self.widths):
            raise ValueError("widths and maps need one number for each layer")
        if self.k_top > self.widths[0]:
            raise ValueError(
                "k_top cannot exceed the first width, which is all that one token gives"
            )
        return self

    def build(self, words: nn.Embedding) -> Encoder:
        size, multiple = self.rows or words.embedding_dim, 2 ** len(self.widths)
        if size % multiple:
            raise InvalidInputError(
                f"Each layer of a DCNN folds the rows in two, so the word vectors' size must be a "
                f"multiple of {multiple}, not {size}. Set words.size or encoder.rows."
            )
        return Dcnn(words, self)


class Layer(nn.Module):
    def __init__(self, rows: int, maps_in: int, maps_out: int, width: int) -> None:
        super().__init__()
        self.margin = width - 1
        self.filters = row_filters(rows, maps_in, maps_out, width)
        self.bias = nn.Parameter(torch.zeros(rows // 2, maps_out, 1, 1))

    def forward(self, x: Tensor, lengths: Tensor, k: Tensor) -> Tensor:
        """(rows, maps_in, texts, length) -> (rows / 2, maps_out, texts, k), padded with zeros."""
        c = folded_convolution(x, self.filters)
        pooled = k_max(c, lengths + self.margin, k)
        return torch.tanh(pooled + self.bias) * within(k, pooled.shape[3])

    def end_to_end(self, x: Tensor, lengths: Tensor, k: Tensor) -> Tensor:
        """The same without padding: (rows, maps_in, 1, all lengths) -> (..., 1, all k).

        With a margin of zeros between them, texts are convolved as one and do not mix.
        """
        places = torch.arange(x.shape[3]) + self.margin * torch.repeat_interleave(lengths)
        spaced = x.new_zeros(*x.shape[:3], int(places[-1]) + 1)
        c = folded_convolution(spaced.scatter(3, places.expand_as(x), x), self.filters)
        winners = _winners(c.detach().flatten(0, 2), lengths + self.margin, k)
        return torch.tanh(c.flatten().gather(0, winners).view(*c.shape[:3], -1) + self.bias)


class Dcnn(Encoder):
    def __init__(self, words: nn.Embedding, options: DcnnOptions) -> None:
        size = options.rows or words.embedding_dim
        rows = [size >> layer for layer in range(len(options.widths) + 1)]
        super().__init__(words, rows[-1] * options.maps[-1] * options.k_top)
        self.k_top = options.k_top
        self.dropout = nn.Dropout(options.dropout)
        self.reduce = (
            nn.Linear(words.embedding_dim, size, bias=False) if options.rows else nn.Identity()
        )
        self.layers = nn.ModuleList(
            map(Layer, rows, [1, *options.maps], options.maps, options.widths)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        """The form that is exported."""
        s = lengths = (tokens != PADDING).sum(dim=1)
        x = self._columns(tokens).permute(2, 0, 1)[:, None]
        for layer, k in self._schedule(s):
            x, lengths = layer(x, lengths, k), k
        return self._features(x)

    def encode(self, rows: Sequence[Tokens]) -> Tensor:
        """The form that a CPU trains, with the texts end to end, the shortest first."""
        if not self.words.weight.is_cpu:
            return super().encode(rows)
        s, order = torch.tensor(list(map(len, rows))).sort()
        tokens = np.fromiter(chain.from_iterable(rows[at] for at in order.tolist()), np.int64)
        x, lengths = self._columns(torch.from_numpy(tokens)).T[:, None, None], s
        for layer, k in self._schedule(s):
            x, lengths = layer.end_to_end(x, lengths, k), k
        return self._features(x.view(*x.shape[:2], -1, self.k_top))[order.argsort()]

    def compact(self) -> Encoder:
        """A bundle holds the reduced word vectors, and not the far wider table they come from."""
        table = self.reduce(self.words.weight).detach()
        self.words = nn.Embedding.from_pretrained(table)  # type: ignore[no-untyped-call]
        self.reduce = nn.Identity()
        return self

    def _columns(self, tokens: Tensor) -> Tensor:
        """(...) -> (..., rows): each token's column of the sentence matrix."""
        columns: Tensor = self.reduce(self.dropout(self.words(tokens)))
        return columns

    def _schedule(self, s: Tensor) -> list[tuple[Layer, Tensor]]:
        """Each layer, with its k for each text."""
        return [
            (layer, dynamic_k(s, number, len(self.layers), self.k_top))
            for number, layer in enumerate(self.layers, start=1)
            if isinstance(layer, Layer)
        ]

    def _features(self, x: Tensor) -> Tensor:
        """(rows, maps, texts, k_top) -> (texts, size)."""
        return x.permute(2, 0, 1, 3).reshape(-1, self.size)


def _winners(c: Tensor, lengths: Tensor, k: Tensor) -> Tensor:
    """Where in the flattened (rows, all lengths) the k-max of each row of each text are."""
    values, masks, start = c.numpy(), [], 0
    for (length, keep), alike in groupby(zip(lengths.tolist(), k.tolist(), strict=True)):
        end = start + length * len(list(alike))
        texts = values[:, start:end].reshape(len(c), -1, length)
        masks.append(k_max_mask(texts, keep).reshape(len(c), -1))
        start = end
    return torch.from_numpy(np.flatnonzero(np.hstack(masks)))
