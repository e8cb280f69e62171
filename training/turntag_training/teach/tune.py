"""The short training run that learns the user's rows and holds all else in place."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from random import Random

import torch
from rich.progress import Progress
from torch import Tensor, nn, optim
from torch.nn import functional

from turntag.engine.text import Tokenizer
from turntag_training.data.batches import Batch, Examples
from turntag_training.data.corpora.corpus import Dialog
from turntag_training.learn import Trained
from turntag_training.loss import negative_log_likelihoods
from turntag_training.recipe import AugmentOptions
from turntag_training.reports.evaluate import YES
from turntag_training.teach.practice import Practice

_MIN_STEPS, _WARM_UP_STEPS = 300, 20
_PASSES = 4
"""Over a file that is too large for the least number of steps."""
_OWN_PER_STEP, _WRITTEN_PER_STEP = 12, 20
_RATE = 2.5e-4
_OWN_WEIGHT = 0.04
_ADDED_WEIGHT = 3.0
"""Rows of an added act count more, since they have to stand for many that the user never wrote."""
_YES_WEIGHT = 1.2
"""The extra cost of making a yes likelier than the parent had it."""
_VARIED = AugmentOptions(no_punctuation=0.25, no_speakers=0.1, typing=0.2)


@dataclass
class Tuning:
    trained: Trained
    acts: list[str]
    practice: Practice
    written: Sequence[Dialog]
    random: Random

    def __post_init__(self) -> None:
        self._network = self.trained.network.eval()  # Dropout would move its answers.
        for layer in self._network.modules():
            if isinstance(layer, nn.RNNBase):
                layer.train()  # cuDNN gives its gradients only in this mode.
        # The word vectors stay, so that what is learnt of a word reaches the words like it.
        self._network.encoder.words.requires_grad_(False)
        if self._network.added is not None:
            self._network.added.by_token.requires_grad_(False)
        self._start = deepcopy(self._network).requires_grad_(False)
        self._tokenize = Tokenizer(self.trained.tokenizer)

    def run(self, progress: Progress) -> None:
        optimizer = optim.Adam(self._network.parameters(), _RATE, fused=True)
        steps = max(_MIN_STEPS, _PASSES * len(self.practice) // _OWN_PER_STEP)
        schedule = optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / _WARM_UP_STEPS, 1 - step / steps)
        )
        for _ in progress.track(range(steps), description="Training"):
            optimizer.zero_grad()
            (_OWN_WEIGHT * self._own_loss() + self._drift()).backward()  # type: ignore[no-untyped-call]
            optimizer.step()
            schedule.step()

    def _own_loss(self) -> Tensor:
        examples, batch = self._batch([self.practice.draw() for _ in range(_OWN_PER_STEP)])
        logits = self._network(batch)[examples.labelled]
        allowed = examples.allowed[examples.labelled].to(logits.device)
        is_added = allowed[:, self._network.head.u.out_features :].any(dim=1)
        losses = negative_log_likelihoods(logits, allowed)
        return torch.where(is_added, _ADDED_WEIGHT * losses, losses).mean()

    def _drift(self) -> Tensor:
        """How far the answers on written conversations have moved since the start."""
        _, batch = self._batch(self.random.choices(self.written, k=_WRITTEN_PER_STEP))
        was: Tensor = self._start(batch).softmax(dim=1)
        now: Tensor = self._network(batch).log_softmax(dim=1)
        drift = functional.kl_div(now, was, reduction="batchmean")
        if YES in self.acts:
            yes = self.acts.index(YES)
            drift = drift + _YES_WEIGHT * (now[:, yes].exp() - was[:, yes]).relu().mean()
        return drift

    def _batch(self, dialogs: list[Dialog]) -> tuple[Examples, Batch]:
        examples = Examples(dialogs, self.acts, self._tokenize)
        return examples, examples.batch(examples.dialogs, _VARIED, self.random)
