"""Turns a trained network into the files of a bundle, and checks them against torch."""

import warnings
from io import BytesIO
from random import Random

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from turntag.engine.bundle import ENCODER, HEAD, TOKENIZER, Bundle
from turntag.engine.runtime import Model
from turntag.engine.text import Tokenizer
from turntag.errors import BundleError
from turntag.tagger import Tagger
from turntag_training.data.batches import Examples
from turntag_training.data.corpora.corpus import Dialog
from turntag_training.model.network import Network

# A bundle rounds its vectors to fp16 and torch does not, which moves probabilities by about 1e-3.
TOLERANCE = 1e-2

_OPSET = 18
_TRACED_BATCH, _TRACED_LENGTH = 3, 11
_CHECKED_DIALOGS = (1, 2, 7, 40)
_CHECKED_WORDS = (0, 1, 1, 2, 3, 4, 6, 13, 13, 29, 150)


class _EncoderGraph(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.encoder, self.projection = network.encoder, network.projection
        self.added = network.added

    def forward(self, tokens: Tensor) -> Tensor:
        features = self.encoder(tokens)
        vectors: Tensor = self.projection(features)
        if self.added is not None:
            vectors = torch.cat([vectors, self.added(tokens, features)], dim=1)
        return vectors.half()


class _HeadGraph(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.head = network.head

    def forward(self, vectors: Tensor, speakers: Tensor) -> Tensor:
        logits: Tensor = self.head(vectors.float(), speakers)
        return logits.softmax(dim=1)


def export_files(network: Network, tokenizer: str) -> dict[str, bytes]:
    """The two graphs and the tokenizer. The network is left with the very weights of the files."""
    if not all(weights.half().isfinite().all() for weights in network.parameters()):
        raise BundleError("Training diverged, so no bundle was written. Lower the learning rate.")
    network.encoder = network.cpu().encoder.compact()
    network.half().float().eval()
    window = (_TRACED_BATCH, network.head.options.window)
    tokens = torch.ones(_TRACED_BATCH, _TRACED_LENGTH, dtype=torch.int64)
    turns = {
        "vectors": torch.zeros(*window, network.vector_size, dtype=torch.float16),
        "speakers": torch.zeros(window, dtype=torch.int64),
    }
    return {
        TOKENIZER: tokenizer.encode(),
        ENCODER: _to_onnx(_EncoderGraph(network), {"tokens": tokens}, "vectors"),
        HEAD: _to_onnx(_HeadGraph(network), turns, "probabilities"),
    }


def verify(bundle: Bundle, network: Network) -> None:
    """Refuse a bundle that differs from torch, at lengths and batch sizes it was not traced at."""
    tagger = Tagger(Model(bundle))
    tokenize = Tokenizer(bundle.files[TOKENIZER].decode())
    acts = tagger.model.acts
    random, words = Random(0), tokenize.vocabulary
    for size in _CHECKED_DIALOGS:
        dialog = Dialog.of(
            (
                random.choice(["a", "b", "c", None]),
                " ".join(random.choices(words, k=random.choice(_CHECKED_WORDS))) or "\0",
                (),
            )
            for _ in range(size)
        )
        expected = network.logits(Examples([dialog], acts, tokenize)).softmax(dim=1)
        served = []
        for label in tagger.label(dialog.utterances(), top_k=len(acts)):
            chances = {other.act: other.probability for other in label.alternatives}
            served.append([chances.get(act, label.confidence) for act in acts])
        difference = np.abs(np.array(served) - expected.numpy()).max()
        if not difference <= TOLERANCE:
            raise BundleError(
                f"The exported model differs from the trained one by {difference:.3f} in a "
                "probability, so no bundle was written."
            )


def _to_onnx(module: nn.Module, inputs: dict[str, Tensor], output: str) -> bytes:
    axes = {name: {0: "batch"} for name in [*inputs, output]}
    if "tokens" in inputs:
        axes["tokens"][1] = "length"
    traced = BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter warns of shapes that it might freeze; `verify` finds out if it did.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            traced,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=[output],
            dynamic_axes=axes,
            opset_version=_OPSET,
            dynamo=False,
            do_constant_folding=False,  # It would store the CNN's tables, ten times the size.
        )
    model = onnx.load_from_string(traced.getvalue())
    _keep_unused_inputs(model.graph, inputs)
    _drop_lone_concats(model.graph)
    _store_in_fp16(model.graph)
    content: bytes = model.SerializeToString()
    return content


def _keep_unused_inputs(graph: onnx.GraphProto, inputs: dict[str, Tensor]) -> None:
    """Tracing drops `speakers` from a head that ignores them, but every bundle takes the same."""
    for name in inputs.keys() - {used.name for used in graph.input}:
        kind = onnx.helper.np_dtype_to_tensor_dtype(inputs[name].numpy().dtype)
        shape = ["batch", *inputs[name].shape[1:]]
        graph.input.append(onnx.helper.make_tensor_value_info(name, kind, shape))


def _drop_lone_concats(graph: onnx.GraphProto) -> None:
    """ONNX Runtime removes an Identity, but would spend microseconds on joining one tensor."""
    for node in graph.node:
        if node.op_type == "Concat" and len(node.input) == 1:
            node.op_type = "Identity"
            del node.attribute[:]


def _store_in_fp16(graph: onnx.GraphProto) -> None:
    """Halve the file. ONNX Runtime casts the weights back once, when it loads."""
    widened = {}
    for weight in graph.initializer:
        if weight.data_type == onnx.TensorProto.FLOAT:
            values = onnx.numpy_helper.to_array(weight).astype(np.float16)
            weight.CopyFrom(onnx.numpy_helper.from_array(values, weight.name))
            widened[weight.name] = f"{weight.name}.fp32"
    for node in graph.node:
        node.input[:] = [widened.get(name, name) for name in node.input]
    for name, wide in widened.items():
        graph.node.insert(
            0, onnx.helper.make_node("Cast", [name], [wide], to=onnx.TensorProto.FLOAT)
        )
