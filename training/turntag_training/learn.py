"""From a corpus and a recipe to a trained network, by way of the recipe's teachers."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from platformdirs import user_cache_path
from rich.progress import Progress
from torch import Tensor

from turntag.engine.bundle import Bundle
from turntag.engine.text import Tokenizer
from turntag.errors import SetupError
from turntag_training.data.batches import Examples
from turntag_training.data.corpora.corpus import Corpus, Dialog
from turntag_training.data.vectors import source_bundle, source_version
from turntag_training.data.vocabulary import build_vocabulary, tokenizer_definition
from turntag_training.fit import Fit, negative_log_likelihood, save_whole
from turntag_training.model.network import Network
from turntag_training.model.weights import WORD_TABLE, bundle_weights
from turntag_training.recipe import Recipe, load_recipe

_TEMPERATURES = torch.logspace(-0.5, 0.7, 121)


@dataclass(frozen=True)
class Trained:
    network: Network
    tokenizer: str
    """The text of `tokenizer.json`."""


@dataclass(frozen=True)
class Run:
    corpus: Corpus
    recipe: Recipe
    seed: int = 0
    device: str = "cpu"

    def learn(self, progress: Progress) -> Trained:
        """Train, or go on from this run's checkpoint, and calibrate on the validation data."""
        if self.device == "cuda" and not torch.cuda.is_available():
            raise SetupError(
                "PyTorch finds no CUDA device. Install its CUDA build, or use the CPU."
            )
        teaching = self._teaching(progress)
        trained = self.start()
        network = trained.network.to(self.device)
        train = self.examples(self.corpus.train, trained)
        validation = self.examples(self.corpus.validation, trained)
        Fit(network, self.recipe, train, validation, self.seed, self.checkpoint, teaching).run(
            progress
        )
        _calibrate(network, validation)
        return trained

    def start(self) -> Trained:
        """The network before any training."""
        torch.manual_seed(self.seed)
        texts = [text for dialog in self.corpus.train for text in dialog.texts]
        words, bundle = self.recipe.words, source_bundle(self.recipe.words.vectors)
        if bundle:  # Its encoder works only with its word vectors as they are.
            words = words.model_copy(update={"size": None, "scale": None})
        tokens, word_vectors = build_vocabulary(texts, words)
        network = Network(self.recipe, word_vectors, len(self.corpus.labels))
        if bundle:
            _adopt(network, bundle)
        return Trained(network, tokenizer_definition(tokens))

    def examples(self, dialogs: list[Dialog], trained: Trained) -> Examples:
        acts = [label.name for label in self.corpus.labels]
        return Examples(dialogs, acts, Tokenizer(trained.tokenizer))

    @property
    def checkpoint(self) -> Path:
        """Named after all that decides the result, so only the same run can resume from it."""
        settings = self.recipe.model_dump_json(exclude_defaults=True, exclude={"description"})
        run = (settings, source_version(self.recipe.words.vectors), self.seed)
        name = hashlib.sha256(ascii((run, self.corpus.train, self.corpus.validation)).encode())
        return user_cache_path("turntag") / "checkpoints" / f"{name.hexdigest()[:16]}.pt"

    def _teaching(self, progress: Progress) -> Tensor | None:
        """Each teacher has a seed of its own, so naming a recipe twice makes an ensemble."""
        if not self.recipe.teachers:
            return None
        train, untaught = self.corpus.train, self.recipe.untaught
        corpus = replace(self.corpus, train=[d for d in train if d.source not in untaught])
        taught = torch.tensor([d.source not in untaught for d in train for _ in d.texts])
        teaching = torch.zeros(len(taught), len(corpus.labels))
        for number, name in enumerate(self.recipe.teachers):
            progress.console.print(f"Teacher {number + 1}: {name}", markup=False)
            teacher = Run(corpus, load_recipe(name), self.seed + number, self.device)
            teaching[taught] += teacher.lesson(progress) / len(self.recipe.teachers)
        return teaching

    def lesson(self, progress: Progress) -> Tensor:
        """This run's probabilities for the training data. They are kept for other students."""
        path = self.checkpoint.with_suffix(".lesson")
        if not path.exists():
            trained = self.learn(progress)
            train = self.examples(self.corpus.train, trained)
            logits = trained.network.logits(train)
            save_whole(logits.masked_fill(~train.choices, -torch.inf).softmax(dim=1), path)
        probabilities: Tensor = torch.load(path)
        return probabilities


def _adopt(network: Network, bundle: Bundle) -> None:
    """Start from a bundle's layers, bottom up, for as long as they are built like ours."""
    theirs, ours = bundle_weights(bundle), network.state_dict()
    for layer in ("encoder.", "projection.", "head.w."):
        names = [name for name in ours if name.startswith(layer) and name != WORD_TABLE]
        if any(name not in theirs or theirs[name].shape != ours[name].shape for name in names):
            return
        network.load_state_dict({name: torch.tensor(theirs[name]) for name in names}, strict=False)


@torch.no_grad()
def _calibrate(network: Network, validation: Examples) -> None:
    """Divide the last layer by the temperature that makes the validation acts likeliest.

    As in Platt scaling, each of n labels is doubted by 1 / (n + 2). Otherwise a few answers that
    are all right would make the model certain of everything.
    """
    logits = network.logits(validation)[validation.labelled]
    right, doubt = validation.allowed[validation.labelled], 1 / (len(logits) + 2)
    losses = [
        negative_log_likelihood(scaled, right).lerp(negative_log_likelihood(scaled, ~right), doubt)
        for scaled in (logits / t for t in _TEMPERATURES)
    ]
    temperature = _TEMPERATURES[torch.stack(losses).argmin()].item()
    for parameter in network.head.u.parameters():
        parameter.div_(temperature)
