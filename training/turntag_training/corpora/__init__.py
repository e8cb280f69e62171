"""The corpora that turntag can read by name."""

from collections.abc import Callable
from typing import NamedTuple

from turntag_training.corpora import chat, mrda, swda
from turntag_training.corpora.archive import Archive
from turntag_training.corpora.chat import scoring, sgd
from turntag_training.corpora.corpus import Corpus


class Entry(NamedTuple):
    read: Callable[[], Corpus]
    archives: tuple[Archive, ...]


CORPORA = {
    "chat": Entry(chat.read, (sgd.ARCHIVE, mrda.ARCHIVE)),
    "chat-dailydialog": Entry(scoring.read_dailydialog, (scoring.DAILYDIALOG,)),
    "chat-swda": Entry(scoring.read_swda, (swda.ARCHIVE,)),
    "swda": Entry(swda.read, (swda.ARCHIVE,)),
    "mrda": Entry(mrda.read, (mrda.ARCHIVE,)),
}


def load(name: str) -> Corpus:
    return CORPORA[name].read()
