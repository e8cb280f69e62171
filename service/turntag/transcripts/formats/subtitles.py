"""WebVTT and SRT. A cue is cut where the speaker changes, and a sentence's cues are joined."""

import html
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from webvtt import Caption, WebVTT
from webvtt.errors import MalformedCaptionError, MalformedFileError

from turntag.transcripts.columns import Columns
from turntag.transcripts.formats.plain import NAMED, tidy
from turntag.transcripts.source import Records, Source

_TIMING = re.compile(r"\d:\d\S{0,12}\s{0,3}--?>|-->\s*\d+:\d")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_MARKUP = re.compile(r"</?(?:[biuvc]|font|lang|ruby|rt)\b[^<>]*>|<\d[\d:.]*>|\{\\[^{}]*\}", re.I)
_NEW_TURN = re.compile(r"(?:-(?!\d)|>>)\s*")
_SENTENCE_END = re.compile(r"""[.?!…。\])♪]["'”]?$""")

_MAX_PAUSE_MS = 2000
_MAX_PAUSE_WHEN_TALKED_OVER_MS = 100
_MAX_JOINED_CHARACTERS = 1000


@dataclass(slots=True)
class _Speech:
    """What one speaker says, from the first cue to the last."""

    line: int
    first: Caption
    last: Caption
    speaker: str | None
    text: str
    starts_turn: bool


def read_vtt(source: Source, columns: Columns) -> Records:
    return _read(source, "vtt")


def read_srt(source: Source, columns: Columns) -> Records:
    return _read(source, "srt")


def _read(source: Source, kind: str) -> Records:
    cues = _cues(source, kind)
    names = _names([cue for _, cue in cues])
    pieces = [piece for line, cue in cues for piece in _pieces(line, cue, names)]
    # Without punctuation nothing shows where a sentence ends, so each cue stands alone.
    is_punctuated = any(piece.text.endswith((".", "?", "!")) for piece in pieces)
    for speech in _join(pieces) if is_punctuated else pieces:
        times = {"start": speech.first.start, "end": speech.last.end}
        yield speech.line, {"speaker": speech.speaker, "text": speech.text, **times}


def _cues(source: Source, kind: str) -> list[tuple[int, Caption]]:
    """Each cue with its line. The parser drops a damaged cue silently, so they are counted."""
    if not source.head().strip():
        return []
    with source.text() as text:
        lines = list(map(tidy, text))
    top = next(at for at, line in enumerate(lines) if line)
    timings = [number for number, line in enumerate(lines, 1) if _TIMING.search(line)]

    def parse(last_line: int) -> list[Caption]:
        try:
            return WebVTT.from_buffer([*lines[top:last_line], ""], kind).captions
        except MalformedCaptionError:
            return []
        except MalformedFileError:
            opening = "WEBVTT" if kind == "vtt" else "a cue's number, times and text"
            raise source.error(top + 1, f"The file must begin with {opening}.") from None

    cues = parse(len(lines))
    if len(cues) != len(timings):
        bad = bisect_left(range(len(timings)), True, key=lambda n: len(parse(timings[n] + 1)) <= n)
        example = "00:01:02.500 --> 00:01:04.000"
        if kind == "srt":
            example = f"{example.replace('.', ',')}, below the cue's number"
        raise source.error(timings[bad], f"The cue is damaged. Its times must be like {example}.")
    return list(zip(timings, cues, strict=True))


def _names(cues: list[Caption]) -> set[str]:
    """The words before a colon that are speakers: all if most cues have some, else CAPITALS."""
    if any(_VOICE.search(cue.raw_text) for cue in cues):
        return set()
    opening, capitals = [], set()
    for cue in cues:
        for at, line in enumerate(_plain_lines(cue.raw_text)):
            named = NAMED.match(_unmarked(line)[0])
            if named and at == 0:
                opening.append(named["speaker"])
            if named and named["speaker"].isupper():
                capitals.add(named["speaker"])
    return capitals.union(opening) if len(opening) * 2 > len(cues) else capitals


def _pieces(line: int, cue: Caption, names: set[str]) -> Iterator[_Speech]:
    """A cue, cut at each voice tag, name or dash."""
    spans = ["", *_VOICE.split(cue.raw_text)]
    for voice, span in zip(spans[::2], spans[1::2], strict=True):
        speaker = tidy(html.unescape(voice)) or None
        turns: list[tuple[str | None, bool, list[str]]] = []
        for content in _plain_lines(span):
            text, dashed = (content, False) if speaker else _unmarked(content)
            named = NAMED.match(text)
            if named and named["speaker"] in names:
                turns.append((named["speaker"], False, [text[named.end() :]]))
            elif dashed or not turns:
                turns.append((speaker, dashed, [text]))
            else:
                turns[-1][2].append(text)
        for name, dashed, texts in turns:
            yield _Speech(line, cue, cue, name, " ".join(texts).strip(), dashed)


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
    pause = piece.first.start_time.in_milliseconds() - before.last.end_time.in_milliseconds()
    return (
        not piece.starts_turn
        and not _SENTENCE_END.search(before.text[-2:])
        and pause <= (_MAX_PAUSE_WHEN_TALKED_OVER_MS if talked_over else _MAX_PAUSE_MS)
        and len(before.text) + len(piece.text) < _MAX_JOINED_CHARACTERS
    )
