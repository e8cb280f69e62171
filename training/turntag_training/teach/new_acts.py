"""Fits the scores of new acts, while the rest of the network stays as it is.

It is a logistic regression of each act's rows against written lines and the user's other rows. A
token's score is a linear function of its word vector, so it carries over to words like it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from random import Random

import torch
from torch import Tensor, nn, optim
from torch.nn import functional

from turntag.engine.text import Tokenizer
from turntag_training.data.corpora.corpus import Dialog
from turntag_training.learn import Trained
from turntag_training.model.added import pool_tokens
from turntag_training.model.network import padded

_WRITTEN_LINES, _ROWS_PER_ACT, _MOST_TOKENS = 12_000, 300, 32
_WRITTEN_WEIGHT = 5
_DECAY = 0.03
_FEATURE_SCALE = 0.5
_TOKEN_SCALE = torch.tensor([0.6, 1])[:, None]
_STEPS = 25
_MOST_TAKEN = 0.006
"""Of the written lines, by one new act."""
_LEAST_KEPT = 0.9
"""Of an act's own rows. This outranks the above, since an act may well be common."""


def fit_new_acts(
    trained: Trained,
    acts: Sequence[str],
    dialogs: Sequence[Dialog],
    written: Sequence[Dialog],
    random: Random,
) -> None:
    """`acts` are the last of the network's."""
    rows = [
        (text, its[0]) for d in dialogs for text, its in zip(d.texts, d.acts, strict=True) if its
    ]
    random.shuffle(rows)
    counters: dict[str, Iterator[int]] = defaultdict(count)
    rows = [(text, act) for text, act in rows if next(counters[act]) < _ROWS_PER_ACT]
    lines = list(dict.fromkeys(text for d in written for text in d.texts))[:_WRITTEN_LINES]
    tokens = Tokenizer(trained.tokenizer)([text for text, _ in rows] + lines)
    features = trained.network.features(tokens).cpu()
    is_act = torch.tensor([[act == each for each in acts] for _, act in rows])
    words = trained.network.encoder.words.weight.detach().cpu()
    model = _Regression(words, features, padded([row[:_MOST_TOKENS] for row in tokens]), len(acts))
    model.fit(is_act)
    model.store(trained, model.thresholds(is_act))


class _Regression(nn.Module):
    """Over texts of which the user's rows come first."""

    def __init__(self, words: Tensor, features: Tensor, tokens: Tensor, acts: int) -> None:
        super().__init__()
        self._words = functional.normalize(words) * words.shape[1] ** 0.5
        self._centre, self._scale = features.mean(dim=0), _FEATURE_SCALE / features.std()
        self._features, self._tokens = (features - self._centre) * self._scale, tokens
        present, self._places = torch.unique(tokens, return_inverse=True)
        self._present = self._words[present]
        self.by_features = nn.Parameter(torch.zeros(features.shape[1], acts))
        self.by_word = nn.Parameter(torch.zeros(words.shape[1], 2, acts))
        self.bias = nn.Parameter(torch.zeros(acts))

    def forward(self) -> Tensor:
        """(texts, acts)."""
        table = self._by_token(self._present)
        by_token = functional.embedding(self._places, table.flatten(1))
        by_token = by_token.view(*self._places.shape, *table.shape[1:])
        return self._features @ self.by_features + self.bias + pool_tokens(by_token, self._tokens)

    def fit(self, is_act: Tensor) -> None:
        optimizer = optim.LBFGS(self.parameters(), max_iter=_STEPS, line_search_fn="strong_wolfe")
        # Each act's rows weigh 1 in all, and so do the user's other rows if there are as many.
        ours = is_act.sum(dim=0)
        weights = torch.where(is_act, 1 / ours, 1 / ours.maximum(len(is_act) - ours))

        def loss() -> Tensor:
            optimizer.zero_grad()
            scores = self.forward()
            own, written = scores[: len(is_act)], scores[len(is_act) :]
            total = (functional.softplus(torch.where(is_act, -own, own)) * weights).sum()
            total += _WRITTEN_WEIGHT * functional.softplus(written).mean(dim=0).sum()
            total += _DECAY * (self.by_features.square().sum() + self.by_word.square().sum())
            total.backward()  # type: ignore[no-untyped-call]
            return total

        optimizer.step(loss)  # type: ignore[no-untyped-call]

    @torch.no_grad()
    def thresholds(self, is_act: Tensor) -> Tensor:
        """(acts,): the score from which each act is given."""
        scores = self.forward()
        own, written = scores[: len(is_act)], scores[len(is_act) :]
        highest = own.where(is_act, torch.nan).nanquantile(1 - _LEAST_KEPT, dim=0)
        return written.quantile(1 - _MOST_TAKEN, dim=0).minimum(highest).clamp(min=0)

    @torch.no_grad()
    def store(self, trained: Trained, thresholds: Tensor) -> None:
        added, new = trained.network.added, slice(-len(thresholds), None)
        assert added is not None
        weight = self.by_features * self._scale
        bias = self.bias - self._centre @ weight - thresholds
        added.by_features.weight[new].copy_(weight.T)
        added.by_features.bias[new].copy_(bias)
        added.by_token[:, :, new].copy_(self._by_token(self._words))

    def _by_token(self, words: Tensor) -> Tensor:
        return torch.einsum("td,dka->tka", words, self.by_word) * _TOKEN_SCALE
