"""Runs a bundle's two graphs with ONNX Runtime.

The encoder makes a *turn* of each utterance: the encoder's fingerprint, a hash of the speaker and
the fp16 vector, as bytes. A conversation's *history* is its last few turns, end to end and oldest
first, with zeros where there is none. A history followed by a new turn is the *window* that the
head labels.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from hashlib import blake2b
from typing import Literal

# ONNX Runtime would report its use to Microsoft. It reads this as it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from turntag.engine.bundle import ENCODER, HEAD, MANIFEST, TOKENIZER, Bundle
from turntag.engine.text import Tokenizer, pad_by_length
from turntag.errors import BundleError, InvalidInputError, SetupError, TurntagError
from turntag.results import Alternative
from turntag.utterances import Speaker

Device = Literal["cpu", "cuda"]
Probabilities = NDArray[np.float32]

# Sizes at which a call's working memory stays within the processor's cache.
_TOKENS_PER_CALL = 1024
_WINDOWS_PER_CALL = 128

_CUDA = "CUDAExecutionProvider"


class Model:
    """A loaded bundle. It keeps no state, and threads may share it."""

    def __init__(self, bundle: Bundle, device: Device = "cpu", threads: int = 1) -> None:
        self.name = bundle.name
        self.version = bundle.version
        self.fingerprint = bundle.fingerprint
        self.manifest = bundle.manifest
        self.acts = [label.name for label in self.manifest.labels]
        self.history_length = self.manifest.d1 + self.manifest.d2
        self._turn = np.dtype(
            [
                ("encoder", "<i8"),
                ("speaker", "<i8"),
                ("vector", "<f2", (self.manifest.vector_size,)),
            ]
        )
        self.turn_size = self._turn.itemsize
        self._missing = bytes(self.turn_size)
        self.empty_history = self._missing * self.history_length
        with self._blaming(TOKENIZER):
            self._tokenizer = Tokenizer(bundle.files[TOKENIZER].decode())
        with self._blaming(ENCODER):
            self._encoder = _open_session(bundle.files[ENCODER], device, threads)
            self._encoder_output = [self._encoder.get_outputs()[0].name]
        with self._blaming(HEAD):
            self._head = _open_session(bundle.files[HEAD], device, threads)
            self._head_output = [self._head.get_outputs()[0].name]
            self._check_manifest()
        self.provider: str = self._encoder.get_providers()[0]
        self._try_graphs()

    def encode(self, texts: Sequence[str], speakers: Sequence[Speaker]) -> list[bytes]:
        """One turn for each text."""
        turns = [self.fingerprint + speaker_hash(speaker) for speaker in speakers]
        for positions, tokens in pad_by_length(self._tokenizer.pack(texts), _TOKENS_PER_CALL):
            vectors = self._encoder.run(self._encoder_output, {"tokens": tokens})[0]
            as_bytes = np.frombuffer(vectors, f"V{vectors.nbytes // len(positions)}").tolist()
            for at, vector in zip(positions, as_bytes, strict=True):
                turns[at] += vector
        return turns

    def separate(self, turns: bytes) -> list[bytes]:
        """The turns that stand end to end in these bytes."""
        size = self.turn_size
        if len(turns) == size:
            return [turns]
        return [turns[start : start + size] for start in range(0, len(turns), size)]

    def history(self, stored: Sequence[bytes]) -> bytes:
        """Join `history_length` stored turns. One that another encoder made counts as missing."""
        own, size, missing = self.fingerprint, self.turn_size, self._missing
        return b"".join([one if len(one) == size and one[:8] == own else missing for one in stored])

    def count_context(self, windows: Sequence[bytes]) -> list[int]:
        """How many earlier turns each window has."""
        # The fingerprint's largest byte is in the same place in each turn that is not missing.
        marks = slice(self.fingerprint.index(max(self.fingerprint)), None, self.turn_size)
        return [self.history_length - window[marks].count(0) for window in windows]

    def classify(self, windows: Sequence[bytes]) -> Probabilities:
        """The (windows, acts) probabilities of each window's last turn."""
        parts: list[Probabilities] = []
        for start in range(0, len(windows), _WINDOWS_PER_CALL):
            part = windows[start : start + _WINDOWS_PER_CALL]
            turns = np.ndarray((len(part), self.history_length + 1), self._turn, b"".join(part))
            inputs = {"vectors": turns["vector"], "speakers": turns["speaker"]}
            parts.append(self._head.run(self._head_output, inputs)[0])
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def rank(
        self, probabilities: Probabilities, top_k: int
    ) -> tuple[list[str], list[float], list[Sequence[Alternative]]]:
        """Each row's act, its confidence and its `top_k - 1` alternatives."""
        names, chance = self.acts, probabilities.item
        alternatives: list[Sequence[Alternative]]
        if top_k == 1:
            best = probabilities.argmax(1).tolist()
            alternatives = [()] * len(best)
        else:
            orders = (-probabilities).argsort(kind="stable").tolist()
            best = [order[0] for order in orders]
            alternatives = [
                [Alternative(names[act], _round(chance(row, act))) for act in order[1:top_k]]
                for row, order in enumerate(orders)
            ]
        confidences = [_round(chance(row, act)) for row, act in enumerate(best)]
        return [names[act] for act in best], confidences, alternatives

    @contextmanager
    def _blaming(self, file: str) -> Iterator[None]:
        """A file can match its hash and be of no use. The libraries' errors share no class."""
        try:
            yield
        except TurntagError:
            raise
        except Exception as error:
            cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
            raise BundleError(f"The {file} of {self.name} is damaged: {cause}.") from error

    def _check_manifest(self) -> None:
        inputs = {one.name: one.shape for one in self._head.get_inputs()}
        _, window, vector_size = inputs["vectors"]
        _, acts = self._head.get_outputs()[0].shape
        described = self.history_length + 1, self.manifest.vector_size, len(self.acts)
        if (window, vector_size, acts) != described:
            raise BundleError(
                f"The {MANIFEST} of {self.name} does not fit its graphs, which have a window of "
                f"{window}, vectors of {vector_size} and {acts} labels."
            )

    def _try_graphs(self) -> None:
        with self._blaming(ENCODER):
            [turn] = self.encode(["ok"], [None])
            if len(turn) != self.turn_size:
                raise ValueError("its vectors are not of the size that the head takes")
            if not np.isfinite(np.frombuffer(turn, self._turn)["vector"]).all():
                raise ValueError("its vectors are not finite")
        with self._blaming(HEAD):
            if not np.isfinite(self.classify([self.empty_history + turn])).all():
                raise ValueError("its probabilities are not finite")


