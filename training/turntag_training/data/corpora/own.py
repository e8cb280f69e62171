"""Users' own labelled transcripts, as a corpus."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from turntag import transcripts
from turntag.engine.bundle import Act
from turntag.engine.text import text_problem
from turntag.errors import InvalidInputError
from turntag.transcripts import Columns, read_rows, speaker_key
from turntag_training.data.corpora.corpus import Corpus, Dialog, Row, hold_out

MIN_UTTERANCES = 20
MAX_ACTS = 1000

_INPUT_ACT = "input_act"
"""Where `turntag label` keeps the acts of its input."""
_VALIDATION_SHARE = 0.1
_MIN_DIALOGS = 10
_PIECES = 20


def read_dialogs(path: Path, columns: Columns, encoding: str) -> list[Dialog]:
    """As when labelling, a blank or over-long text is left out. A row with no act is context."""
    conversations: dict[str, list[Row]] = {}
    relabelled: set[str] = set()
    for row in read_rows([path], columns, encoding):
        act = row.act
        if not columns.act and _has_our_labels(row):
            act = _input_act(row)
            relabelled.add(row.source.name)
        if not text_problem(row.text):
            turn = speaker_key(row.speaker), row.text, (act,) if act else ()
            conversations.setdefault(row.conversation_id, []).append(turn)
    for name in sorted(relabelled):
        print(
            f"`turntag label` wrote {name!r}, so the right acts are read from {_INPUT_ACT}. "
            "If you corrected act instead, add --act-column act.",
            file=sys.stderr,
        )
    return [Dialog.of(rows, name=name) for name, rows in conversations.items()]


def _has_our_labels(row: transcripts.Row) -> bool:
    return "confidence" in row.others and ("index" in row.others or _INPUT_ACT in row.others)


def _input_act(row: transcripts.Row) -> str | None:
    if _INPUT_ACT not in row.others:
        raise InvalidInputError(
            f"`turntag label` wrote {row.source.name}, so its acts are a model's own answers. If a "
            "person has checked them all, or the right ones are in another column, name the column "
            "with --act-column."
        )
    act = row.others[_INPUT_ACT]
    return None if act is None or not str(act).strip() else str(act)


def split(dialogs: list[Dialog], name: str) -> Corpus:
    """Hold out a tenth of the conversations for validation, but never all of an act's examples."""
    counts = act_counts(dialogs)
    _check_enough(counts, name)
    labelled = [dialog for dialog in dialogs if any(dialog.acts)]
    train, held = hold_out(_splittable(labelled, len(counts)), _VALIDATION_SHARE)
    validation, seen = [], set(act_counts(train))
    for dialog in held:
        if (acts := act_counts([dialog]).keys()) <= seen:
            validation.append(dialog)
        else:
            train.append(dialog)
            seen |= acts
    if not act_counts(validation):
        raise InvalidInputError(
            f"{name} has too few examples of each act to set some aside for validation."
        )
    labels = [Act(name=act, tags=[act]) for act in sorted(counts)]
    return Corpus(labels, train, validation, [], credit=name)


def act_counts(dialogs: Iterable[Dialog]) -> Counter[str]:
    return Counter(act for dialog in dialogs for acts in dialog.acts for act in acts)


def with_label_names(dialogs: Sequence[Dialog], labels: Sequence[Act]) -> list[Dialog]:
    """Lets a file give a model's acts by their tags, such as `sd`, or as `Not understood`."""
    exact = {tag: label.name for label in labels for tag in label.tags}
    exact |= {label.name: label.name for label in labels}
    loose = {_plain(label.name): label.name for label in labels}

    def name(act: str) -> str:
        return exact.get(act) or loose.get(_plain(act), act)

    return [replace(d, acts=[tuple(map(name, acts)) for acts in d.acts]) for d in dialogs]


def _plain(act: str) -> str:
    return re.sub(r"[\s_-]+", " ", act.casefold()).strip()


def _check_enough(counts: Counter[str], name: str) -> None:
    if counts.total() < MIN_UTTERANCES:
        raise InvalidInputError(
            f"{name} has {counts.total()} labelled utterances, which is too few: training needs "
            f"at least {MIN_UTTERANCES}, and a few hundred to do well."
        )
    if len(counts) < 2:
        raise InvalidInputError(
            f"Every utterance in {name} has the act {min(counts)!r}. Training needs two or more. "
            "To add it to the acts of chat, use --from chat."
        )
    if len(counts) > min(MAX_ACTS, counts.total() / 2):
        raise InvalidInputError(
            f"{name} has {len(counts):,} different acts in {counts.total():,} utterances, which "
            "is too many. If that is the wrong column, name the right one with --act-column."
        )


def _splittable(dialogs: list[Dialog], acts: int) -> list[Dialog]:
    """Enough dialogs to hold some out, from a file that has only a few long ones."""
    if len(dialogs) >= _MIN_DIALOGS:
        return dialogs
    pieces = []
    for dialog in dialogs:
        # Examples listed act by act are no conversation: their history would give the act away.
        listed = sum(a != b for a, b in pairwise(filter(None, dialog.acts))) < 2 * acts
        size = 1 if listed else max(1, len(dialog) // _PIECES)
        parts = (slice(start, start + size) for start in range(0, len(dialog), size))
        pieces += [Dialog(dialog.speakers[p], dialog.texts[p], dialog.acts[p]) for p in parts]
    return pieces
