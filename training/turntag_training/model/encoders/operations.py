"""The operations of Kalchbrenner, Grefenstette and Blunsom (sections 2 and 3).

A sentence matrix has a row for each dimension of the word vectors and a column for each position.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional


def row_filters(rows: int, maps_in: int, maps_out: int, width: int) -> nn.Parameter:
    """Random filters (rows, maps_out, maps_in, width). Each row has its own."""
    bound = (maps_in * width) ** -0.5
    return nn.Parameter(torch.empty(rows, maps_out, maps_in, width).uniform_(-bound, bound))


def narrow_convolution(x: Tensor, filters: Tensor) -> Tensor:
    """c_j = m . x[j : j + width], row by row, summed over the maps that come in.

    (rows, maps_in, texts, length) -> (rows, maps_out, texts, length - width + 1).
    """
    rows, maps_out, maps_in, width = map(int, filters.shape)
    # A matrix product for each row is quicker than a convolution with this many small groups.
    windows = torch.stack([x[..., j : j - width + 1 or None] for j in range(width)], dim=2)
    c = filters.flatten(2) @ windows.reshape(rows, maps_in * width, -1)
    return c.view(rows, maps_out, x.shape[2], -1)


def wide_convolution(x: Tensor, filters: Tensor) -> Tensor:
    """Every weight reaches every position, so the length grows to length + width - 1."""
    margin = int(filters.shape[3]) - 1
    return narrow_convolution(functional.pad(x, (margin, margin)), filters)


def folded_convolution(x: Tensor, filters: Tensor) -> Tensor:
    """A wide convolution, then folding: rows 2i and 2i + 1 are summed into row i.

    A convolution already sums over maps, so a pair of rows goes in as one with twice the maps.
    """
    rows, maps_out, maps_in, width = map(int, filters.shape)
    pairs = filters.view(rows // 2, 2, maps_out, maps_in, width).transpose(1, 2).flatten(2, 3)
    return wide_convolution(x.reshape(rows // 2, 2 * maps_in, x.shape[2], -1), pairs)


def dynamic_k(s: Tensor, layer: int, layers: int, k_top: int) -> Tensor:
    """k_l = max(k_top, ceil((L - l) / L * s)), for sentences of s tokens and l counted from 1."""
    return (((layers - layer) * s + layers - 1) // layers).clamp(min=k_top)


def k_max(c: Tensor, lengths: Tensor, k: Tensor) -> Tensor:
    """The k largest of each row's first `lengths` values, in their order. Ties go to the earliest.

    (..., texts, length) -> (..., texts, the largest k). What follows a text's own k is arbitrary.
    """
    length, most = c.shape[-1], k.max()
    candidates = c.masked_fill(~within(lengths, length), -torch.inf)
    if torch.jit.is_tracing():  # type: ignore[attr-defined, no-untyped-call]
        # ONNX has no stable sort, but its TopK, unlike torch's, promises the earliest of a tie.
        best = candidates.topk(most).indices  # type: ignore[arg-type]
    else:
        best = candidates.argsort(descending=True, stable=True)[..., :most]
    return c.gather(-1, torch.where(within(k, most), best, length - 1).sort().values)


def k_max_mask(c: NDArray[np.float32], k: int) -> NDArray[np.bool_]:
    """Which values `k_max` keeps, for rows without padding.

    NumPy sorts short rows with vector instructions, several times faster than torch ranks them.
    """
    threshold = np.sort(c)[..., -k, None]
    kept = ~(c < threshold)
    if np.count_nonzero(kept) > k * threshold.size:
        above = c > threshold
        tied = kept & ~above
        kept = above | tied & (tied.cumsum(axis=-1) <= k - above.sum(axis=-1, keepdims=True))
    return kept


def within(lengths: Tensor, length: int | Tensor) -> Tensor:
    """(texts, length): whether a position is part of its text."""
    return torch.arange(length, device=lengths.device) < lengths[:, None]  # type: ignore[arg-type]
