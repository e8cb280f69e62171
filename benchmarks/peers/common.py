"""What the peers share: their settings, and the ordinary ONNX export behind a plain interface."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from turntag.engine.text import Tokenizer, pad_by_length

SETTINGS: dict[str, Any] = json.loads(os.environ["PEER_SETTINGS"])

Answer = dict[str, str | float | None]

_TOKENS_PER_CALL = 512
_CALL_COST = 16  # In tokens. It is less than for turntag's tables, as a token costs more.


class Predictor:
    """It has turntag's tokenizer, and also groups a batch by length, which saves it padding."""

    def __init__(self) -> None:
        folder = Path(SETTINGS["export"])
        self._acts = (folder / "acts.txt").read_text().split()
        self._tokenize = Tokenizer((folder / "tokenizer.json").read_text(encoding="utf-8"))
        self._encoder = _session(folder / "encoder.onnx")
        self._head = _session(folder / "head.onnx")
        _, self.window, self.vector_size = self._head.get_inputs()[0].shape

    def encode(self, text: str) -> NDArray[np.float16]:
        return self._encode(np.array(self._tokenize([text])))

    def classify(self, vectors: NDArray[np.float16], speakers: NDArray[np.int64]) -> list[Answer]:
        [probabilities] = self._head.run(None, {"vectors": vectors, "speakers": speakers})
        best = zip(probabilities.argmax(1).tolist(), probabilities.max(1).tolist(), strict=True)
        return [{"act": self._acts[act], "confidence": confidence} for act, confidence in best]

    def label(self, texts: list[str]) -> list[Answer]:
        """Each text as the first of a conversation: there is no history to keep."""
        vectors = np.zeros((len(texts), self.window, self.vector_size), np.float16)
        if len(texts) == 1:
            vectors[:, -1] = self.encode(texts[0])
        else:
            ids = self._tokenize.pack(texts)
            for rows, tokens in pad_by_length(ids, _TOKENS_PER_CALL, _CALL_COST):
                vectors[rows, -1] = self._encode(tokens)
        speakers = np.zeros((len(texts), self.window), np.int64)
        speakers[:, -1] = 1
        return self.classify(vectors, speakers)

    def _encode(self, tokens: NDArray[np.int64]) -> NDArray[np.float16]:
        vectors: NDArray[np.float16] = self._encoder.run(None, {"tokens": tokens})[0]
        return vectors


def _session(graph: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    provider: Any = "CPUExecutionProvider"
    if SETTINGS["device"] == "cuda":
        onnxruntime.preload_dlls()
        provider = ("CUDAExecutionProvider", {"use_tf32": "0"})
    session = onnxruntime.InferenceSession(graph, options, [provider])
    if not session.get_providers()[0].lower().startswith(SETTINGS["device"]):
        raise RuntimeError("ONNX Runtime fell back to the CPU.")
    return session
