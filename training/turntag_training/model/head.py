"""The two-layer history head of Lee and Dernoncourt (section 2.2).

    y_j = tanh(sum over d <= d1 of W_-d s_(j-d) + b1)
    z_i = softmax(sum over j <= d2 of U_-j y_(i-j) + b2)

A sum of matrix products is one product with the inputs side by side. The default options give the
paper's head, where y_j has one unit per class.
"""

from typing import Literal, Self

import torch
from pydantic import Field, NonNegativeInt, PositiveInt, model_validator
from torch import Tensor, nn

from turntag_training.model.encoders.encoder import Options
from turntag_training.model.summaries import Summaries


class HeadOptions(Options, frozen=True):
    d1: NonNegativeInt = 0
    d2: NonNegativeInt = 0
    layers: Literal[1, 2] = 2
    """With one, y_j is its input as it is, and the head is a bare softmax layer."""
    width: PositiveInt | None = None
    """The size of y_j, if not the number of classes."""
    activation: Literal["tanh", "relu"] = "tanh"
    speakers: bool = False
    """Whether to weigh the current speaker's vectors apart from other speakers'."""
    summary: PositiveInt | None = None
    """If given, y_j reads `Summaries` of this size in place of the vectors themselves."""
    memory: PositiveInt | None = None
    """The units of a GRU that reads those summaries in order, if there is to be one."""
    dropout: float = Field(default=0, ge=0, lt=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.memory and not self.summary:
            raise ValueError("memory needs a summary to read")
        return self

    @property
    def window(self) -> int:
        return self.d1 + self.d2 + 1


class Head(nn.Module):
    def __init__(self, options: HeadOptions, vector_size: int, classes: int) -> None:
        super().__init__()
        self.options = options
        turn = vector_size * (2 if options.speakers else 1)
        span = (options.d1 + 1) * turn
        self.read: nn.Module = nn.Flatten()
        if options.summary:
            self.read = Summaries(
                options.d1 + 1, turn, vector_size, options.summary, options.memory
            )
            span = self.read.size
        bare = options.layers == 1
        width = span if bare else options.width or classes
        self.w = nn.Identity() if bare else nn.Linear(span, width)
        self.activation = nn.Identity() if bare else _ACTIVATIONS[options.activation]()
        self.dropout = nn.Dropout(options.dropout)
        self.u = nn.Linear((options.d2 + 1) * width, classes)

    def forward(self, s: Tensor, speakers: Tensor) -> Tensor:
        """Vectors (batch, window, n) and speakers (batch, window) -> logits (batch, classes).

        The current utterance is last. Missing history is all zeros, and so is an unknown speaker.
        """
        logits: Tensor = self.u(self.dropout(self.hidden(s, speakers)))
        return logits

    def hidden(self, s: Tensor, speakers: Tensor) -> Tensor:
        """(batch, (d2 + 1) * width): the y_j side by side."""
        d1, d2 = self.options.d1, self.options.d2
        if self.options.speakers:
            s = torch.cat([s, s * _relation(speakers)], dim=2)
        spans = [s[:, j : j + d1 + 1] for j in range(d2 + 1)] if d2 else [s]
        y = [self.activation(self.w(self.read(span))) for span in spans]
        return torch.cat(y, dim=1)


_ACTIVATIONS = {"tanh": nn.Tanh, "relu": nn.ReLU}


def _relation(speakers: Tensor) -> Tensor:
    """(batch, window, 1): 1 for the current speaker, -1 for another, 0 if either is unknown."""
    each = speakers[:, :, None]
    current = each[:, -1:]
    return torch.where(each.bool() & current.bool(), torch.where(each == current, 1.0, -1.0), 0.0)
