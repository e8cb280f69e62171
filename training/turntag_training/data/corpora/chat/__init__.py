"""The data of the `chat` bundle. All of it allows commercial use."""

from turntag_training.data.corpora import mrda
from turntag_training.data.corpora.chat import exchanges, meetings, sgd
from turntag_training.data.corpora.chat.acts import LABELS
from turntag_training.data.corpora.chat.files import conversations
from turntag_training.data.corpora.corpus import Corpus, Dialog

_WRITTEN = "model-written, model-labelled conversations"


def read() -> Corpus:
    return Corpus(
        LABELS,
        train=written(pairings=4) + sgd.dialogs() + meetings.dialogs(),
        validation=conversations("heldout/*-validation.txt"),
        test=conversations("heldout/*-test.txt"),
        credit=f"{_WRITTEN}; {sgd.ARCHIVE.credit}; {mrda.ARCHIVE.credit}",
        licence="CC BY-SA 4.0 (SGD) and CC BY 4.0 (MRDA); commercial use is allowed",
    )


def written(pairings: int = 1) -> list[Dialog]:
    """The training data that comes with turntag."""
    whole = conversations("train/*.txt")
    return whole + exchanges.dialogs(whole, pairings)
