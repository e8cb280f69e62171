"""CSAbstruct: the role of each sentence in the abstract of a computer science paper."""

import json

from turntag.engine.bundle import Act
from turntag_training.data.corpora.archive import Archive
from turntag_training.data.corpora.corpus import Corpus, Dialog

_FILES = ("train.jsonl", "dev.jsonl", "test.jsonl")
_FOLDER = "https://github.com/allenai/sequential_sentence_classification/raw/master/data/CSAbstruct"

ARCHIVE = Archive(
    "csabstruct",
    "CSAbstruct (Cohan et al. 2019)",
    "Apache-2.0",
    tuple(f"{_FOLDER}/{name}" for name in _FILES),
)

LABELS = [
    Act(name=name, tags=[name], description=description)
    for name, description in [
        ("background", "gives the context or earlier work"),
        ("objective", "says what the paper sets out to do"),
        ("method", "says how"),
        ("result", "says what came out"),
        ("other", "does none of these"),
    ]
]


def read() -> Corpus:
    train, validation, test = (
        list(map(_abstract, ARCHIVE.text(name).strip().split("\n"))) for name in _FILES
    )
    return Corpus(LABELS, train, validation, test, ARCHIVE.credit, ARCHIVE.licence)


def _abstract(line: str) -> Dialog:
    abstract = json.loads(line)
    pairs = zip(abstract["sentences"], abstract["labels"], strict=True)
    return Dialog.of((None, text, (role,)) for text, role in pairs)
