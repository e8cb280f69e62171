"""The two networks that Kalchbrenner, Grefenstette and Blunsom compare the DCNN with."""

from typing import Literal

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from turntag.engine.text import PADDING
from turntag_training.model.encoders.encoder import Encoder, Options
from turntag_training.model.encoders.operations import narrow_convolution, row_filters, within


class NbowOptions(Options, frozen=True):
    kind: Literal["nbow"] = "nbow"

    def build(self, words: nn.Embedding) -> Encoder:
        return Nbow(words, words.embedding_dim)


class Nbow(Encoder):
    """The neural bag of words: s = tanh(the sum of the word vectors). Padding's vector is zero."""

    def forward(self, tokens: Tensor) -> Tensor:
        return torch.tanh(self.words(tokens).sum(dim=1))


class MaxTdnnOptions(Options, frozen=True):
    kind: Literal["max-tdnn"] = "max-tdnn"
    width: PositiveInt = 6

    def build(self, words: nn.Embedding) -> Encoder:
        return MaxTdnn(words, self)


class MaxTdnn(Encoder):
    """A narrow convolution of each row, then the row's maximum over time, bias and tanh.

    A text shorter than the filter is filled up with zeros, and so has one window.
    """

    def __init__(self, words: nn.Embedding, options: MaxTdnnOptions) -> None:
        super().__init__(words, words.embedding_dim)
        self.margin = options.width - 1
        self.filters = row_filters(self.size, 1, 1, options.width)
        self.bias = nn.Parameter(torch.zeros(self.size))

    def forward(self, tokens: Tensor) -> Tensor:
        x = functional.pad(self.words(tokens).permute(2, 0, 1)[:, None], (0, self.margin))
        c = narrow_convolution(x, self.filters)[:, 0]  # (rows, texts, length)
        windows = ((tokens != PADDING).sum(dim=1) - self.margin).clamp(min=1)
        c = c.masked_fill(~within(windows, c.shape[2]), -torch.inf)
        return torch.tanh(c.amax(dim=2).T + self.bias)
