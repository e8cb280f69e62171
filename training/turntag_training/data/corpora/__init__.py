"""The corpora that turntag can read by name."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from turntag_training.data.corpora import chat, csabstruct, dstc4, mrda, sst, swda, trec, twitter
from turntag_training.data.corpora.archive import Archive
from turntag_training.data.corpora.chat import languages, scoring, sgd
from turntag_training.data.corpora.corpus import Corpus


class Entry(NamedTuple):
    read: Callable[[], Corpus]
    archives: tuple[Archive, ...]


CORPORA = {
    "chat": Entry(chat.read, (sgd.ARCHIVE, mrda.ARCHIVE)),
    "chat-dailydialog": Entry(scoring.read_dailydialog, (scoring.DAILYDIALOG,)),
    "chat-languages": Entry(languages.read, (languages.ARCHIVE,)),
    "chat-sgd": Entry(scoring.read_sgd, (sgd.ARCHIVE,)),
    "chat-swda": Entry(scoring.read_swda, (swda.ARCHIVE,)),
    "swda": Entry(swda.read, (swda.ARCHIVE,)),
    "mrda": Entry(mrda.read, (mrda.ARCHIVE,)),
    "dstc4": Entry(dstc4.read, (dstc4.ARCHIVE,)),
    "csabstruct": Entry(csabstruct.read, (csabstruct.ARCHIVE,)),
    "sst2": Entry(partial(sst.read, sst.BINARY), (sst.ARCHIVE,)),
    "sst5": Entry(partial(sst.read, sst.FINE), (sst.ARCHIVE,)),
    "trec": Entry(trec.read, (trec.ARCHIVE,)),
    "twitter": Entry(twitter.read, (twitter.ARCHIVE,)),
}


def load(name: str) -> Corpus:
    return CORPORA[name].read()
