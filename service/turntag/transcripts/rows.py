"""From the records of any format to rows: one utterance each, in its conversation."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

from turntag.transcripts.columns import Columns, ambiguous, plain_name
from turntag.transcripts.source import Records, Source

# The usual names for a conversation's list of utterances.
_CHAT_LISTS = {"messages", "conversation", "conversations"}
_LISTS = _CHAT_LISTS | {"utterances", "turns", "segments", "transcript", "dialog", "dialogue"}
_SILENT_ROLES = ("system", "developer", "tool", "function")
_MAX_DEPTH = 4
_MAX_COLUMNS = 1000
_MAX_INHERITED_CHARACTERS = 1000


@dataclass(slots=True)
class Row:
    """One utterance of a file."""

    conversation_id: str
    speaker: str | None
    text: str
    act: str | None
    """As typed. It is read only with `Columns.labelled`, and is None for a blank cell."""
    others: dict[str, Any]
    source: Source
    line: int

    @property
    def place(self) -> str:
        """The file and line, for a message."""
        return self.source.place(self.line)


@dataclass(frozen=True, slots=True)
class _Layout:
    """The column that plays each role, in records that have certain keys."""

    text: str | None
    speaker: str | None
    conversation: str | None
    act: str | None
    ties: dict[str, list[str]]
    lists: list[str]
    """The keys under which a list would be the record's utterances."""


@dataclass(frozen=True, slots=True)
class _Parent:
    """What a file or a conversation's record passes on to its utterances."""

    conversation_id: str
    has_id: bool = False
    others: dict[str, Any] = field(default_factory=dict)
    depth: int = 0


