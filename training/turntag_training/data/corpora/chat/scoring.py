"""Corpora that people labelled, mapped to the `chat` acts. Their licences allow no commercial
use, so they have no training part."""

import re
from dataclasses import replace

from turntag_training.data.corpora import swda
from turntag_training.data.corpora.archive import Archive
from turntag_training.data.corpora.chat.acts import LABELS, tag_table
from turntag_training.data.corpora.corpus import Corpus, Dialog

DAILYDIALOG = Archive(
    "dailydialog",
    "DailyDialog (Li et al. 2017)",
    "CC BY-NC-SA 4.0 (non-commercial)",
    ("http://yanran.li/files/ijcnlp_dailydialog.zip",),
)

# Inform, question, directive and commissive.
_DAILYDIALOG_ACTS = tag_table(
    {
        "1": "statement acknowledge affirm deny thanks apology greeting closing",
        "2": "open_question yes_no_question not_understood",
        "3": "request offer",
        "4": "affirm deny offer",
    }
)
_SWDA_ACTS = tag_table(
    {
        "opening": "greeting",
        "closing": "closing",
        "thanks": "thanks",
        "apology": "apology",
        "yes_no_question": "yes_no_question",
        "wh_question open_question": "open_question",
        "directive": "request",
        "offer": "offer",
        "statement opinion": "statement",
        "yes_answer agree": "affirm",
        "no_answer reject": "deny",
        "backchannel response_acknowledgement appreciation": "acknowledge",
        "not_understood": "not_understood",
        "abandoned non_verbal": "other",
    }
)


def read_swda() -> Corpus:
    """All of SwDA in two halves, since its own test set has few of the rarer acts."""
    corpus = swda.read()
    dialogs = [
        replace(dialog, acts=[_SWDA_ACTS.get(act, ()) for (act,) in dialog.acts])
        for dialog in corpus.train + corpus.validation + corpus.test
    ]
    return replace(corpus, labels=LABELS, train=[], validation=dialogs[::2], test=dialogs[1::2])


def read_dailydialog() -> Corpus:
    validation, test = _dailydialog("validation"), _dailydialog("test")
    return Corpus(LABELS, [], validation, test, DAILYDIALOG.credit, DAILYDIALOG.licence)


def _dailydialog(part: str) -> list[Dialog]:
    lines = DAILYDIALOG.text(f"dialogues_{part}.txt").splitlines()
    tags = DAILYDIALOG.text(f"dialogues_act_{part}.txt").splitlines()
    return [
        Dialog.of(
            ("AB"[number % 2], re.sub(" (\u2019) ", r"\1", text.strip()), _DAILYDIALOG_ACTS[tag])
            for number, (text, tag) in enumerate(
                zip(line.split("__eou__")[:-1], line_tags.split(), strict=True)
            )
        )
        for line, line_tags in zip(lines, tags, strict=True)
    ]
