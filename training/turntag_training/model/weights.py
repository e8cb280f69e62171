"""Reads a bundle's weights back out of its graphs. Nothing here needs torch."""

import numpy as np
import onnx
from numpy.typing import NDArray

from turntag.engine.bundle import ENCODER, HEAD, Bundle

WORD_TABLE = "encoder.words.weight"


def bundle_weights(bundle: Bundle) -> dict[str, NDArray[np.float32]]:
    """Every parameter, under its name in the `Network` that was exported."""
    return {
        weight.name: onnx.numpy_helper.to_array(weight).astype(np.float32)
        for graph in (ENCODER, HEAD)
        for weight in onnx.load_from_string(bundle.files[graph]).graph.initializer
    }
