"""The cues of a WebVTT or SRT file.

As in the WebVTT specification, a line of spaces does not end a cue, and a cue may be empty. Unlike
there, nothing is dropped: a damaged timing is an error, and stray text belongs to the cue above.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from turntag.transcripts.source import Source

_TIME = r"(?:(\d{1,4}):)?([0-5]?\d):([0-5]?\d)[.,](\d{1,3})"
_TIMING = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}(?:\s.*)?")
_DAMAGED = re.compile(
    r"\s*(?:[\d:]{3,12}[.,]\d{3}\s?(?:-*>|[-\u2013\u2014]+>?\s?\d+:)|\S{0,16}\s?-->\s?\d+:\d\d)"
)
_WEBEX_IDENTIFIER = re.compile(r'\d+ "(.+)" \(\d+\)\s*')
_NO_CUE = re.compile(r"(?:NOTE|STYLE|REGION)(?:\s.*)?")


class Cue(NamedTuple):
    line: int
    start: int
    """In milliseconds, like `end`."""
    end: int
    lines: list[str]
    speaker: str
    """Blank, unless the cue's identifier names one."""

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


def read_cues(source: Source) -> list[Cue]:
    cues: list[Cue] = []
    below: list[str] = []
    with source.text() as text:
        for number, line in _without_comments(text):
            if timing := _TIMING.fullmatch(line):
                if cues:
                    cues[-1].lines.extend(_without_identifier(below))
                start, end = timing.groups()[:4], timing.groups()[4:]
                named = _WEBEX_IDENTIFIER.fullmatch("".join(below[-1:]))
                speaker = named[1] if named else ""
                cues.append(Cue(number, _milliseconds(*start), _milliseconds(*end), [], speaker))
                below = []
            elif _DAMAGED.match(line):
                example = "00:01:02.500 --> 00:01:04.000"
                raise source.error(number, f"The cue is damaged. Its times must be like {example}.")
            else:
                below.append(line)
    if cues:
        cues[-1].lines.extend(filter(str.strip, below))
    elif any(below) and not source.head().lstrip().startswith("WEBVTT"):
        raise source.error(1, "The file must begin with a cue's number, times and text.")
    return cues


def _without_comments(text: Iterable[str]) -> Iterator[tuple[int, str]]:
    is_comment, before = False, ""
    for number, line in enumerate((line.rstrip("\n") for line in text), 1):
        if not line or _TIMING.fullmatch(line):
            is_comment = False
        elif not before and _NO_CUE.fullmatch(line):
            is_comment = True
        if not is_comment:
            yield number, line
        before = line


def _without_identifier(lines: list[str]) -> list[str]:
    """The text between two timings. Its last line may be the name or number of the next cue."""
    said = [line for line in lines if line.strip()]
    if len(lines) < 2 or not lines[-1].strip():
        return said
    is_number, gap = lines[-1].strip().isdecimal(), lines[-2]
    is_identifier = is_number or not gap or (gap.isspace() and len(said) > 1)
    return said[:-1] if is_identifier else said


def _milliseconds(hours: str | None, minutes: str, seconds: str, fraction: str) -> int:
    whole = (int(hours or 0) * 60 + int(minutes)) * 60 + int(seconds)
    return whole * 1000 + int(fraction.ljust(3, "0"))
