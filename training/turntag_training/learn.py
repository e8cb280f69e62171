"""From a corpus and a recipe to a trained network, by way of the recipe's teachers."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import torch
from platformdirs import user_cache_path
from rich.progress import Progress
from torch import Tensor

from turntag.engine.bundle import Bundle
from turntag.engine.text import Tokenizer
from turntag.errors import SetupError
from turntag_training.calibrate import calibrate, lean_away
from turntag_training.data.batches import Examples
from turntag_training.data.corpora.corpus import Corpus, Dialog
from turntag_training.data.vectors import source_bundle, source_version
from turntag_training.data.vocabulary import Reader, build_vocabulary
from turntag_training.fit import Fit, save_whole
from turntag_training.model.network import Network
from turntag_training.model.weights import WORD_TABLE, bundle_weights
from turntag_training.recipe import Recipe, load_recipe


@dataclass(frozen=True)
class Trained:
    network: Network
    tokenizer: str
    """The text of `tokenizer.json`."""
    adopted: bool = False
    """Whether it started from a bundle's layers."""

    def read(self, texts: list[str]) -> Tensor:
        """(texts, size): the encoder's features, on the CPU."""
        return self.network.features(Tokenizer(self.tokenizer)(texts)).cpu()


@dataclass(frozen=True)
class Run:
    corpus: Corpus
    recipe: Recipe
    seed: int = 0
    device: str = "cpu"

    @property
    def acts(self) -> list[str]:
        return [label.name for label in self.corpus.labels]

    def learn(self, progress: Progress) -> Trained:
        """Train, or go on from this run's checkpoint, and calibrate on the validation data."""
        require_device(self.device)
        targets = self._targets(progress)
        reading = self.recipe.words.taught and self._teachers
        trained = self.start(self._teachers[0].learn(progress).read if reading else None)
        network = trained.network.to(self.device)
        train = self.examples(self.corpus.train, trained)
        validation = self.examples(self.corpus.validation, trained)
        fit = Fit(network, self.recipe, train, validation, self.seed, self.checkpoint, targets)
        fit.run(progress)
        lean_away(network, [self.recipe.caution.get(act, 0) for act in self.acts])
        calibrate(network, validation)
        return trained

    def start(self, reader: Reader | None = None) -> Trained:
        """The network before any training."""
        torch.manual_seed(self.seed)
        words, bundle = self.recipe.words, source_bundle(self.recipe.words.vectors)
        texts = [
            text for d in self.corpus.train if d.source not in words.ignore for text in d.texts
        ]
        if bundle:  # Its encoder works only with its word vectors as they are.
            words = words.model_copy(update={"size": None, "scale": None})
        vocabulary = build_vocabulary(texts, words, reader)
        network = Network(self.recipe, vocabulary.vectors, len(self.corpus.labels))
        return Trained(network, vocabulary.tokenizer, bool(bundle and _adopt(network, bundle)))

    def examples(self, dialogs: list[Dialog], trained: Trained) -> Examples:
        return Examples(dialogs, self.acts, Tokenizer(trained.tokenizer))

    @cached_property
    def checkpoint(self) -> Path:
        """Named after all that decides the result, so only the same run can resume from it."""
        settings = self.recipe.model_dump_json(exclude={"description"})
        teachers = [teacher.checkpoint.name for teacher in self._teachers]
        run = (settings, teachers, source_version(self.recipe.words.vectors), self.seed, self.acts)
        name = hashlib.sha256(ascii((run, self.corpus.train, self.corpus.validation)).encode())
        return user_cache_path("turntag") / "checkpoints" / f"{name.hexdigest()[:16]}.pt"

    def probabilities(self, progress: Progress) -> Tensor:
        """This run's answers for the training data. They are kept for other students."""
        path = self.checkpoint.with_suffix(".answers")
        if not path.exists():
            trained = self.learn(progress)
            train = self.examples(self.corpus.train, trained)
            logits = trained.network.logits(train)
            save_whole(logits.masked_fill(~train.choices, -torch.inf).softmax(dim=1), path)
        probabilities: Tensor = torch.load(path)
        return probabilities

    @cached_property
    def _teachers(self) -> list["Run"]:
        """Each has a seed of its own, so naming a recipe twice makes an ensemble."""
        taught = [d for d in self.corpus.train if d.source not in self.recipe.untaught]
        corpus = replace(self.corpus, train=taught)
        return [
            Run(corpus, load_recipe(name), self.seed + number, self.device)
            for number, name in enumerate(self.recipe.teachers)
        ]

    def _targets(self, progress: Progress) -> Tensor | None:
        """(training utterances, acts): the teachers' mean probabilities, or zeros if untaught."""
        if not self._teachers:
            return None
        train, untaught = self.corpus.train, self.recipe.untaught
        taught = torch.tensor([d.source not in untaught for d in train for _ in d.texts])
        targets = torch.zeros(len(taught), len(self.corpus.labels))
        for name, teacher in zip(self.recipe.teachers, self._teachers, strict=True):
            progress.console.print(f"Teacher: {name}", markup=False)
            targets[taught] += teacher.probabilities(progress) / len(self._teachers)
        return targets


def require_device(device: str) -> None:
    if device == "cuda" and not torch.cuda.is_available():
        raise SetupError("PyTorch finds no CUDA device. Install its CUDA build, or use the CPU.")


def _adopt(network: Network, bundle: Bundle) -> bool:
    """Start from a bundle's layers, bottom up, for as long as they are built like ours.

    Returns whether any is.
    """
    theirs, ours = bundle_weights(bundle), network.state_dict()
    adopted = False
    for layer in ("encoder.", "projection.", "head.read.", "head.w."):
        names = [name for name in ours if name.startswith(layer) and name != WORD_TABLE]
        if any(name not in theirs or theirs[name].shape != ours[name].shape for name in names):
            break
        network.load_state_dict({name: torch.tensor(theirs[name]) for name in names}, strict=False)
        adopted |= bool(names)
    return adopted
