"""The whole model: an encoder for each utterance, then the head over a window of vectors."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from turntag.engine.text import PADDING
from turntag_training.data.batches import Batch, Examples
from turntag_training.model.head import Head
from turntag_training.recipe import Recipe

_SCORING_BATCH = 512


class Network(nn.Module):
    def __init__(self, recipe: Recipe, word_vectors: Tensor, classes: int) -> None:
        super().__init__()
        words = nn.Embedding(len(word_vectors), word_vectors.shape[1], padding_idx=PADDING)
        words.weight = nn.Parameter(word_vectors, requires_grad=recipe.fit.word_rate > 0)
        self.encoder = recipe.encoder.build(words)
        self.dropout = nn.Dropout(recipe.dropout)
        self.vector_size = recipe.vector_size or self.encoder.size
        self.projection = nn.Sequential()
        if recipe.vector_size:
            self.projection.extend(
                [nn.Linear(self.encoder.size, self.vector_size), nn.LayerNorm(self.vector_size)]
            )
        self.head = Head(recipe.head, self.vector_size, classes)

    def forward(self, batch: Batch) -> Tensor:
        """(utterances, classes) logits."""
        vectors = self.projection(self.dropout(self.encoder.encode(batch.tokens)))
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
        self.eval()
        return torch.cat([self(batch).cpu() for batch in examples.in_order(_SCORING_BATCH)])
