"""Conversations as Python callers give them, to a tagger or to a client."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from math import isnan
from numbers import Integral, Real
from typing import Any

from turntag.errors import InvalidInputError

Utterance = str | Mapping[str, Any]
"""A text, a mapping with `text` and perhaps `speaker`, or an OpenAI-style message."""
Speaker = str | int | float | None

_SILENT_ROLES = ("system", "developer", "tool", "function")
_KINDS = "An utterance is a string, a mapping whose `text` is one, or a `role` with its `content`."


@dataclass(slots=True)
class Said:
    """Utterances, column by column."""

    texts: list[str] = field(default_factory=list)
    speakers: list[Speaker] = field(default_factory=list)
    reasons: dict[int, str] = field(default_factory=dict)
    """Why a message is no part of its conversation, by its position."""

    def extend(self, more: "Said") -> None:
        for at, reason in more.reasons.items():
            self.reasons[len(self.texts) + at] = reason
        self.texts += more.texts
        self.speakers += more.speakers


def read_conversation(conversation: Iterable[Utterance]) -> Said:
    """A message that has a reason gets a blank text, so that labelling passes over it."""
    if not isinstance(conversation, list):
        refuse_table(conversation)
        if isinstance(conversation, str | Mapping):
            raise InvalidInputError("A conversation is a list of utterances, not a single one.")
        if not isinstance(conversation, Iterable):
            raise InvalidInputError(
                f"A conversation is a list of utterances, not {conversation!r}."
            )
    texts: list[str] = []
    speakers, reasons = [], {}
    for utterance in conversation:
        if isinstance(utterance, str):
            text, speaker = utterance, None
        else:
            text, speaker, reason = _read_record(utterance)
            if reason:
                text, reasons[len(texts)] = "", reason
            elif not isinstance(text, str):
                raise InvalidInputError(_KINDS)
        texts.append(text)
        speakers.append(as_speaker(speaker))
    return Said(texts, speakers, reasons)


def _read_record(record: Any) -> tuple[Any, Any, str | None]:
    try:
        if "text" in record:
            return record["text"], record.get("speaker"), None
        if hasattr(record, "model_dump"):  # As OpenAI's own library gives a model's answer.
            record = record.model_dump()
        if "role" in record:
            return read_message(record)
    except TypeError:
        pass
    raise InvalidInputError(_KINDS)


def refuse_table(given: object) -> None:
    """Going through a table gives its columns or their names, which would be labelled."""
    if hasattr(type(given), "columns") and hasattr(type(given), "shape"):
        raise InvalidInputError(
            "This is a table, not a list of utterances. Give it to `Tagger.label_table`."
        )


def as_speaker(value: object) -> Speaker:
    """NumPy's numbers become Python's. NaN, which a data frame has for a blank, is no speaker."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return None if isnan(value) else float(value)
    raise InvalidInputError(f"A speaker is a string or a number, not {type(value).__name__}.")


def read_message(message: Mapping[str, Any]) -> tuple[Any, Any, str | None]:
    """An OpenAI-style message's text and speaker, and the reason if it is no part of the history.

    The text and the speaker are of whatever type the message gave, for the caller to check.
    """
    role, text = message.get("role"), joined_text(message.get("content") or "")
    reason = None
    if role in _SILENT_ROLES:
        reason = f"A {role} message is no part of the conversation."
    elif not text and (message.get("tool_calls") or message.get("function_call")):
        reason = "A call to a tool is no part of the conversation."
    return text, role, reason


def joined_text(content: Any) -> Any:
    """The text of a list of parts, some of which may be pictures. Anything else stays as it is."""
    if not isinstance(content, list | tuple):
        return content
    parts = (part.get("text") if isinstance(part, Mapping) else part for part in content)
    return "\n".join(part for part in parts if isinstance(part, str))
