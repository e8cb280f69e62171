"""DSTC 4: tourists talking with guides. Its licence is paid for, so users bring their own copy.

This reader follows the challenge's handbook, and has not met the real files.
"""

import json
import re
from typing import Any

from turntag.engine.bundle import Act
from turntag.errors import SetupError
from turntag_training.data.corpora.archive import Archive
from turntag_training.data.corpora.corpus import Corpus, Dialog, Row, paper_split

ARCHIVE = Archive(
    "dstc4",
    "Fourth Dialog State Tracking Challenge (Kim et al. 2016)",
    "the challenge's own, which is paid for",
)

_FILLER_MARK = re.compile(r"%(?=[^\W\d])")


def read() -> Corpus:
    logs, labels = _sessions("log.json"), _sessions("label.json")
    dialogs = {number: _dialog(number, log, labels.get(number)) for number, log in logs.items()}
    try:
        train, validation, test = paper_split("dstc4", dialogs)
    except KeyError as error:
        raise SetupError(f"{ARCHIVE.path} lacks session {error.args[0]}.") from error
    names = {name for dialog in train + validation + test for (name,) in dialog.acts}
    acts = [Act(name=name, tags=[name.upper()]) for name in sorted(names)]
    return Corpus(acts, train, validation, test, ARCHIVE.credit, ARCHIVE.licence)


def _sessions(name: str) -> dict[str, bytes]:
    """Each session's file of this name, by its folder's number without leading zeros."""
    return {path.parent.name.lstrip("0"): content for path, content in ARCHIVE.files(name)}


def _dialog(number: str, log: bytes, label: bytes | None) -> Dialog:
    if label is None:
        raise SetupError(f"{ARCHIVE.path} has no label.json for session {number}.")
    try:
        said, meant = (json.loads(content)["utterances"] for content in (log, label))
        return Dialog.of(_row(*pair) for pair in zip(said, meant, strict=True))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise SetupError(
            f"{ARCHIVE.path}, session {number}: log.json and label.json do not list the same "
            f"utterances in the handbook's layout ({error!r})."
        ) from error


def _row(said: Any, meant: Any) -> Row:
    """A filler such as `%uh` loses its mark. An utterance without words becomes a full stop."""
    text = _FILLER_MARK.sub("", said["transcript"]).strip() or "."
    return said["speaker"].strip().lower(), text, (_act(meant["speech_act"]),)


def _act(speech_acts: Any) -> str:
    """The first act with its first attribute, such as `qst_where`, or else `none`."""
    if not speech_acts or not (act := speech_acts[0]["act"].strip()):
        return "none"
    attributes = [attribute.strip() for attribute in speech_acts[0]["attributes"][:1]]
    return "_".join(filter(None, [act, *attributes])).lower()
