"""From nested records to rows. A record is an utterance, or a conversation with a list of them."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, pairwise, repeat
from typing import Any

from turntag.errors import ColumnError
from turntag.transcripts.columns import MAX_COLUMNS, Columns, ambiguous, plain_name
from turntag.transcripts.formats.folders import SLACK_DAY
from turntag.transcripts.formats.json_layouts import JsonLayout
from turntag.transcripts.formats.paths import (
    Record,
    paths_in,
    value_at,
)
from turntag.transcripts.formats.records.lists import Found, find_list
from turntag.transcripts.formats.records.plans import Plan, Planner
from turntag.transcripts.order import oldest_first
from turntag.transcripts.reading import Reading
from turntag.transcripts.rows import Row, as_string, make_row
from turntag.transcripts.source import Source

Records = Iterator[tuple[int, Any]]
"""Line numbers, each with the utterance or conversation there."""

_RECORDS_SAMPLED = 20
_MAX_NESTED_LISTS = 6
_MAX_INHERITED_CHARACTERS = 1000


def read_records(
    format_name: str, records: Records, source: Source, columns: Columns, reading: Reading
) -> Iterator[Row]:
    reader = _Reader(format_name, source, reading)
    rows = reader.rows(records, _Parent(reader.planner(columns, None), source.name))
    return oldest_first(rows, reading)


@dataclass(frozen=True, slots=True)
class _Parent:
    """What a file or a conversation's record passes on to the records in its list."""

    planner: Planner
    conversation_id: str
    id_column: str | None = None
    others: Record = field(default_factory=dict)
    depth: int = 0


