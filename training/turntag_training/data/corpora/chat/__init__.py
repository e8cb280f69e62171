"""The data of the `chat` bundle. All of it allows commercial use."""

import re
from pathlib import Path

from turntag_training.data.corpora import mrda
from turntag_training.data.corpora.chat import meetings, sgd
from turntag_training.data.corpora.chat.acts import LABELS
from turntag_training.data.corpora.corpus import Corpus, Dialog

_HERE = Path(__file__).parent


def read() -> Corpus:
    return Corpus(
        LABELS,
        train=written("train/*.txt") + sgd.dialogs() + meetings.dialogs(),
        validation=written("heldout/*-validation.txt"),
        test=written("heldout/*-test.txt"),
        credit=(
            f"model-written, model-labelled conversations; {sgd.ARCHIVE.credit}; "
            f"{mrda.ARCHIVE.credit}"
        ),
        licence="CC BY-SA 4.0 (SGD) and CC BY 4.0 (MRDA); commercial use is allowed",
    )


def written(pattern: str) -> list[Dialog]:
    """The conversations in the format of README.md. A file's first word is their source."""
    dialogs = []
    for path in sorted(_HERE.glob(pattern)):
        for block in re.split(r"\n{2,}", path.read_text(encoding="utf-8").strip()):
            lines = [line.split("|", 2) for line in block.split("\n")]
            rows = [(speaker, text.replace(r"\n", "\n"), (act,)) for speaker, act, text in lines]
            dialogs.append(Dialog.of(rows, source=path.stem.split("-")[0]))
    return dialogs
