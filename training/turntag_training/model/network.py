"""The whole model: an encoder for each utterance, then the head over a window of vectors."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from turntag.engine.text import PADDING, Tokens
from turntag_training.data.batches import Batch, Examples
from turntag_training.model.added import AddedScores, HeadWithAddedActs
from turntag_training.model.head import Head
from turntag_training.recipe import Recipe

_SCORING_BATCH = 512


class Network(nn.Module):
    def __init__(self, recipe: Recipe, word_vectors: Tensor, classes: int) -> None:
        super().__init__()
        words = nn.Embedding(len(word_vectors), word_vectors.shape[1], padding_idx=PADDING)
        words.sparse = recipe.fit.sparse_words
        words.weight = nn.Parameter(word_vectors, requires_grad=recipe.fit.word_rate > 0)
        self.encoder = recipe.encoder.build(words)
        self.dropout = nn.Dropout(recipe.dropout)
        size, added = recipe.vector_size or self.encoder.size, recipe.added_acts
        self.vector_size = size + added
        self.projection = nn.Sequential()
        if recipe.vector_size:
            self.projection.extend([nn.Linear(self.encoder.size, size), nn.LayerNorm(size)])
        self.added = AddedScores(len(word_vectors), self.encoder.size, added) if added else None
        self.head = (
            HeadWithAddedActs(recipe.head, self.vector_size, classes, added)
            if added
            else Head(recipe.head, size, classes)
        )

    def forward(self, batch: Batch) -> Tensor:
        """(utterances, classes) logits."""
        return self._classify(self._vectors(batch.tokens), batch)

    def _vectors(self, rows: Sequence[Tokens]) -> Tensor:
        features = self.dropout(self.encoder.encode(rows))
        vectors: Tensor = self.projection(features)
        if self.added is None:
            return vectors
        return torch.cat([vectors, self.added(padded(rows).to(vectors.device), features)], dim=1)

    def _classify(self, vectors: Tensor, batch: Batch) -> Tensor:
        # Row 0 stands for missing history, so each window counts its rows from 1.
        ages = torch.arange(self.head.options.window).flip(0)
        rows = torch.arange(1, len(vectors) + 1)[:, None] - ages
        rows = (rows * (ages <= batch.depths[:, None])).to(vectors.device)
        windows = functional.embedding(rows, functional.pad(vectors, (0, 0, 1, 0)))
        speakers = functional.pad(batch.speakers.to(vectors.device), (1, 0))[rows]
        logits: Tensor = self.head(windows, speakers)
        return logits

    @torch.no_grad()
    def logits(self, examples: Examples) -> Tensor:
        """(utterances, classes) on the CPU, each from its whole history."""
        batches = list(examples.in_order(_SCORING_BATCH))
        numbers: dict[tuple[int, ...], int] = {}
        rows = [[numbers.setdefault(tuple(t), len(numbers)) for t in b.tokens] for b in batches]
        vectors = self._in_parts(self._vectors, list(numbers))  # Each distinct text only once.
        pairs = zip(rows, batches, strict=True)
        return torch.cat([self._classify(vectors[its], batch).cpu() for its, batch in pairs])

    def features(self, rows: Sequence[Tokens]) -> Tensor:
        """(texts, size): what the encoder makes of any number of texts."""
        return self._in_parts(self.encoder.encode, rows)

    @torch.no_grad()
    def _in_parts(
        self, encode: Callable[[Sequence[Tokens]], Tensor], rows: Sequence[Tokens]
    ) -> Tensor:
        self.eval()
        starts = range(0, len(rows), _SCORING_BATCH)
        return torch.cat([encode(rows[at : at + _SCORING_BATCH]) for at in starts])


def padded(rows: Sequence[Tokens]) -> Tensor:
    """(texts, length)."""
    tokens = np.full((len(rows), max(map(len, rows))), PADDING)
    for at, row in enumerate(rows):
        tokens[at, : len(row)] = row
    return torch.from_numpy(tokens)
