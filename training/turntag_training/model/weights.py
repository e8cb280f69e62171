"""Reads a bundle's weights back out of its graphs. Nothing here needs torch."""

import numpy as np
import onnx
from numpy.typing import NDArray

from turntag.engine.bundle import ENCODER, HEAD, Bundle

Weights = dict[str, NDArray[np.float32]]

WORD_TABLE = "encoder.words.weight"
BYTE_ZERO = 128
"""The byte that stands for 0 in the weights of a `ByteCnn`."""


def bundle_weights(bundle: Bundle) -> Weights:
    """Every parameter, under its name in the `Network` that was trained."""
    weights = {
        weight.name: onnx.numpy_helper.to_array(weight).astype(np.float32)
        for graph in (ENCODER, HEAD)
        for weight in onnx.load_from_string(bundle.files[graph]).graph.initializer
    }
    return _from_bytes(weights) if "encoder.word_step" in weights else weights


def _from_bytes(stored: Weights) -> Weights:
    """The weights of the `Cnn` that a `ByteCnn` stands for."""
    weights = {name: value for name, value in stored.items() if not name.startswith("encoder.")}
    words = (stored[WORD_TABLE] - BYTE_ZERO) * stored["encoder.word_step"]
    weights[WORD_TABLE] = words[:, :-1]
    for bank in [name.removesuffix("table_step") for name in stored if name.endswith("table_step")]:
        step = stored[f"{bank}weight_step"] * stored[f"{bank}table_step"]
        filters = (stored[f"{bank}weight"] - BYTE_ZERO) * step
        weights[f"{bank}weight"] = filters[:, :-1]
        weights[f"{bank}bias"] = filters[0, -1] * words[-1, -1]
    return weights
