"""Sentiment140: tweets labelled by their emoticons, and a test set labelled by its authors."""

import csv
import html
from collections.abc import Iterable, Iterator
from io import StringIO

from turntag.engine.bundle import Act
from turntag_training.data.corpora.archive import Archive
from turntag_training.data.corpora.corpus import Corpus, Dialog, hold_out
from turntag_training.data.corpora.sentences import sentence

ARCHIVE = Archive(
    "sentiment140",
    "Sentiment140 (Go, Bhayani and Huang 2009)",
    "none stated",
    ("https://cs.stanford.edu/people/alecmgo/trainingandtestdata.zip",),
)

LABELS = [Act(name="negative", tags=["0"]), Act(name="positive", tags=["4"])]
_ACT_OF_TAG = {label.tags[0]: label.name for label in LABELS}


def read() -> Corpus:
    train, validation = hold_out(_tweets(_training_rows()), 0.05)
    test = _tweets(_csv_rows(next(ARCHIVE.files("testdata*.csv"))[1]))
    return Corpus(LABELS, train, validation, test, ARCHIVE.credit, ARCHIVE.licence)


def _training_rows() -> Iterator[tuple[str, str]]:
    """The authors' CSV, or a sample of it with a file for each class and a tweet on each line."""
    for path, content in ARCHIVE.files("training*.csv", "negative.txt", "positive.txt"):
        if path.suffix == ".csv":
            yield from _csv_rows(content)
        else:
            yield from ((text, path.stem) for text in content.decode().split("\n"))


def _csv_rows(content: bytes) -> Iterator[tuple[str, str]]:
    """Neutral tweets are left out, as in the paper."""
    for tag, *_, text in csv.reader(StringIO(content.decode("latin-1"))):
        if tag in _ACT_OF_TAG:
            yield text, _ACT_OF_TAG[tag]


def _tweets(rows: Iterable[tuple[str, str]]) -> list[Dialog]:
    return [sentence(html.unescape(text), act) for text, act in rows if text.strip()]
