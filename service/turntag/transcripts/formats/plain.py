"""Plain text: `Speaker: text`, or with no speakers an utterance a line."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from turntag.transcripts.columns import Columns
from turntag.transcripts.source import Records, Source

# A name and its colon, which is not that of a clock time, a link or a smiley.
NAMED = re.compile(r"""(?P<speaker>[^\s:"“][^:?!"“]{0,59}?)\s?[:：](?![/()]|(?<=\d:)\d)\s*""")  # noqa: RUF001

_TIME = r"(?:\d[\d./-]{5,9},?[ T])?\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d+)?(?:\s?[AaPp][Mm])?"
_TIME_BEFORE = re.compile(rf"[\[(]?({_TIME})[\])]?\s+(?:- )?")
_TIME_AFTER = re.compile(rf"([^:]{{1,60}}?)\s+[\[(]({_TIME})[\])]:")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_LINES_SEARCHED = 60

_Turn = dict[str, str]


def read_plain(source: Source, columns: Columns) -> Records:
    first = [content for _, content in islice(_lines(source.head().split("\n")), _LINES_SEARCHED)]
    names = [turn["speaker"] for turn in map(_parse_turn, first) if turn]
    # A colon here and there does not make a dialog: names open many lines, or come back.
    has_speakers = len(names) * 4 > len(first) or len(set(names)) < len(names)
    with source.text() as text:
        if has_speakers:
            yield from _turns(_lines(text))
        else:
            yield from ((line, {"text": content}) for line, content in _lines(text))


def tidy(line: str) -> str:
    """A line with single, ordinary spaces, and without the colour codes of a terminal's log."""
    return " ".join(_COLOUR.sub("", line).split())


def _lines(text: Iterable[str]) -> Iterator[tuple[int, str]]:
    return ((line, content) for line, content in enumerate(map(tidy, text), 1) if content)


def _turns(lines: Iterable[tuple[int, str]]) -> Records:
    """A line that names no speaker goes on from the line above."""
    start, turn, pieces = 0, _Turn(), list[str]()
    for line, content in lines:
        following = _parse_turn(content)
        if following and pieces:
            yield start, turn | {"text": " ".join(pieces).strip()}
        if following:
            start, turn, pieces = line, following, [following["text"]]
        else:
            start = start or line
            pieces.append(content)
    yield start, turn | {"text": " ".join(pieces).strip()}


def _parse_turn(content: str) -> _Turn | None:
    time = {}
    if stamp := _TIME_BEFORE.match(content):
        time, content = {"time": stamp[1]}, content[stamp.end() :]
    elif stamp := _TIME_AFTER.match(content):
        time, content = {"time": stamp[2]}, f"{stamp[1]}: {content[stamp.end() :]}"
    named = NAMED.match(content)
    if not named or not _is_name(named["speaker"]):
        return None
    return {"speaker": named["speaker"], "text": content[named.end() :], **time}


def _is_name(prefix: str) -> bool:
    """`agent 2` and `Anna van Dijk (host)` are names, and `The problem is this` is not."""
    words = prefix.partition("(")[0].split()
    if len(words) <= 2:
        return True
    return not words[-1].islower() and sum(map(str.islower, words)) * 2 <= len(words)
