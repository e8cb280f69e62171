"""What a record's keys say of it: its columns, and where it may hold a list of utterances."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from turntag.transcripts.columns import Columns, plain_name
from turntag.transcripts.formats.json_layouts import JSON_LAYOUTS, JsonLayout
from turntag.transcripts.formats.paths import Record

USUAL_LISTS = {
    *("utterances", "messages", "turns", "segments", "transcript"),
    *("dialog", "dialogue", "conversation", "conversations"),
}

_PLANS_KEPT = 256


@dataclass(slots=True)
class Plan:
    """How to read the records that have certain keys."""

    chosen: Columns
    ties: dict[str, list[str]]
    nested: list[str]
    """Those of the chosen columns that are dotted paths."""
    layouts: list[JsonLayout]
    """The layouts that such a record may be of."""
    usual_lists: list[str]
    other_lists: list[str]
    """Other keys under which utterances are to be sought."""
    may_be_conversation: bool
    has_text: bool = True
    """Whether it has a text of its own, and not a list of utterances under a text's name."""
    is_checked: bool = False


class Planner:
    """Makes and remembers the plans for one choice of columns, within one layout or none."""

    def __init__(self, columns: Columns, layout: JsonLayout | None) -> None:
        self.columns = columns
        self.layout = layout
        self.first: Columns | None = None
        """The columns of the first utterance. Later ones use them too, where they have them."""
        self._plans: dict[tuple[str, ...], Plan] = {}

    def __call__(self, record: Record, neighbours: Sequence[Any] = ()) -> Plan:
        keys = tuple(record)
        if (plan := self._plans.get(keys)) is None:
            if len(self._plans) == _PLANS_KEPT:
                self._plans.clear()
            plan = self._plans[keys] = self._plan(record, neighbours)
        return plan

    def _plan(self, record: Record, neighbours: Sequence[Any]) -> Plan:
        columns = replace(self.columns, **self._expected(record))
        nested = [path for path in columns.given.values() if _is_nested(path, record)]
        alike = [record, *(other for other in neighbours if isinstance(other, dict))]
        sample = {name: [other[name] for other in alike if name in other] for name in record}
        fitting = columns.candidates(sample | {path: [] for path in nested})
        chosen = columns.settled(fitting)
        ties = {role: names for role, names in fitting.items() if len(names) > 1}
        if self.layout and self.layout.text:
            return Plan(chosen, ties, nested, [], [], [], may_be_conversation=False)
        layouts = [layout for layout in JSON_LAYOUTS if layout.may_have(record)]
        usual = [key for key in record if plain_name(key) in USUAL_LISTS]
        has_text = bool(chosen.text) and not _lists_records(record.get(chosen.text or ""))
        if not has_text or chosen.text in nested:
            others = list(record)
        elif not chosen.speaker:
            others = [key for key, value in record.items() if isinstance(value, dict | list)]
        else:
            others = []
        may_nest = bool(usual or others or any(layout.records for layout in layouts))
        return Plan(chosen, ties, nested, layouts, usual, others, may_nest, has_text)

    def _expected(self, record: Record) -> dict[str, Any]:
        """For the roles that the user left open, the layout's or the first utterance's columns."""
        expected = {}
        for role in set(self.columns.roles) - self.columns.given.keys():
            names = [*getattr(self.layout, role, "").split("|"), getattr(self.first, role, "")]
            present = (n for n in names if n and (n in record or _is_nested(n, record)))
            expected[role] = next(present, None)
        return expected


def _lists_records(value: Any) -> bool:
    """The parts of one text have a `type`."""
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and "type" not in first


def _is_nested(path: str, record: Record) -> bool:
    return path not in record and path.partition(".")[0] in record