class _Reader:
    """Makes the rows of one file."""

    def __init__(self, format_name: str, source: Source, reading: Reading) -> None:
        self._format_name = format_name
        self._source = source
        self._reading = reading
        self._planners: dict[tuple[Columns, JsonLayout | None], Planner] = {}

    def planner(self, columns: Columns, layout: JsonLayout | None) -> Planner:
        return self._planners.setdefault((columns, layout), Planner(columns, layout))

    def rows(self, records: Records, parent: _Parent) -> Iterator[Row]:
        first = list(islice(records, _RECORDS_SAMPLED))
        neighbours = [value for _, value in first]
        parent = self._with_layout_of(neighbours, parent)
        planner, layout = parent.planner, parent.planner.layout
        listed: Iterable[tuple[int, Any]] = chain(first, records)
        if layout and layout.time:
            listed = _in_time_order(list(listed), layout.time)
        for number, (line, value) in enumerate(listed, 1):
            record = value if isinstance(value, dict) else self._as_record(line, value, planner)
            if layout and not layout.is_speech(record):
                self._reading.notices += 1
                continue
            plan = planner(record, neighbours)
            if plan.may_be_conversation and (found := self._list_in(line, record, plan, planner)):
                below = self.planner(planner.columns.below(found.path), found.layout)
                conversation = self._conversation(line, record, below, parent, number)
                yield from self.rows(zip(repeat(line), found.items), conversation)
            elif row := self._row(line, record, plan, parent, neighbours):
                yield row

    def _list_in(self, line: int, record: Record, plan: Plan, planner: Planner) -> Found | None:
        try:
            return find_list(record, plan, planner, flags=self._source.flags)
        except ColumnError as error:
            raise self._source.locate(line, error) from None

    def _with_layout_of(self, records: Sequence[Any], parent: _Parent) -> _Parent:
        """Some layouts are known by the first message of a list."""
        if not records or not isinstance(records[0], dict):
            return parent
        plan = parent.planner(records[0], records)
        for layout in plan.layouts:
            # Rows that each name their conversation are a table, where a bot may be `system`.
            is_table = plan.chosen.conversation and not layout.conversation and not parent.depth
            if not layout.records and not is_table and layout.recognises(records[0]):
                folder, name = posixpath.split(self._source.name)
                if layout.has_daily_files and SLACK_DAY.fullmatch(name):
                    parent = replace(parent, conversation_id=folder or ".")
                return replace(parent, planner=self.planner(parent.planner.columns, layout))
        return parent

    def _as_record(self, line: int, value: object, planner: Planner) -> Record:
        if isinstance(value, list):
            return {"utterances": value}
        if isinstance(value, str):
            return {planner.columns.text or "text": value}
        raise self._source.error(line, f"Expected an utterance or a conversation, not {value}.")

    def _conversation(
        self, line: int, record: Record, below: Planner, parent: _Parent, number: int
    ) -> _Parent:
        if parent.depth == _MAX_NESTED_LISTS:
            raise self._source.error(line, "The conversations are nested too deeply.")
        # Every utterance repeats these, so the whole text and other bulky fields are left out.
        others = {name: value for name, value in record.items() if _is_small(value)}
        plan = self.planner(parent.planner.columns, below.layout)(record)
        others.pop(plan.chosen.text or "", None)
        column = plan.chosen.conversation
        if column and isinstance(value_at(record, column), list):
            column = None
        if column:
            self._refuse_ties(line, record, plan, ["conversation"])
        elif not parent.planner.columns.conversation:
            column = next((name for name in record if plain_name(name) == "id"), None)
        others.pop(column or "", None)
        self._refuse_wide(line, others)
        given = value_at(record, column) if column else None
        name = as_string(given, "conversation id", self._source, line).strip()
        if not name:
            is_named_above = parent.id_column and parent.planner.columns.conversation
            column = parent.id_column if is_named_above else None
            name = parent.conversation_id + ("" if is_named_above else f"#{number}")
        return _Parent(below, name, column, parent.others | others, parent.depth + 1)

    def _row(
        self, line: int, record: Record, plan: Plan, parent: _Parent, neighbours: Sequence[Any]
    ) -> Row | None:
        layout, chosen = parent.planner.layout, plan.chosen
        for path in plan.nested:
            record[path] = value_at(record, path)
        if layout and chosen.text:
            record[chosen.text] = layout.clean(record[chosen.text])
        drops_blank = layout and not layout.keeps_blanks
        if drops_blank and not chosen.text and not parent.planner.columns.text:
            self._reading.notices += 1
            return None
        if not plan.is_checked:
            self._check(line, record, plan, parent, neighbours)
        if parent.id_column == chosen.conversation == "id":
            chosen = replace(chosen, conversation=None)  # This `id` is the message's own.
        row = make_row(record, chosen, parent.conversation_id, self._source, line)
        if drops_blank and not row.text.strip():
            self._reading.notices += 1
            return None
        if parent.others:
            row.others = parent.others | row.others
        return row

    def _check(
        self, line: int, record: Record, plan: Plan, parent: _Parent, neighbours: Sequence[Any]
    ) -> None:
        """The first utterance shows the columns. A later one may leave out its blank values."""
        planner, chosen = parent.planner, plan.chosen
        self._refuse_wide(line, record)
        self._refuse_ties(line, record, plan, planner.columns.roles)
        used = replace(chosen, conversation=chosen.conversation or parent.id_column)
        if not planner.first and not chosen.text and _has_a_text(neighbours, planner):
            return
        if not planner.first:
            self._require_columns(line, [record, *neighbours], planner.columns, used)
            planner.first = chosen
        elif planner.first.conversation and not used.conversation:
            raise self._source.error(line, f"{planner.first.conversation!r} is missing.")
        self._reading.add_layout(planner.layout.name if planner.layout else self._format_name)
        self._reading.add_columns([*paths_in(record), *used.given.values()], used)
        plan.is_checked = True

    def _require_columns(
        self, line: int, records: Sequence[Any], columns: Columns, used: Columns
    ) -> None:
        """`records` are the first utterance and its neighbours."""
        for role in columns.roles:
            name, found = columns.given.get(role), used.given.get(role)
            if name and "." in name and role != "conversation":
                is_there = any(value_at(record, found or name) is not None for record in records)
            elif role == "text":
                is_there = found is not None and not isinstance(records[0][found], dict)
            else:
                is_there = found is not None or (not name and role != "act")
            if not is_there:
                shown = {k: v for k, v in records[0].items() if k != name or v is not None}
                error = columns.missing(role, paths_in(shown), flags=self._source.flags)
                raise self._source.locate(line, error)

    def _refuse_ties(self, line: int, record: Record, plan: Plan, roles: Sequence[str]) -> None:
        for role in roles:
            if tie := plan.ties.get(role):
                error = ambiguous(role, tie, paths_in(record), flags=self._source.flags)
                raise self._source.locate(line, error)

    def _refuse_wide(self, line: int, record: Record) -> None:
        if len(record) > MAX_COLUMNS:
            raise self._source.error(line, f"There are more than {MAX_COLUMNS:,} columns.")


def _has_a_text(values: Sequence[Any], planner: Planner) -> bool:
    return any(isinstance(value, dict) and planner(value, values).chosen.text for value in values)


def _in_time_order(records: list[tuple[int, Any]], time: str) -> list[tuple[int, Any]]:
    times = (str(value_at(record, time)).zfill(20) for _, record in records)
    rises = sum((before < after) - (before > after) for before, after in pairwise(times))
    return records[::-1] if rises < 0 else records


def _is_small(value: object) -> bool:
    values = value.values() if isinstance(value, dict) else [value]
    is_flat = not any(isinstance(inner, dict | list) for inner in values)
    return is_flat and len(str(value)) <= _MAX_INHERITED_CHARACTERS
