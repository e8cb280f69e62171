"""A way for the head to read its history, other than the paper's vectors side by side.

One small layer sums up each turn, wherever it stands. So a long history needs few weights, and
what is learnt about the last turn holds for those before it too.
"""

import torch
from torch import Tensor, nn


class Summaries(nn.Module):
    def __init__(
        self, turns: int, turn_size: int, vector_size: int, summary: int, memory: int | None
    ) -> None:
        """A turn starts with its utterance's vector, and may have more after it."""
        super().__init__()
        self.vector_size = vector_size
        self.size = turns * summary + vector_size + (memory or 0)
        self.summarise = nn.Linear(turn_size, summary)
        self.gru = nn.GRU(summary, memory, batch_first=True) if memory else None

    def forward(self, turns: Tensor) -> Tensor:
        """(batch, turns, turn_size) -> (batch, size): the summaries, and the last vector whole."""
        summaries = self.summarise(turns).relu()
        parts = [summaries.flatten(1), turns[:, -1, : self.vector_size]]
        if self.gru:
            _, [last_state] = self.gru(summaries)
            parts.append(last_state)
        return torch.cat(parts, dim=1)
