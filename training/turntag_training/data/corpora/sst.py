"""The Stanford Sentiment Treebank: film reviews, with a rating for every phrase of a sentence."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from turntag.engine.bundle import Act
from turntag_training.data.corpora.archive import Archive
from turntag_training.data.corpora.corpus import Corpus, Dialog
from turntag_training.data.corpora.sentences import sentence, untokenise

ARCHIVE = Archive(
    "sst",
    "Stanford Sentiment Treebank (Socher et al. 2013)",
    "none stated",
    ("https://nlp.stanford.edu/sentiment/trainDevTestTrees_PTB.zip",),
)

BINARY = [Act(name="negative", tags=["0", "1"]), Act(name="positive", tags=["3", "4"])]
FINE = [
    Act(name=name, tags=[str(rating)])
    for rating, name in enumerate(
        ["very_negative", "negative", "neutral", "positive", "very_positive"]
    )
]

# A node's opening with its rating, its end, or a token, which may hold a no-break space.
_TREE_PART = re.compile(r"\((\d)|(\))|([^() ]+)")


class Phrase(NamedTuple):
    text: str
    rating: str


def read(labels: list[Act]) -> Corpus:
    """Each distinct phrase is a training example. Only whole sentences are scored."""
    acts = {tag: label.name for label in labels for tag in label.tags}

    def examples(found: list[Phrase], source: str) -> list[Dialog]:
        return [
            sentence(untokenise(t), acts[rating], source) for t, rating in found if rating in acts
        ]

    train, validation, test = (
        [list(phrases(tree)) for tree in ARCHIVE.text(f"{name}.txt").splitlines()]
        for name in ("train", "dev", "test")
    )
    whole = [tree[-1] for tree in train]
    parts = sorted({phrase for tree in train for phrase in tree}.difference(whole))
    return Corpus(
        labels,
        examples(whole, "sentences") + examples(parts, "phrases"),
        examples([tree[-1] for tree in validation], "sentences"),
        examples([tree[-1] for tree in test], "sentences"),
        ARCHIVE.credit,
        ARCHIVE.licence,
    )


def phrases(tree: str) -> Iterator[Phrase]:
    """Every node of a tree such as `(3 (2 a) (4 gem))`, the whole sentence last."""
    tokens: list[str] = []
    open_nodes: list[tuple[int, str]] = []
    for rating, closes, token in _TREE_PART.findall(tree):
        if rating:
            open_nodes.append((len(tokens), rating))
        elif closes:
            start, rating = open_nodes.pop()
            yield Phrase(" ".join(tokens[start:]), rating)
        else:
            tokens.append(token)
