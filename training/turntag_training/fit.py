"""The training loop: early stopping on validation data, and a checkpoint to resume from."""

import math
import time
from collections.abc import Callable
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import torch
from rich.progress import Progress
from torch import Tensor, optim

from turntag_training.data.batches import Examples, Stretch
from turntag_training.loss import Loss
from turntag_training.model.network import Network
from turntag_training.recipe import FitOptions, Recipe

_CHECKPOINT_EVERY_S = 60
_WARM_UP = 0.05

_OPTIMIZERS: dict[str, Callable[..., optim.Optimizer]] = {
    "adamw": partial(optim.AdamW, fused=True),
    "adadelta": partial(optim.Adadelta, rho=0.95),
    "adagrad": partial(optim.Adagrad, fused=True),
}


@dataclass
class _Position:
    """How far a run has come, and its best weights so far."""

    epoch: int = 0
    step: int = 0
    best_epoch: int = 0
    best_accuracy: float = -1
    best_weights: dict[str, Tensor] = field(default_factory=dict)


@dataclass
class Fit:
    """One run. Every random choice follows from the seed, so a resumed run ends the same."""

    network: Network
    recipe: Recipe
    train: Examples
    validation: Examples
    seed: int
    checkpoint: Path
    targets: Tensor | None = None
    """(training utterances, classes): the teachers' probabilities, or zeros for none."""

    def __post_init__(self) -> None:
        self._options = self.recipe.fit
        self._optimizers = _optimizers(self.network, self._options)
        self._rates = [group["lr"] for group in self._groups]
        self._kept = deepcopy(self.network) if self._options.average else self.network
        if self._options.sparse_words:
            self._kept.encoder.words = self.network.encoder.words
        self._loss = Loss(self.recipe, self.train, self.targets)
        self._at = _Position()
        self._saved_at = time.monotonic()

    def run(self, progress: Progress) -> None:
        """Leave the network with the weights that did best on the validation data."""
        if self.checkpoint.exists():
            self._restore()
            progress.console.print(f"Resuming in epoch {self._at.epoch + 1}.")
        at, options = self._at, self._options
        epochs = max(options.epochs, math.ceil(options.min_steps / len(self._plan(0))))
        task = progress.add_task("Training", total=epochs)
        while at.epoch < epochs and at.epoch - at.best_epoch <= options.patience:
            plan = self._plan(at.epoch)
            self.network.train()
            while at.step < len(plan):
                done = at.epoch + (at.step + 0.5) / len(plan)
                self._step(plan[at.step], done / epochs)
                at.step += 1
                progress.update(task, completed=done)
                if time.monotonic() - self._saved_at > _CHECKPOINT_EVERY_S:
                    self._save()
            score = accuracy(self._kept.logits(self.validation), self.validation)
            progress.console.print(f"Epoch {at.epoch + 1}: {score:.2%} on validation data")
            if score >= at.best_accuracy:
                at.best_epoch, at.best_accuracy = at.epoch, score
                at.best_weights = deepcopy(self._kept.state_dict())
            at.epoch, at.step = at.epoch + 1, 0
        progress.remove_task(task)
        self._save()
        self.network.load_state_dict(at.best_weights)

    @property
    def _groups(self) -> list[dict[str, Any]]:
        return [group for optimizer in self._optimizers for group in optimizer.param_groups]

    def _plan(self, epoch: int) -> list[list[Stretch]]:
        random = Random(f"{self.seed} {epoch}")
        return self.train.plan_epoch(self._options, self.recipe.augment, random)

    def _step(self, stretches: list[Stretch], done: float) -> None:
        random = Random(f"{self.seed} {self._at.epoch} {self._at.step}")
        torch.manual_seed(random.getrandbits(63))
        if self._options.schedule == "linear":
            factor = min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
            for group, rate in zip(self._groups, self._rates, strict=True):
                group["lr"] = rate * factor
        batch = self.train.batch(stretches, self.recipe.augment, random)
        self.network.zero_grad()
        self._loss(self.network(batch), batch).backward()  # type: ignore[no-untyped-call]
        for optimizer in self._optimizers:
            optimizer.step()
        if self._options.average:
            for kept, new in zip(self._kept.parameters(), self.network.parameters(), strict=True):
                if new.requires_grad and kept is not new:
                    kept.data.lerp_(new.data, 1 - self._options.average)

    def _save(self) -> None:
        state = {
            "network": self.network.state_dict(),
            "kept": self._kept.state_dict(),
            "optimizers": [optimizer.state_dict() for optimizer in self._optimizers],
            "position": asdict(self._at),
        }
        save_whole(state, self.checkpoint)
        self._saved_at = time.monotonic()

    def _restore(self) -> None:
        state = torch.load(self.checkpoint, map_location="cpu")
        self.network.load_state_dict(state["network"])
        self._kept.load_state_dict(state["kept"])
        for optimizer, its_state in zip(self._optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(its_state)
        self._at = _Position(**state["position"])


def accuracy(logits: Tensor, examples: Examples) -> float:
    right = examples.allowed.gather(1, logits.argmax(dim=1, keepdim=True))
    return right[examples.labelled].float().mean().item()


def save_whole(value: object, path: Path) -> None:
    """An interruption leaves the file that was there."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial_file = path.with_suffix(".partial")
    torch.save(value, partial_file)
    partial_file.replace(path)


def _optimizers(network: Network, options: FitOptions) -> list[optim.Optimizer]:
    words = network.encoder.words.weight
    groups = [
        ([words], options.word_rate, options.word_decay),
        ([p for p in network.encoder.parameters() if p is not words], options.encoder_rate, 1),
        ([*network.projection.parameters(), *network.head.parameters()], 1, 1),
    ]
    settings = [
        {
            "params": group,
            "lr": options.learning_rate * rate,
            "weight_decay": options.weight_decay * decay,
        }
        for group, rate, decay in groups
    ]
    dense = _OPTIMIZERS[options.optimizer]
    if options.sparse_words:
        return [optim.SparseAdam(settings[:1]), dense(settings[1:])]
    return [dense(settings)]
