"""What training makes small: how far a batch's logits are from its labels and its teachers."""

import torch
from torch import Tensor
from torch.nn import functional

from turntag_training.data.batches import Batch, Examples
from turntag_training.recipe import Recipe


class Loss:
    def __init__(self, recipe: Recipe, examples: Examples, targets: Tensor | None) -> None:
        """`targets` is (utterances, acts): the teachers' probabilities, or zeros for none."""
        self._allowed, self._targets = examples.allowed, targets
        self._teacher_share = recipe.teacher_share
        self._never_first = torch.tensor([act in recipe.never_first for act in examples.acts])
        weight_of = recipe.fit.speaker_weights.get
        self._weights = torch.tensor([weight_of(n or "", 1.0) for n in examples.speaker_names])

    def __call__(self, logits: Tensor, batch: Batch) -> Tensor:
        logits = logits.cpu()
        # A stretch can begin after the words that an utterance continues. Any other act then fits.
        possible = ~(batch.is_first[:, None] & self._never_first)
        allowed = self._allowed[batch.rows] & possible
        allowed = torch.where(allowed.any(dim=1, keepdim=True), allowed, possible)
        losses = negative_log_likelihoods(logits, allowed)
        if self._targets is not None:
            targets = functional.normalize(self._targets[batch.rows] * possible, p=1)
            taught = functional.cross_entropy(logits, targets, reduction="none")
            losses = torch.lerp(losses, taught, self._teacher_share * targets.sum(dim=1))
        return (losses * self._weights[batch.rows]).mean()


def negative_log_likelihoods(logits: Tensor, allowed: Tensor) -> Tensor:
    """For each row, -log P(any allowed act). With one allowed act, that is the cross-entropy."""
    return logits.logsumexp(1) - logits.masked_fill(~allowed, -torch.inf).logsumexp(1)
