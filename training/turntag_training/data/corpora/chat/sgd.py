"""Schema-Guided Dialogue, as training text for `chat`.

Its acts belong to a whole turn, and say what it is about rather than how it is put. So each one
maps to a few of our acts, and the teacher chooses among them.
"""

import json
from collections.abc import Iterator
from typing import Any

from turntag.engine.text import sentence_spans
from turntag_training.data.corpora.archive import Archive
from turntag_training.data.corpora.chat.acts import tag_table
from turntag_training.data.corpora.corpus import Acts, Dialog, Row

Turn = dict[str, Any]

ARCHIVE = Archive(
    "sgd",
    "Schema-Guided Dialogue (Rastogi et al. 2020)",
    "CC BY-SA 4.0",
    (
        "https://github.com/google-research-datasets/dstc8-schema-guided-dialogue"
        "/archive/refs/heads/master.zip",
    ),
)

_FILES = (3, 5, 7, 14, 15, 20, 22, 23, 26, 32, 33, 35, 39, 40, 43, 45, 91, 113, 125, 127)

_ASKING = "open_question yes_no_question request"
_ACTS = {
    "USER": tag_table(
        {
            "INFORM_INTENT REQUEST REQUEST_ALTS": _ASKING,
            "INFORM": f"statement amend {_ASKING}",
            "AFFIRM AFFIRM_INTENT": "affirm",
            "NEGATE NEGATE_INTENT": "deny",
            "SELECT": "affirm acknowledge statement",
            "THANK_YOU": "thanks",
            "GOODBYE": "closing thanks deny",
        }
    ),
    "SYSTEM": tag_table(
        {
            "REQUEST": _ASKING,
            "CONFIRM": "yes_no_question request offer statement",
            "INFORM": "statement affirm deny",
            "INFORM_COUNT NOTIFY_SUCCESS": "statement",
            "NOTIFY_FAILURE": "statement apology",
            "OFFER": f"statement offer {_ASKING}",
            "OFFER_INTENT": "offer",
            "REQ_MORE": "offer yes_no_question open_question",
            "GOODBYE": "closing acknowledge thanks",
        }
    ),
}
# Users' turns in which one tag outranks the other.
_PAIRS = tag_table(
    {
        "AFFIRM+INFORM AFFIRM_INTENT+INFORM INFORM+NEGATE": "amend",
        "AFFIRM+REQUEST INFORM_INTENT+SELECT": _ASKING,
        "INFORM+INFORM_INTENT+SELECT": f"statement {_ASKING}",
        "GOODBYE+NEGATE_INTENT": "deny",
    }
)
# What a turn's sentences also do, beside its annotated acts.
_ASIDES = ("statement", "acknowledge", "greeting", "thanks", "apology", "affirm")


def dialogs() -> list[Dialog]:
    """Every other dialog is cut into sentences, since users send both those and whole turns."""
    files = ARCHIVE.files(*(f"train/dialogues_{number:03}.json" for number in _FILES))
    records = [record for _, content in files for record in json.loads(content)]
    return [
        Dialog.of((row for turn in record["turns"] for row in _rows(turn, number % 2 == 0)), "sgd")
        for number, record in enumerate(records)
    ]


def tags_of(turn: Turn) -> list[str]:
    return sorted({action["act"] for frame in turn["frames"] for action in frame["actions"]})


def acts_of(turn: Turn) -> Acts:
    """The acts that a whole turn may have."""
    return _PAIRS.get("+".join(tags_of(turn))) or _acts_of_parts(turn)


def _acts_of_parts(turn: Turn, *more: str) -> Acts:
    acts = [act for tag in tags_of(turn) for act in _ACTS[turn["speaker"]][tag]]
    return tuple(dict.fromkeys([*acts, *more]))


def _rows(turn: Turn, cut: bool) -> Iterator[Row]:
    speaker, text = turn["speaker"], turn["utterance"]
    spans = sentence_spans(text) if cut else [(0, len(text))]
    acts = _acts_of_parts(turn, *_ASIDES) if len(spans) > 1 else acts_of(turn)
    for start, end in spans:
        yield speaker, text[start:end], acts
