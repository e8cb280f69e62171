"""Finds a text's layout in `text_layouts`, and gathers its lines into messages."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from turntag.transcripts.columns import Columns
from turntag.transcripts.formats.text_layouts import DIALOG, LINES, TEXT_LAYOUTS, TextLayout
from turntag.transcripts.reading import Reading
from turntag.transcripts.rows import Row
from turntag.transcripts.source import Source

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_DIRECTION_MARKS = dict.fromkeys([0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A)])
_LONG_SPACE = re.compile(r"\s{3,}")
_LINES_SEARCHED = 200
_MAX_TITLE_LINES = 30
_MAX_UNTIMED_TITLE_LINES = 3

_Fields = dict[str, str | None]


@dataclass(slots=True)
class _Message:
    line: int
    kind: str
    """`opening`, `unnamed` or `notice` as in a layout, or `title` for what precedes them all."""
    fields: _Fields
    lines: list[str]


def read_text(source: Source, columns: Columns, reading: Reading) -> Iterator[Row]:
    first = _first_lines(source.head())
    layout = _timed_layout(first) or (DIALOG if _is_dialog(first) else LINES)
    reading.add_layout(layout.name)
    placeholder = re.compile(layout.placeholder)
    with source.text() as text:
        for message in _messages(_lines(text), layout):
            speaker, lines = message.fields.get("speaker"), message.lines
            if layout.speaker_below and len(lines) > 1:
                speaker, *lines = lines
            said = tidy(" ".join(placeholder.sub("", line) for line in lines))
            # With no times to go by, more than a few lines before the first name may be speech.
            may_be_speech = layout is DIALOG and len(lines) > _MAX_UNTIMED_TITLE_LINES
            is_title = message.kind == "title" and not may_be_speech
            if is_title or message.kind == "notice" or not (said or layout is DIALOG):
                reading.notices += 1
                continue
            others = {"time": _plain(time)} if (time := message.fields.get("time")) else {}
            name = _plain(speaker or "") or None
            yield Row(source.name, name, said, None, others, source, message.line)


def is_timed(head: str) -> bool:
    """Whether a text starts with a timed message, and so is no table, whatever commas it has."""
    first = _first_lines(head)
    layout = _timed_layout(first)
    return bool(layout and layout.has_times and _classify(first[0], layout))


def tidy(line: str) -> str:
    """A line with single, ordinary spaces, and without the colour codes of a terminal's log."""
    return " ".join(_COLOUR.sub("", line).split())


def _plain(name: str) -> str:
    return tidy(name.translate(_DIRECTION_MARKS))


def _lines(text: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The lines that are not blank. Two spaces can be a sign, but more say no more."""
    for number, line in enumerate(text, 1):
        if content := _LONG_SPACE.sub("  ", _COLOUR.sub("", line).strip()):
            yield number, content


def _first_lines(head: str) -> list[str]:
    return [content for _, content in islice(_lines(head.split("\n")), _LINES_SEARCHED)]


def _messages(lines: Iterable[tuple[int, str]], layout: TextLayout) -> Iterator[_Message]:
    message = None
    for number, content in lines:
        kind, fields = _classify(content, layout) or ("", {})
        if kind == "ignored":
            continue
        if kind:
            if message:
                yield message
            text = (fields.get("text") or "").strip()
            message = _Message(number, kind, fields, [text] if text else [])
        elif message:
            message.lines.append(content)
        else:
            message = _Message(number, "title", {}, [content])
    if message:
        yield message


def _classify(line: str, layout: TextLayout) -> tuple[str, _Fields] | None:
    for kind, pattern in layout.line:
        if found := pattern.fullmatch(line):
            fields = found.groupdict()
            if layout.has_times or _is_name(fields):
                return kind, fields
    return None


def _is_name(fields: _Fields) -> bool:
    """`agent 2` and `Anna van Dijk (host)` are names, and `The problem is this` is not."""
    words = (fields.get("speaker") or "").partition("(")[0].split()
    if len(words) <= 2 or fields.get("time"):
        return True
    return not words[-1].islower() and sum(map(str.islower, words)) * 2 <= len(words)


def _timed_layout(lines: list[str]) -> TextLayout | None:
    """The first layout that explains over half as many lines as the best one does."""
    scores = [_lines_explained(lines, layout) for layout in TEXT_LAYOUTS]
    good = (one for one, score in zip(TEXT_LAYOUTS, scores, strict=True) if score * 2 > max(scores))
    return next(good, None)


def _lines_explained(lines: list[str], layout: TextLayout) -> int:
    kinds = [(_classify(line, layout) or [""])[0] for line in lines]
    signs = [at for at, kind in enumerate(kinds) if kind in ("opening", "notice")]
    if "opening" not in kinds or signs[0] > _MAX_TITLE_LINES:
        return 0
    if not layout.has_times:
        return len(signs) if "ignored" in kinds and _is_dialog(lines) else 0
    # A time here and there, in an ordinary dialog or a list of utterances, is no layout.
    untimed = _speakers(line for line, kind in zip(lines, kinds, strict=True) if not kind)
    recurring = sum(count for count in untimed.values() if count > 1)
    starts_as_dialog = max(_speakers(lines[: signs[0]]).values(), default=0) > 1
    is_sparse = signs[0] > 0 and (len(signs) < 2 or len(signs) * 2 < signs[0] - 10)
    return 0 if recurring > 2 * len(signs) or starts_as_dialog or is_sparse else len(signs)


def _is_dialog(lines: list[str]) -> bool:
    """A colon here and there does not make a dialog: names open many lines, or come back."""
    first = lines[: 2 * _MAX_TITLE_LINES]
    names = _speakers(first)
    return names.total() * 4 > len(first) or len(names) < names.total()


def _speakers(lines: Iterable[str]) -> Counter[str | None]:
    found = (_classify(line, DIALOG) for line in lines)
    return Counter(fields.get("speaker") for _, fields in filter(None, found))