class RowBuilder:
    """Makes the rows of one file."""

    def __init__(self, source: Source, columns: Columns) -> None:
        self._source = source
        self._columns = columns
        self._layout = lru_cache(maxsize=256)(partial(_find_layout, columns))
        self._first: _Layout | None = None

    def __call__(self, records: Records) -> Iterator[Row]:
        return self._rows(records, _Parent(self._source.name))

    def _rows(self, records: Records, parent: _Parent) -> Iterator[Row]:
        for number, (line, value) in enumerate(records, 1):
            record = value if isinstance(value, dict) else self._as_record(line, value)
            layout = self._layout(tuple(record))
            if layout.lists and (key := _list_key(record, layout)):
                utterances = _spoken(plain_name(key), record.pop(key))
                conversation = self._conversation(line, record, layout, parent, number)
                yield from self._rows(((line, item) for item in utterances), conversation)
            else:
                yield self._row(line, record, layout, parent)

    def _as_record(self, line: int, value: object) -> dict[str, Any]:
        if isinstance(value, list):
            return {"utterances": value}
        if isinstance(value, str):
            return {self._columns.text or "text": value}
        raise self._source.error(line, f"Expected an utterance or a conversation, not {value}.")

    def _conversation(
        self, line: int, record: dict[str, Any], layout: _Layout, parent: _Parent, number: int
    ) -> _Parent:
        if parent.depth == _MAX_DEPTH:
            raise self._source.error(line, "The conversations are nested too deeply.")
        key = layout.conversation
        if key not in record and not self._columns.conversation:
            key = next((name for name in record if plain_name(name) == "id"), None)
        elif tie := layout.ties.get("conversation"):
            raise self._source.error(line, ambiguous("conversation", tie, self._source))
        given = self._string(line, record.pop(key, None), "conversation id").strip() if key else ""
        # Every utterance repeats these, so the whole text and other bulky fields are left out.
        others = {name: value for name, value in record.items() if _is_small(value)}
        others.pop(layout.text or "", None)
        self._check_width(line, others)
        name = given or f"{parent.conversation_id}#{number}"
        return _Parent(name, bool(given), parent.others | others, parent.depth + 1)

    def _row(self, line: int, record: dict[str, Any], layout: _Layout, parent: _Parent) -> Row:
        if layout is not self._first:
            self._check(line, record, layout, parent)
        text = record.pop(layout.text) if layout.text else ""
        if not isinstance(text, str):
            text = self._string(line, _join_parts(text), "text")
        speaker = record.pop(layout.speaker) if layout.speaker else ""
        if not isinstance(speaker, str):
            speaker = self._string(line, speaker, "speaker")
        name = parent.conversation_id
        if layout.conversation:
            name = record.pop(layout.conversation)
            if not isinstance(name, str):
                name = self._string(line, name, "conversation id")
            if not (name := name.strip()):
                raise self._source.error(line, f"{layout.conversation!r} is blank. Fill it in.")
        act = None
        if layout.act and (typed := self._string(line, record.pop(layout.act), "act")).strip():
            act = typed
        others = parent.others | record if parent.others else record
        return Row(name, speaker.strip() or None, text, act, others, self._source, line)

    def _check(self, line: int, record: dict[str, Any], layout: _Layout, parent: _Parent) -> None:
        """The first utterance shows the columns. A later one may leave out its blank values."""
        self._check_width(line, record)
        if layout.ties:
            causes = (ambiguous(role, tie, self._source) for role, tie in layout.ties.items())
            raise self._source.error(line, " ".join(causes))
        if self._first:
            if self._first.conversation and not layout.conversation and not parent.has_id:
                raise self._source.error(line, f"{self._first.conversation!r} is missing.")
            return
        for role in self._columns.roles:
            needed = role in ("text", "act") or getattr(self._columns, role)
            found = getattr(layout, role) or (role == "conversation" and parent.has_id)
            if needed and not found:
                raise self._source.error(
                    line, self._columns.missing(role, list(record), self._source)
                )
        self._first = layout

    def _check_width(self, line: int, record: dict[str, Any]) -> None:
        if len(record) > _MAX_COLUMNS:
            raise self._source.error(line, f"There are more than {_MAX_COLUMNS:,} columns.")

    def _string(self, line: int, value: object, role: str) -> str:
        if isinstance(value, str):
            return value
        if value is None or value != value:  # NaN is how data frames write a blank.
            return ""
        if isinstance(value, dict | list):
            raise self._source.error(line, f"The {role} must be a string, not a list or an object.")
        if isinstance(value, bytes):
            return value.decode(errors="backslashreplace")
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _find_layout(columns: Columns, names: tuple[str, ...]) -> _Layout:
    found = {role: columns.candidates(role, names) for role in columns.roles}
    first = {role: candidates[0] for role, candidates in found.items() if candidates}
    ties = {role: candidates for role, candidates in found.items() if len(candidates) > 1}
    lists = [name for name in names if plain_name(name) in _LISTS]
    if "text" not in first and "speaker" not in first:
        lists += names
    return _Layout(
        first.get("text"),
        first.get("speaker"),
        first.get("conversation"),
        first.get("act"),
        ties,
        lists,
    )


def _list_key(record: dict[str, Any], layout: _Layout) -> str | None:
    for key in layout.lists:
        items = record[key]
        if not isinstance(items, list):
            continue
        if plain_name(key) in _LISTS and (items or layout.text in (None, key)):
            return key
        if items and isinstance(items[0], dict):
            return key
    return None


def _spoken(list_name: str, items: list[Any]) -> Iterator[Any]:
    """A conversation's utterances, without a chat's instructions and Whisper's leading spaces."""
    for item in items:
        if isinstance(item, dict):
            if list_name in _CHAT_LISTS and item.get("role", item.get("from")) in _SILENT_ROLES:
                continue
            if list_name == "segments" and isinstance(item.get("text"), str):
                item["text"] = item["text"].strip()
        yield item


def _join_parts(content: object) -> object:
    """The text of a chat message that is a list of parts, some of which may be pictures."""
    if not isinstance(content, list):
        return content
    parts = (part.get("text") if isinstance(part, dict) else part for part in content)
    return "\n".join(part for part in parts if isinstance(part, str))


def _is_small(value: object) -> bool:
    values = value.values() if isinstance(value, dict) else [value]
    is_flat = not any(isinstance(inner, dict | list) for inner in values)
    return is_flat and len(str(value)) <= _MAX_INHERITED_CHARACTERS
