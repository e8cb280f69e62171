"""The ICSI Meeting Recorder Dialog Act corpus, with its five basic classes."""

from typing import NamedTuple

from turntag.engine.bundle import Act
from turntag_training.data.corpora.archive import Archive
from turntag_training.data.corpora.corpus import Corpus, Dialog, paper_split

ARCHIVE = Archive(
    "mrda",
    "ICSI Meeting Recorder Dialog Act corpus (Shriberg et al. 2004; text form by N. Duran)",
    "CC BY 4.0 (the corpus); the repository of its text form has a GPL-3.0 licence file",
    ("https://github.com/NathanDuran/MRDA-Corpus/archive/refs/heads/master.zip",),
)

LABELS = [
    Act(name="statement", tags=["S"], description="states, answers, agrees or suggests"),
    Act(name="question", tags=["Q"], description="asks"),
    Act(name="backchannel", tags=["B"], description="shows that they are listening"),
    Act(name="disruption", tags=["D"], description="breaks off, or is interrupted"),
    Act(name="floor", tags=["F"], description="takes or holds the floor"),
]
_ACT_OF_TAG = {label.tags[0]: label.name for label in LABELS}


class Line(NamedTuple):
    """An utterance, with its tag in each of three ever finer sets."""

    speaker: str
    text: str
    basic: str
    general: str
    full: str


def meetings() -> dict[str, list[Line]]:
    files = ARCHIVE.files("train/B*.txt", "val/B*.txt", "test/B*.txt")
    return {
        path.stem: [Line(*line.split("|")) for line in content.decode().splitlines()]
        for path, content in files
    }


def read() -> Corpus:
    dialogs = {
        name: Dialog.of((line.speaker, line.text, (_ACT_OF_TAG[line.basic],)) for line in lines)
        for name, lines in meetings().items()
    }
    train, validation, test = paper_split("mrda", dialogs)
    return Corpus(LABELS, train, validation, test, ARCHIVE.credit, ARCHIVE.licence)
