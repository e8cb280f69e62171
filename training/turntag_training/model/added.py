"""Acts that were added to a finished model.

Each has a score of its own, which travels at the end of the utterance's vector. The score is the
act's log-odds against all the older acts together, so the odds among those stay as they were.
"""

import torch
from torch import Tensor, nn

from turntag.engine.text import PADDING
from turntag_training.model.head import Head, HeadOptions

_NEVER = -1e4


class AddedScores(nn.Module):
    """From an utterance's features, and from its words, since the encoder may pass over those."""

    def __init__(self, tokens: int, features: int, acts: int) -> None:
        super().__init__()
        self.by_features = nn.Linear(features, acts)
        self.by_token = nn.Parameter(torch.zeros(tokens, 2, acts))

    def forward(self, tokens: Tensor, features: Tensor) -> Tensor:
        """(texts, length) ids and (texts, features) -> (texts, acts)."""
        scores: Tensor = self.by_features(features)
        return scores + pool_tokens(self.by_token[tokens], tokens)


def pool_tokens(scores: Tensor, tokens: Tensor) -> Tensor:
    """(texts, length, 2, acts) -> (texts, acts).

    A token's first score adds to the others', and of the second, the highest ones decide.
    """
    real = (tokens != PADDING).float()[:, :, None]
    together = (scores[:, :, 0] * real).sum(dim=1) / real.sum(dim=1).sqrt()
    return together + (scores[:, :, 1] + _NEVER * (1 - real)).logsumexp(dim=1)


class HeadWithAddedActs(Head):
    def __init__(self, options: HeadOptions, vector_size: int, classes: int, added: int) -> None:
        super().__init__(options, vector_size - added, classes - added)
        self.by_history = nn.Linear(self.u.in_features, added, bias=False)

    def forward(self, s: Tensor, speakers: Tensor) -> Tensor:
        added = self.by_history.out_features
        y = self.hidden(s[:, :, :-added], speakers)
        older = self.u(y)
        scores = s[:, -1, -added:] + self.by_history(y)
        return torch.cat([older, older.logsumexp(dim=1, keepdim=True) + scores], dim=1)
