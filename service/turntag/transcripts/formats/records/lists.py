"""Finds the list of utterances, or of conversations, in a record that has one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from turntag.transcripts.columns import ambiguous, plain_name
from turntag.transcripts.formats.json_layouts import JsonLayout
from turntag.transcripts.formats.paths import (
    Record,
    list_along,
    list_at,
    paths_in,
    records_at,
    value_at,
)
from turntag.transcripts.formats.records.plans import USUAL_LISTS, Plan, Planner

_PARTS_OF_A_TEXT = {"words", "tokens", "attachments", "blocks"}
_ITEMS_SEARCHED = 10
_LEVELS_SEARCHED = 8


class Found(NamedTuple):
    items: list[Any]
    path: str = ""
    layout: JsonLayout | None = None


def find_list(record: Record, plan: Plan, planner: Planner, *, flags: bool) -> Found | None:
    """The user's dotted path decides, or else a known layout, a usual name or a search."""
    path = _named_list(record, plan, planner)
    layout = next((one for one in plan.layouts if one.records and one.recognises(record)), None)
    if layout and callable(layout.records) and not path:
        return Found(layout.records(record), layout=layout)
    if layout and isinstance(layout.records, str) and path in (None, layout.records):
        return Found(list_at(record, layout.records), layout.records, layout)
    if path := path or _usual_list(record, plan):
        return Found(list_at(record, path), path)

    search = _Search(planner, needs_speaker=bool(plan.has_text or plan.chosen.speaker))
    paths = list(search.lists({key: record[key] for key in plan.other_lists}, _LEVELS_SEARCHED))
    if len(paths) > 1 and [path.partition(".")[0] for path in paths] == list(record):
        return Found(_keyed_conversations(record))
    paths = [path for path in paths if plain_name(path.split(".")[-1]) in USUAL_LISTS] or paths
    if len(paths) > 1:
        names = paths_in(record)
        tie = [name for name in names if name.startswith(tuple(f"{path}." for path in paths))]
        raise ambiguous("text", tie, names, flags=flags)
    return Found(list_at(record, paths[0]), paths[0]) if paths else None


@dataclass(frozen=True)
class _Search:
    planner: Planner
    needs_speaker: bool
    """A record with a text or a speaker of its own gives way only to records that have both."""

    def lists(self, record: Record, levels: int) -> Iterator[str]:
        """The path to each list that has speech in it."""
        for key, value in record.items():
            if not levels or key in _PARTS_OF_A_TEXT:
                continue
            if isinstance(value, dict):
                yield from (f"{key}.{path}" for path in self.lists(value, levels - 1))
            elif isinstance(value, list) and self._holds_speech(value, levels):
                yield key

    def _holds_speech(self, items: list[Any], levels: int) -> bool:
        first = items[:_ITEMS_SEARCHED] if levels else []
        return any(self._is_speech(item, first, levels - 1) for item in first)

    def _is_speech(self, value: Any, neighbours: list[Any], levels: int) -> bool:
        if not isinstance(value, dict):
            return isinstance(value, list) and self._holds_speech(value, levels)
        plan = self.planner(value, neighbours)
        has_text = plan.chosen.text and value_at(value, plan.chosen.text) is not None
        return bool(
            (has_text and (plan.chosen.speaker or not self.needs_speaker))
            or any(isinstance(value[key], list) for key in plan.usual_lists)
            or any(layout.recognises(value) for layout in plan.layouts)
            or any(self.lists(value, levels))
        )


def _named_list(record: Record, plan: Plan, planner: Planner) -> str | None:
    """The list that the text's dotted path goes through, unless it is the parts of one text."""
    text, speaker = plan.chosen.text, plan.chosen.speaker
    if text and planner.columns.text and not speaker and not list_along(record, text):
        return text if any(isinstance(item, str) for item in list_at(record, text)[:1]) else None
    if text not in plan.nested or not (path := list_along(record, text)):
        return None
    if not speaker or list_along(record, speaker):
        return path
    if planner.columns.speaker:
        return None
    # A conversation may have a `name` or a `user`, but only an utterance has a `role`.
    items_speak = any(planner(item).chosen.speaker for item in records_at(record, path)[:1])
    return path if items_speak or not plain_name(speaker).startswith(("role", "speaker")) else None


def _usual_list(record: Record, plan: Plan) -> str | None:
    for key in plan.usual_lists:
        if isinstance(record[key], list) and (record[key] or plan.chosen.text in (None, key)):
            return key
    return None


def _keyed_conversations(record: Record) -> list[Record]:
    """The conversations of an object that has each under its id."""
    conversations = [
        {"id": name, **(value if isinstance(value, dict) else {"utterances": value})}
        for name, value in record.items()
    ]
    record.clear()
    return conversations
