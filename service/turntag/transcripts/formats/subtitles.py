"""WebVTT and SRT. A cue is cut where the speaker changes, and a sentence's cues are joined."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass

from turntag.transcripts.columns import Columns
from turntag.transcripts.formats.cues import Cue, read_cues
from turntag.transcripts.formats.text import tidy
from turntag.transcripts.formats.text_layouts import NAMED
from turntag.transcripts.reading import Reading
from turntag.transcripts.rows import Row
from turntag.transcripts.source import Source

_NAMED = re.compile(NAMED)
_BRACKETED = re.compile(r"[\[(](?P<speaker>[^\[\]()]{1,40})[\])]\s(?!:)")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_MARKUP = re.compile(r"</?(?:[biuvc]|font|lang|ruby|rt)\b[^<>]*>|<\d[\d:.]*>|\{\\[^{}]*\}", re.I)
_NEW_TURN = re.compile(r"(?:-(?!\d)|>>)\s*")
_SENTENCE_END = re.compile(r"""[.?!…。\])♪]["'”]?$""")

_INSTANT_MS = 10
_BREATH_MS = 500
_MAX_PAUSE_MS = 2000
_MAX_PAUSE_WHEN_TALKED_OVER_MS = 100
_MAX_JOINED_CHARACTERS = 1000
_MAX_ROLLED_LINES = 3


@dataclass(slots=True)
class _Speech:
    """What one speaker says, from the first cue to the last."""

    first: Cue
    last: Cue
    speaker: str | None
    text: str
    starts_turn: bool


def read_vtt(source: Source, columns: Columns, reading: Reading) -> Iterator[Row]:
    head = source.head().lstrip()
    if head and not head.startswith("WEBVTT"):
        raise source.error(1, "The file must begin with WEBVTT.")
    reading.add_layout("WebVTT")
    return _rows(source)


def read_srt(source: Source, columns: Columns, reading: Reading) -> Iterator[Row]:
    reading.add_layout("SRT")
    return _rows(source)


def _rows(source: Source) -> Iterator[Row]:
    cues = [cue for cue in _unrolled(read_cues(source)) if cue.lines]
    names = _names(cues)
    pieces = [piece for cue in cues for piece in _pieces(cue, names)]
    # Without punctuation nothing shows where a sentence ends, so each cue stands alone.
    is_punctuated = any(piece.text.endswith((".", "?", "!")) for piece in pieces)
    for speech in _join(pieces) if is_punctuated else pieces:
        times = {"start": _clock(speech.first.start), "end": _clock(speech.last.end)}
        yield Row(source.name, speech.speaker, speech.text, None, times, source, speech.first.line)


def _clock(milliseconds: int) -> str:
    minutes, rest = divmod(milliseconds, 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{rest / 1000:06.3f}"


def _unrolled(cues: list[Cue]) -> list[Cue]:
    """Rolling captions show a line again above the next one. This keeps its first showing."""
    shown = [[tidy(_MARKUP.sub("", line)) for line in cue.lines] for cue in cues]
    repeats = list(map(_lines_repeated, [[], *shown], shown))
    # YouTube also shows each finished line alone, for an instant.
    rolled = [
        count > 0
        for cue, count in zip(cues, repeats, strict=True)
        if len(cue.lines) > 1 or (cue.lines and cue.end - cue.start == _INSTANT_MS)
    ]
    if sum(rolled) * 2 <= len(rolled):
        return cues
    return [cue._replace(lines=cue.lines[n:]) for cue, n in zip(cues, repeats, strict=True)]


def _lines_repeated(before: list[str], lines: list[str]) -> int:
    most = min(len(before), max(len(lines) - 1, 1), _MAX_ROLLED_LINES)
    return next((count for count in range(most, 0, -1) if before[-count:] == lines[:count]), 0)


def _names(cues: list[Cue]) -> set[str]:
    """What stands before a colon or in brackets is a speaker if most cues open so.

    Otherwise, only CAPITALS before a colon are.
    """
    if any(cue.speaker or _VOICE.search(cue.text) for cue in cues):
        return set()
    opening, capitals = [], set()
    for cue in cues:
        for at, line in enumerate(_plain_lines(cue.text)):
            named = _named(_unmarked(line)[0])
            if named and at == 0:
                opening.append(named["speaker"])
            if named and named.re is _NAMED and named["speaker"].isupper():
                capitals.add(named["speaker"])
    return capitals.union(opening) if len(opening) * 2 > len(cues) else capitals


def _named(line: str) -> re.Match[str] | None:
    return _BRACKETED.match(line) or _NAMED.match(line)


def _pieces(cue: Cue, names: set[str]) -> Iterator[_Speech]:
    """A cue, cut at each voice tag, name or dash."""
    spans = [cue.speaker, *_VOICE.split(cue.text)]
    for voice, span in zip(spans[::2], spans[1::2], strict=True):
        speaker = tidy(html.unescape(voice)) or None
        turns: list[tuple[str | None, bool, list[str]]] = []
        for content in _plain_lines(span):
            text, dashed = (content, False) if speaker else _unmarked(content)
            named = _named(text)
            if named and named["speaker"] in names:
                turns.append((named["speaker"].strip("[]"), False, [text[named.end() :]]))
            elif dashed or not turns:
                turns.append((speaker, dashed, [text]))
            else:
                turns[-1][2].append(text)
        for name, dashed, texts in turns:
            yield _Speech(cue, cue, name, " ".join(texts).strip(), dashed)


def _plain_lines(marked_up: str) -> list[str]:
    lines = html.unescape(_MARKUP.sub("", marked_up)).split("\n")
    return [line for line in map(tidy, lines) if line]


def _unmarked(line: str) -> tuple[str, bool]:
    """A line without the dash that marks a change of speaker, and whether it had one."""
    mark = _NEW_TURN.match(line)
    return (line[mark.end() :], True) if mark else (line, False)


def _join(pieces: list[_Speech]) -> list[_Speech]:
    joined: list[_Speech] = []
    latest: dict[str | None, _Speech] = {}
    for piece in pieces:
        before = latest.get(piece.speaker)
        if joined and piece.speaker is None and piece.text[:1].islower():
            before = joined[-1]  # Subtitles name a speaker only where the turn starts.
        if before and _continues(before, piece, talked_over=before is not joined[-1]):
            before.text, before.last = f"{before.text} {piece.text}".strip(), piece.last
        else:
            joined.append(piece)
            latest[piece.speaker] = piece
    return joined


def _continues(before: _Speech, piece: _Speech, *, talked_over: bool) -> bool:
    pause = piece.first.start - before.last.end
    # With no names to go by, a capital after a breath is more likely someone else.
    starts_afresh = piece.speaker is None and pause > _BREATH_MS and piece.text[:1].isupper()
    return (
        not piece.starts_turn
        and not (starts_afresh and not before.text.endswith(","))
        and not _SENTENCE_END.search(before.text[-2:])
        and pause <= (_MAX_PAUSE_WHEN_TALKED_OVER_MS if talked_over else _MAX_PAUSE_MS)
        and len(before.text) + len(piece.text) < _MAX_JOINED_CHARACTERS
    )