def _round(probability: float) -> float:
    return round(probability * 10_000) / 10_000  # Twice as fast as `round(probability, 4)`.


def as_name(name: str | float) -> str:
    """The numbers 1 and 1.0 are the name "1"."""
    return str(int(name) if isinstance(name, float) and name.is_integer() else name)


@lru_cache(maxsize=1024)
def speaker_hash(speaker: Speaker) -> bytes:
    """Eight bytes, which are zeros for no speaker."""
    if speaker is None or speaker == "":
        return bytes(8)
    return blake2b(as_name(speaker).encode(errors="surrogatepass"), digest_size=8).digest()


def _open_session(graph: bytes, device: Device, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_cpu_mem_arena = False  # It is no faster, and keeps the longest text's memory.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if device == "cpu":
        options.log_severity_level = 4  # It would print each error as well as raise it.
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    if device != "cuda":
        raise InvalidInputError(f"The device is cpu or cuda, not {device!r}.")
    if _CUDA in onnxruntime.get_available_providers():
        onnxruntime.preload_dlls()
        # TF32 would move probabilities by more than the 1e-3 that interfaces may differ.
        session = onnxruntime.InferenceSession(graph, options, [(_CUDA, {"use_tf32": "0"})])
        # ONNX Runtime falls back to the CPU silently, as it starts and after a failed call.
        session.disable_fallback()
        if _CUDA in session.get_providers():
            return session
    raise SetupError(
        "ONNX Runtime's CUDA provider is not active. Check `nvidia-smi`, then run "
        "`pip uninstall -y onnxruntime onnxruntime-gpu && "
        "pip install 'onnxruntime-gpu[cuda,cudnn]'`."
    )
