"""Conversations as Python callers give them, to a tagger or to a client."""

from collections.abc import Iterable, Mapping
from math import isnan
from numbers import Integral, Real
from typing import Any

from turntag.errors import InvalidInputError

Utterance = str | Mapping[str, Any]
"""A text, or a mapping with `text` and perhaps `speaker`."""
Speaker = str | int | float | None

_SILENT_ROLES = ("system", "developer", "tool", "function")


def read_conversation(conversation: Iterable[Utterance]) -> tuple[list[str], list[Speaker]]:
    """Its texts and its speakers."""
    if isinstance(conversation, str | Mapping):
        raise InvalidInputError("A conversation is a list of utterances, not a single one.")
    if not isinstance(conversation, Iterable):
        raise InvalidInputError(f"A conversation is a list of utterances, not {conversation!r}.")
    texts, speakers = [], []
    for utterance in conversation:
        try:
            text = utterance if isinstance(utterance, str) else utterance["text"]
        except (KeyError, TypeError):
            text = None
        if not isinstance(text, str):
            raise InvalidInputError("An utterance is a string, or a mapping whose `text` is one.")
        texts.append(text)
        speakers.append(
            None if isinstance(utterance, str) else as_speaker(utterance.get("speaker"))
        )
    return texts, speakers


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
