"""Puts a table oldest first, where its times show that the newest row is at the top."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import chain, islice, pairwise

from turntag.transcripts.columns import plain_name
from turntag.transcripts.reading import Reading
from turntag.transcripts.rows import Row

_Parser = Callable[[str], datetime]

_ROWS_SAMPLED = 100
_TIME_NAME = re.compile(
    "(?:created?|sent|message|comment)?(?:date|time|datetime|timestamp)(?:created|sent|ms|utc)?"
    "|(?:created|sent)(?:at|on)?|ts"
)
_CLOCKS = ("%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p")
_DAYS = (
    *("%Y/%m/%d", "%d.%m.%Y", "%d.%m.%y", "%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y"),
    *("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d-%b-%Y", "%d-%b-%y"),
)
_SECONDS_DIGITS = 10
_SERIAL_DAY = re.compile(r"4\d{4}\.\d+")


def oldest_first(rows: Iterator[Row], reading: Reading) -> Iterator[Row]:
    first = list(islice(rows, 1))
    names = [name for row in first for name in row.others if _TIME_NAME.fullmatch(plain_name(name))]
    if names:
        first += islice(rows, _ROWS_SAMPLED - 1)
    if names and _is_newest_first(first, names):
        reading.add_layout("reversed (the newest row was first)")
        yield from reversed([*first, *rows])
    else:
        yield from chain(first, rows)


def _is_newest_first(rows: Sequence[Row], names: Sequence[str]) -> bool:
    """Times must fall within conversations and never rise, whichever way a date is read."""
    if dated := _steps(rows, names, _DATE_PARSERS):
        return not any(dated)
    clocked = _steps(rows, names, _CLOCK_PARSERS)
    return len(clocked) > 1 and not any(clocked)  # One fall may be midnight.


def _steps(rows: Sequence[Row], names: Sequence[str], parsers: Sequence[_Parser]) -> list[bool]:
    """For each change of time within a conversation, whether it is a rise."""
    steps: list[bool] = []
    for name in names:
        timed = [row for row in rows if row.others.get(name)]
        for parse in parsers:
            with suppress(ValueError, TypeError):  # The times are written in another way.
                times: dict[str, list[datetime]] = {}
                for row in timed:
                    time = parse(str(row.others[name]).replace(",", "").strip())
                    times.setdefault(row.conversation_id, []).append(time)
                steps += [a < b for each in times.values() for a, b in pairwise(each) if a != b]
    return steps


def _unix_time(text: str) -> datetime:
    """Seconds since 1970, or finer units. A smaller number may be a duration."""
    seconds = text[:_SECONDS_DIGITS]
    if len(seconds) < _SECONDS_DIGITS or not seconds.isdecimal():
        raise ValueError(text)
    return datetime.fromtimestamp(int(seconds), UTC)


def _spreadsheet_time(text: str) -> datetime:
    """A date whose cell has lost its format. A whole number may be a duration."""
    if not _SERIAL_DAY.fullmatch(text):
        raise ValueError(text)
    return datetime(1899, 12, 30) + timedelta(days=float(text))


def _parser(form: str) -> _Parser:
    return lambda text: datetime.strptime(text, form)


_CLOCK_PARSERS = [_parser(clock) for clock in _CLOCKS]
_DATE_PARSERS = [
    lambda text: datetime.fromisoformat(text.removesuffix(" UTC")),
    _unix_time,
    _spreadsheet_time,
    *(_parser(f"{day} {clock}".strip()) for day in _DAYS for clock in ("", *_CLOCKS)),
]
