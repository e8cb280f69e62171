"""What every encoder is: a module from padded token ids to one row of features per text."""

from abc import abstractmethod
from collections.abc import Sequence

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from turntag.engine.text import Tokens, packed, pad_by_length

# Training calls carry far more overhead than serving calls, so they take fewer, larger groups.
_TOKENS_PER_CALL = 16_384
_CALL_COST = 300


class Options(BaseModel, frozen=True, extra="forbid"):
    """A table of a recipe."""


class Encoder(nn.Module):
    """A text's features must not depend on its padding, nor on the rest of its batch."""

    def __init__(self, words: nn.Embedding, size: int) -> None:
        super().__init__()
        self.words = words
        self.size = size

    @abstractmethod
    def forward(self, tokens: Tensor) -> Tensor:
        """(texts, length) ids, padded on the right with zeros -> (texts, size)."""

    def encode(self, rows: Sequence[Tokens]) -> Tensor:
        """Texts of any lengths -> (texts, size)."""
        groups, original_order = padded_groups(rows, self.words.weight.device)
        return torch.cat([self(tokens) for tokens in groups])[original_order]

    def compact(self) -> "Encoder":
        """The form to export, without what only training needs."""
        return self


def padded_groups(rows: Sequence[Tokens], device: torch.device) -> tuple[list[Tensor], Tensor]:
    """Padded groups of like length, and the index that puts their rows back in order."""
    order: list[int] = []
    groups = []
    for positions, tokens in pad_by_length(list(map(packed, rows)), _TOKENS_PER_CALL, _CALL_COST):
        order += positions
        groups.append(torch.from_numpy(tokens).to(device))
    return groups, torch.tensor(order, device=device).argsort()
