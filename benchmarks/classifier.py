"""Runs a bulk peer from `peers/`. What it has learnt is kept until its data or its code changes."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from random import Random

import msgspec

from benchmarks.peer import PEERS_FOLDER, ROOT
from tests.support.servers import environment
from turntag_training.data.corpora.corpus import Dialog

_ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}


class Labelled(msgspec.Struct):
    acts: list[str]
    rate: float
    """Utterances a second."""


class Classifier:
    """It learns each utterance's likeliest act from the text alone."""

    def __init__(self, program: str, python: str, dialogs: Sequence[Dialog]) -> None:
        self._command = [python, "-m", f"benchmarks.peers.{program}"]
        rows = [
            (text, acts[0])
            for dialog in dialogs
            for text, acts in zip(dialog.texts, dialog.acts, strict=True)
            if acts
        ]
        Random(0).shuffle(rows)
        examples = msgspec.json.encode(list(zip(*rows, strict=True)))
        code = (ROOT / f"benchmarks/peers/{program}.py").read_bytes()
        self._folder = PEERS_FOLDER / "trained" / program
        learnt, wanted = self._folder / "learnt.txt", sha256(code + examples).hexdigest()
        if not learnt.exists() or learnt.read_text() != wanted:
            print(f"Training on {len(rows):,} utterances in {self._folder}.", file=sys.stderr)
            shutil.rmtree(self._folder, ignore_errors=True)
            self._folder.mkdir(parents=True)
            self._run("train", examples)
            learnt.write_text(wanted)

    def label(self, scored: list[str], timed: list[str]) -> Labelled:
        """In a new process: the acts of some texts, and then its rate on others."""
        output = self._run("label", msgspec.json.encode([scored, timed]))
        return msgspec.json.decode(output, type=Labelled)

    def _run(self, action: str, given: bytes) -> bytes:
        command: list[str | Path] = [*self._command, action, self._folder]
        variables = environment() | _ONE_THREAD
        return subprocess.check_output(command, input=given, cwd=ROOT, env=variables)
