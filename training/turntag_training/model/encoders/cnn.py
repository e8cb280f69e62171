"""The CNN encoder of Lee and Dernoncourt (section 2.1.2).

    c_t = ReLU(W . X[t : t+h-1] + b)        s = max over t of c_t

X holds rows of the word vectors E, so W . X is a sum of h rows from the tables E @ W_j. Serving
and training both look those rows up, and neither multiplies once per token.
"""

from collections.abc import Sequence
from typing import Literal

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from turntag.engine.text import PADDING, Tokens
from turntag_training.model.encoders.byte_cnn import ByteCnn
from turntag_training.model.encoders.encoder import Encoder, Options, padded_groups
from turntag_training.model.encoders.windows import shifted, window_sums

# Added to a window that starts on padding, so that it never wins the pooling.
_NEVER = -1e4


class CnnOptions(Options, frozen=True):
    kind: Literal["cnn"] = "cnn"
    filters: PositiveInt = 256
    """How many there are of each height."""
    heights: list[PositiveInt] = Field(default=[3], min_length=1)
    in_bytes: bool = False
    """Whether the served tables hold bytes, which takes a quarter of the memory."""

    def build(self, words: nn.Embedding) -> Encoder:
        return Cnn(words, self)


class Cnn(Encoder):
    """A window starts at every token, and reads zeros past the text's end."""

    def __init__(self, words: nn.Embedding, options: CnnOptions) -> None:
        super().__init__(words, options.filters * len(options.heights))
        self.options = options
        self.filters = nn.ModuleList(
            Filters(height, words.embedding_dim, options.filters) for height in options.heights
        )

    def forward(self, tokens: Tensor) -> Tensor:
        """The form that is exported. ONNX Runtime computes the tables once, when it loads."""
        ids = torch.arange(self.words.num_embeddings, device=tokens.device)
        pooled = [filters(tokens, self.words.weight, ids) for filters in self.filters]
        return functional.relu(torch.cat(pooled, dim=1))

    def encode(self, rows: Sequence[Tokens]) -> Tensor:
        """The form that is trained, with tables for just the tokens of this batch."""
        device = self.words.weight.device
        groups, original_order = padded_groups(rows, device)
        present = [group.flatten() for group in groups]
        ids = torch.unique(torch.cat([torch.tensor([PADDING], device=device), *present]))
        groups = [torch.searchsorted(ids, group) for group in groups]
        e = self.words(ids)
        pooled = [
            filters.pool_winners(groups, e, ids)
            for filters in self.filters
            if isinstance(filters, Filters)
        ]
        return functional.relu(torch.cat(pooled, dim=1))[original_order]

    def compact(self) -> Encoder:
        if not self.options.in_bytes:
            return self
        banks = [(bank.weight, bank.bias) for bank in self.filters if isinstance(bank, Filters)]
        return ByteCnn(self.words.weight, banks)


class Filters(nn.Module):
    """The filters of one height, max-pooled. `e` has the word vectors of the tokens `ids`."""

    def __init__(self, height: int, word_size: int, count: int) -> None:
        super().__init__()
        bound = (height * word_size) ** -0.5
        self.height = height
        self.weight = nn.Parameter(torch.empty(height, word_size, count).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(count))

    def tables(self, e: Tensor, ids: Tensor) -> list[Tensor]:
        """For each place j in a window, (ids, filters): what a token there adds to c_t."""
        first, *rest = (e @ w_j for w_j in self.weight.unbind())
        return [first + self.bias + _NEVER * (ids[:, None] == PADDING), *rest]

    def forward(self, tokens: Tensor, e: Tensor, ids: Tensor) -> Tensor:
        """(texts, length) -> (texts, filters)."""
        return window_sums(tokens, self.tables(e, ids)).amax(dim=1)

    def pool_winners(self, groups: list[Tensor], e: Tensor, ids: Tensor) -> Tensor:
        """The same as `forward`, but only each filter's best window is differentiated."""
        table = torch.cat(self.tables(e, ids))
        table_starts = len(ids) * torch.arange(self.height, device=ids.device)
        winners = []
        with torch.no_grad():
            for tokens in groups:
                windows = torch.stack(shifted(tokens, self.height), dim=2) + table_starts
                c = functional.embedding_bag(windows.flatten(0, 1), table.detach(), mode="sum")
                # As an image with its channels last: the one layout whose arg-max is vectorised.
                image = c.view(len(tokens), 1, -1, c.shape[1]).permute(0, 3, 1, 2)
                _, best = functional.adaptive_max_pool2d(image, 1, return_indices=True)
                best = best.view(len(tokens), 1, -1).expand(-1, self.height, -1)
                winners.append(windows.transpose(1, 2).gather(2, best))
        rows = torch.cat(winners)  # (texts, height, filters)
        return table.gather(0, rows.flatten(0, 1)).view(rows.shape).sum(dim=1)
