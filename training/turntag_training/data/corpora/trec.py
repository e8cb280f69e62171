"""The TREC questions, in six classes by what they ask for."""

from turntag.engine.bundle import Act
from turntag_training.data.corpora.archive import Archive
from turntag_training.data.corpora.corpus import Corpus, Dialog, hold_out
from turntag_training.data.corpora.sentences import sentence, untokenise

_TRAIN, _TEST = "train_5500.label", "TREC_10.label"

ARCHIVE = Archive(
    "trec",
    "TREC question classification (Li and Roth 2002)",
    "none stated",
    tuple(f"https://cogcomp.seas.upenn.edu/Data/QA/QC/{name}" for name in (_TRAIN, _TEST)),
)

LABELS = [
    Act(name="abbreviation", tags=["ABBR"], description="asks for an abbreviation or its meaning"),
    Act(name="description", tags=["DESC"], description="asks for a definition, manner or reason"),
    Act(name="entity", tags=["ENTY"], description="asks for a thing"),
    Act(name="human", tags=["HUM"], description="asks for a person or a group"),
    Act(name="location", tags=["LOC"], description="asks for a place"),
    Act(name="number", tags=["NUM"], description="asks for a number or a date"),
]
_ACT_OF_TAG = {label.tags[0]: label.name for label in LABELS}


def read() -> Corpus:
    train, validation = hold_out(_questions(_TRAIN), 0.1)
    return Corpus(LABELS, train, validation, _questions(_TEST), ARCHIVE.credit, ARCHIVE.licence)


def _questions(name: str) -> list[Dialog]:
    """A line is `COARSE:fine question`."""
    lines = [line.split(" ", 1) for line in ARCHIVE.text(name, "latin-1").splitlines()]
    return [sentence(untokenise(text), _ACT_OF_TAG[tag.split(":")[0]]) for tag, text in lines]
