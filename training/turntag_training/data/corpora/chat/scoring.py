"""English corpora that people wrote or spoke, mapped to the `chat` acts for scoring only."""

import json
import re
from dataclasses import replace

from turntag_training.data.corpora import swda
from turntag_training.data.corpora.archive import Archive
from turntag_training.data.corpora.chat import sgd
from turntag_training.data.corpora.chat.acts import LABELS, tag_table
from turntag_training.data.corpora.corpus import Acts, Corpus, Dialog

DAILYDIALOG = Archive(
    "dailydialog",
    "DailyDialog (Li et al. 2017)",
    "CC BY-NC-SA 4.0 (non-commercial)",
    ("http://yanran.li/files/ijcnlp_dailydialog.zip",),
)

# Inform, question, directive and commissive.
_DAILYDIALOG_ACTS = tag_table(
    {
        "1": "statement acknowledge affirm deny amend unsure complaint thanks apology greeting "
        "closing",
        "2": "open_question yes_no_question not_understood",
        "3": "request offer hold handoff",
        "4": "affirm deny amend unsure offer",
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
        "yes_answer": "affirm",
        "agree": "affirm acknowledge",
        "no_answer reject": "deny",
        "other_answer": "unsure",
        "maybe": "unsure amend",
        "backchannel response_acknowledgement appreciation": "acknowledge",
        "not_understood": "not_understood",
        "abandoned non_verbal": "other",
    }
)

# The tags of a plain yes, a plain no, a no with a correction, and a yes with a question.
_SGD_REPLIES = {
    "AFFIRM",
    "AFFIRM_INTENT",
    "NEGATE",
    "NEGATE_INTENT",
    "GOODBYE+NEGATE_INTENT",
    "INFORM+NEGATE",
    "AFFIRM+REQUEST",
}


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


def read_sgd() -> Corpus:
    """The users' replies to a proposal, in the parts of SGD that `chat` is not trained on."""
    validation, test = _sgd_replies("dev"), _sgd_replies("test")
    return Corpus(LABELS, [], validation, test, sgd.ARCHIVE.credit, sgd.ARCHIVE.licence)


def _sgd_replies(part: str) -> list[Dialog]:
    def acts(turn: sgd.Turn) -> Acts:
        return sgd.acts_of(turn) if "+".join(sgd.tags_of(turn)) in _SGD_REPLIES else ()

    return [
        Dialog.of((turn["speaker"], turn["utterance"], acts(turn)) for turn in record["turns"])
        for _, content in sgd.ARCHIVE.files(*(f"{part}/dialogues_00{n}.json" for n in range(1, 10)))
        for record in json.loads(content)
    ]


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
