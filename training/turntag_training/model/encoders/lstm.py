"""The LSTM encoder of Lee and Dernoncourt (section 2.1.1): s pools the states h_1 ... h_l."""

from typing import Literal

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from turntag.engine.text import PADDING
from turntag_training.model.encoders.encoder import Encoder, Options


class LstmOptions(Options, frozen=True):
    kind: Literal["lstm"] = "lstm"
    units: PositiveInt = 100
    pooling: Literal["last", "mean", "max"] = "max"

    def build(self, words: nn.Embedding) -> Encoder:
        return Lstm(words, self)


class Lstm(Encoder):
    """It reads left to right, so padding changes no state that is pooled."""

    def __init__(self, words: nn.Embedding, options: LstmOptions) -> None:
        super().__init__(words, options.units)
        self.lstm = nn.LSTM(words.embedding_dim, options.units)
        self.pooling = options.pooling

    def forward(self, tokens: Tensor) -> Tensor:
        h: Tensor = self.lstm(self.words(tokens.T))[0]  # (length, texts, units)
        real = (tokens.T != PADDING).to(h.dtype)[:, :, None]
        match self.pooling:
            case "last":
                is_last = real - torch.cat([real[1:], torch.zeros_like(real[:1])])
                return (h * is_last).sum(dim=0)
            case "mean":
                return (h * real).sum(dim=0) / real.sum(dim=0)
            case "max":
                return (h + 2 * (real - 1)).amax(dim=0)  # No state is below -1.
