"""Users' own labelled transcripts, as a corpus."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

from turntag.engine.bundle import Act
from turntag.engine.text import text_problem
from turntag.errors import InvalidInputError
from turntag.transcripts import Columns, read_rows, speaker_key
from turntag_training.data.corpora.corpus import Corpus, Dialog, Row, hold_out

MIN_UTTERANCES = 20
MAX_ACTS = 1000

_VALIDATION_SHARE = 0.1
_MIN_DIALOGS = 10
_PIECES = 20


def read_dialogs(path: Path, columns: Columns, encoding: str) -> list[Dialog]:
    """As when labelling, a blank or over-long text is left out. A row with no act is context."""
    conversations: dict[str, list[Row]] = {}
    for row in read_rows([path], columns, encoding):
        if not text_problem(row.text):
            acts = () if row.act is None else (row.act,)
            turn = speaker_key(row.speaker), row.text, acts
            conversations.setdefault(row.conversation_id, []).append(turn)
    return [Dialog.of(rows) for rows in conversations.values()]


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
    """Lets a file give a model's acts by their tags, such as `sd` for `statement`."""
    names = {tag: label.name for label in labels for tag in label.tags}
    names |= {label.name: label.name for label in labels}
    return [
        Dialog(d.speakers, d.texts, [tuple(names.get(act, act) for act in acts) for acts in d.acts])
        for d in dialogs
    ]


def _check_enough(counts: Counter[str], name: str) -> None:
    if counts.total() < MIN_UTTERANCES:
        raise InvalidInputError(
            f"{name} has {counts.total()} labelled utterances, which is too few: training needs "
            f"at least {MIN_UTTERANCES}, and a few hundred to do well."
        )
    if len(counts) < 2:
        raise InvalidInputError(
            f"Every utterance in {name} has the act {min(counts)!r}. Training needs two or more."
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
