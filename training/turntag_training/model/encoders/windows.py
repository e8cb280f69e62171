"""A convolution over tokens, as a sum of rows from one table for each place in its window."""

from collections.abc import Sequence
from functools import reduce

import torch
from torch import Tensor
from torch.nn import functional

from turntag.engine.text import PADDING


def shifted(tokens: Tensor, height: int) -> list[Tensor]:
    """For each place j in a window, (texts, length): the token at t + j."""
    last = height - 1
    padded = functional.pad(tokens, (0, last), value=PADDING)
    return [tokens, *(padded[:, j : j - last or None] for j in range(1, height))]


def window_sums(tokens: Tensor, tables: Sequence[Tensor]) -> Tensor:
    """(texts, length) ids and (ids, filters) tables -> (texts, length, filters): each c_t."""
    return reduce(torch.add, map(functional.embedding, shifted(tokens, len(tables)), tables))
