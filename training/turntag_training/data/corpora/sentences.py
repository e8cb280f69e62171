"""What the corpora of lone sentences share."""

from turntag_training.data.corpora.corpus import Dialog

_TREEBANK_SPELLINGS = {
    "-LRB-": "(",
    "-RRB-": ")",
    "``": '"',
    "''": '"',
    "\\": "",
    " n't": "n't",
}


def sentence(text: str, act: str, source: str = "") -> Dialog:
    return Dialog((None,), (text,), ((act,),), source)


def untokenise(text: str) -> str:
    """Undo those Penn Treebank spellings that would give other tokens than typed text gives."""
    for treebank, typed in _TREEBANK_SPELLINGS.items():
        text = text.replace(treebank, typed)
    return text
