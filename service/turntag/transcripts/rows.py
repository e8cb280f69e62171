"""What every reader gives: one utterance, in its conversation."""

import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from turntag.transcripts.columns import Columns
from turntag.transcripts.source import Source
from turntag.utterances import joined_text

# Where a speaker or a conversation is an object, the first of these fields stands for it.
_NAMING_FIELDS = {
    "speaker": ("name", "displayName", "display_name", "username", "login", "role", "id", "type"),
    "conversation id": ("id", "name"),
}


@dataclass(slots=True)
class Row:
    """One utterance of a file."""

    conversation_id: str
    speaker: str | None
    """As typed. The model is given `speaker_key` of it."""
    text: str
    act: str | None
    """As typed. It is read only with `Columns.labelled`, and is None for a blank cell."""
    others: dict[str, Any]
    """The row's other columns."""
    source: Source
    line: int

    @property
    def place(self) -> str:
        """The file and line, for a message."""
        return self.source.place(self.line)


@lru_cache(maxsize=4096)
def speaker_key(speaker: str | None) -> str | None:
    """What is the same for one name in any letter case, spacing or Unicode form."""
    return speaker and " ".join(unicodedata.normalize("NFKC", speaker).casefold().split())


def make_row(
    record: dict[str, Any], chosen: Columns, conversation_id: str, source: Source, line: int
) -> Row:
    """Take the chosen columns out of the record. What is left are the row's other columns."""
    text = record.pop(chosen.text, "") if chosen.text else ""
    if not isinstance(text, str):
        text = as_string(joined_text(text), "text", source, line)
    speaker = record.pop(chosen.speaker, "") if chosen.speaker else ""
    if not isinstance(speaker, str):
        speaker = as_string(speaker, "speaker", source, line)
    if chosen.conversation:
        conversation_id = record.pop(chosen.conversation, "")
        if not isinstance(conversation_id, str):
            conversation_id = as_string(conversation_id, "conversation id", source, line)
        if not (conversation_id := conversation_id.strip()):
            raise source.error(line, f"{chosen.conversation!r} is blank. Fill it in.")
    act = None
    if chosen.act and (typed := as_string(record.pop(chosen.act, ""), "act", source, line)).strip():
        act = typed
    return Row(conversation_id, speaker.strip() or None, text, act, record, source, line)


def as_string(value: object, role: str, source: Source, line: int) -> str:
    if isinstance(value, dict):
        named = (value.get(name) for name in _NAMING_FIELDS.get(role, ()))
        value = next((name for name in named if name not in (None, "")), value)
    if value is None or value != value:  # NaN is how data frames write a blank.
        return ""
    if isinstance(value, dict | list):
        raise source.error(line, f"The {role} must be a string, not a list or an object.")
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
