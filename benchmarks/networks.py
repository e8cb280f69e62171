"""The default model as it would ordinarily be written, and untrained models with other encoders."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from benchmarks.workload import Utterance
from turntag.engine.bundle import DEFAULT_MODEL, TOKENIZER, Bundle, Manifest
from turntag.engine.text import PADDING, Tokenizer, Tokens
from turntag_training.data.batches import Examples
from turntag_training.data.corpora.corpus import Corpus, Dialog
from turntag_training.learn import Run
from turntag_training.model.encoders.cnn import Cnn, Filters
from turntag_training.model.encoders.encoder import Encoder
from turntag_training.model.encoders.windows import shifted
from turntag_training.model.export import export_files
from turntag_training.model.network import Network, padded
from turntag_training.model.weights import WORD_TABLE, bundle_weights
from turntag_training.recipe import Recipe
from turntag_training.train import make_bundle, write_bundle

PYTORCH_BATCH = 64


class _OrdinaryCnn(Encoder):
    """A `Cnn`'s weights without its tables: embed, multiply each window, and pool.

    `MatMul` is faster here than `Conv`, in PyTorch and in ONNX Runtime.
    """

    def __init__(self, cnn: Cnn) -> None:
        super().__init__(cnn.words, cnn.size)
        self.filters = cnn.filters

    def forward(self, tokens: Tensor) -> Tensor:
        padding = torch.where(tokens == PADDING, -1e4, 0.0)[:, :, None]
        pooled = []
        for filters in self.filters:
            assert isinstance(filters, Filters)
            windows = self.words(torch.stack(shifted(tokens, filters.height), dim=2)).flatten(2)
            c = windows @ filters.weight.flatten(0, 1) + padding
            pooled.append(c.amax(dim=1) + filters.bias)
        return functional.relu(torch.cat(pooled, dim=1))

    def encode(self, rows: Sequence[Tokens]) -> Tensor:
        return self.forward(padded(rows))


class OrdinaryModel:
    """The default model's weights in PyTorch, as floats."""

    def __init__(self) -> None:
        bundle = Bundle.open(DEFAULT_MODEL)
        weights = {name: torch.tensor(array) for name, array in bundle_weights(bundle).items()}
        self._acts = [label.name for label in bundle.manifest.labels]
        self._tokenizer = bundle.files[TOKENIZER].decode()
        self._tokenize = Tokenizer(self._tokenizer)
        encoder = bundle.manifest.recipe["encoder"] | {"in_bytes": False}
        recipe = _plain_recipe(bundle.manifest, encoder=encoder)
        self._network = Network(recipe, weights[WORD_TABLE], len(self._acts)).eval()
        self._network.load_state_dict(weights)
        assert isinstance(self._network.encoder, Cnn)
        self._network.encoder = _OrdinaryCnn(self._network.encoder)
        torch.set_num_threads(1)

    @torch.inference_mode()
    def label(self, conversations: list[list[Utterance]]) -> list[str]:
        """Every act, from padded batches of whole conversations."""
        examples = Examples(_dialogs(conversations), self._acts, self._tokenize)
        return [
            self._acts[best]
            for batch in examples.in_order(PYTORCH_BATCH)
            for best in self._network(batch).softmax(dim=1).argmax(dim=1).tolist()
        ]

    def export(self, folder: Path) -> Path:
        """Write the two ONNX graphs, the tokenizer and the acts, as the peers read them."""
        folder.mkdir()
        for name, content in export_files(self._network, self._tokenizer).items():
            (folder / name).write_bytes(content)
        (folder / "acts.txt").write_text("\n".join(self._acts))
        return folder


def untrained_bundle(
    folder: Path, encoder: str, word_size: int, conversations: list[list[Utterance]]
) -> Path:
    """The default model with another encoder and random weights, which take just as long."""
    manifest = Bundle.open(DEFAULT_MODEL).manifest
    corpus = Corpus(manifest.labels, _dialogs(conversations), [], [])
    run = Run(corpus, _plain_recipe(manifest, encoder={"kind": encoder}, words={"size": word_size}))
    write_bundle(make_bundle(encoder, run, run.start()), folder / encoder)
    return folder / encoder


def _plain_recipe(manifest: Manifest, **changes: object) -> Recipe:
    """A bundle's recipe, without what only its training needed."""
    return Recipe.model_validate(manifest.recipe | {"teachers": [], "fit": {}} | changes)


def _dialogs(conversations: list[list[Utterance]]) -> list[Dialog]:
    return [Dialog.of((row["speaker"], row["text"], ()) for row in rows) for rows in conversations]
