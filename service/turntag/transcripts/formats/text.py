"""Finds a text's layout in `text_layouts`, and gathers its lines into messages."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import compress, islice
from operator import not_

from turntag.transcripts.columns import Columns
from turntag.transcripts.formats.text_layouts import DIALOG, LINES, TEXT_LAYOUTS, TextLayout
from turntag.transcripts.reading import Reading
from turntag.transcripts.rows import Row
from turntag.transcripts.source import Source

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_DIRECTION_MARKS = dict.fromkeys([0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A)])
_LONG_SPACE = re.compile(r"\s{3,}")
# Markdown's `**Ann:**`, `- **Ann**:`, `[0:03] **Ann:**`, `**Ann** (0:03)` and `**Ann (0:03)**`.
_BOLD_NAME = re.compile(
    r"^(?:[-*>] )?(?P<time>[\[(]?[\d:.]{4,12}[\])]? )?\*\*"
    r"(?=[^*]{1,80}(?::|\*\*\s{0,2}(?:- )?[\[(]?\d{0,2}:))(?P<name>[^*]{1,80})\*\*"
)
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<![JS]r)[.?!]$")
_TITLE_FIELDS = {"Attendees", "Date", "Duration", "Participants", "Title", "Topic"}
_START_OF_A_RECORDING = re.compile("0+:")
_LINES_SEARCHED = 200
_MAX_TITLE_LINES = 30
_MAX_UNTIMED_TITLE_LINES = 3
_MAX_LINES_PER_HEADING = 6
_MAX_SHARE_OF_NEW_NAMES = 0.75

_Fields = dict[str, str | None]


@dataclass(slots=True)
class _Message:
    line: int
    kind: str
    """`opening`, `unnamed` or `notice` as in a layout, or `title` for what precedes them all."""
    fields: _Fields
    lines: list[str]


def read_text(source: Source, columns: Columns, reading: Reading) -> Iterator[Row]:
    layout = layout_of(source.head())
    reading.add_layout(layout.name)
    cut = partial(re.compile(layout.placeholder, re.M).sub, "") if layout.placeholder else str
    with source.text() as text:
        for message in _messages(_joined(_lines(text), layout), layout):
            speaker, lines = message.fields.get("speaker"), message.lines
            if layout.speaker_below and len(lines) > 1 and _is_like_a_title(lines[:1]):
                speaker, *lines = lines
            said = tidy(cut("\n".join(lines)))
            is_title = message.kind == "title" and (layout is not DIALOG or _is_like_a_title(lines))
            if is_title or message.kind == "notice" or not (said or layout is DIALOG):
                reading.notices += 1
                continue
            others = {"time": _plain(time)} if (time := message.fields.get("time")) else {}
            name = _plain(speaker or "") or None
            yield Row(source.name, name, said, None, others, source, message.line)


def layout_of(head: str) -> TextLayout:
    """The first layout that explains over half as many lines as the best one does."""
    lines = _first_lines(head)
    scores = [_lines_explained(lines, layout) for layout in TEXT_LAYOUTS]
    good = (one for one, score in zip(TEXT_LAYOUTS, scores, strict=True) if score * 2 > max(scores))
    return next(good, None) or (DIALOG if _is_dialog(lines) else LINES)


def starts_with_a_timed_message(head: str) -> bool:
    first = "".join(_first_lines(head)[:1])
    timed = (layout for layout in TEXT_LAYOUTS if layout.has_times and not layout.is_like_speech)
    return any(_classify(first, layout) for layout in timed)


def tidy(line: str) -> str:
    """A line with single, ordinary spaces, and without the colour codes of a terminal's log."""
    return " ".join(_colourless(line).split())


def _colourless(line: str) -> str:
    return _COLOUR.sub("", line) if "\x1b" in line else line


def _plain(name: str) -> str:
    return tidy(name if name.isascii() else name.translate(_DIRECTION_MARKS))


def _is_like_a_title(lines: list[str]) -> bool:
    """Whether these lines are too few to be speech, and end as no sentence does."""
    return len(lines) <= _MAX_UNTIMED_TITLE_LINES and not _SENTENCE_END.search(lines[-1])


def _lines(text: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The lines that are not blank. Two spaces can be a sign, but more say no more."""
    for number, line in enumerate(text, 1):
        if content := _colourless(line).strip():
            if "**" in content:
                content = _BOLD_NAME.sub(r"\g<time>\g<name>", content)
            yield number, _LONG_SPACE.sub("  ", content)


def _joined(lines: Iterable[tuple[int, str]], layout: TextLayout) -> Iterator[tuple[int, str]]:
    """Two lines become one where a pattern of the layout spans them."""
    if not layout.spans_lines:
        yield from lines
        return
    held: list[tuple[int, str]] = []
    for number, content in lines:
        if held and _classify(pair := f"{held[0][1]}\n{content}", layout):
            yield held.pop()[0], pair
        else:
            yield from held
            held = [(number, content)]
    yield from held


def _first_lines(head: str) -> list[str]:
    return [content for _, content in islice(_lines(head.split("\n")), _LINES_SEARCHED)]


def _messages(lines: Iterable[tuple[int, str]], layout: TextLayout) -> Iterator[_Message]:
    message, has_begun = None, False
    for number, content in lines:
        kind, fields = _classify(content, layout) or ("", {})
        if kind == "ignored":
            continue
        if fields.get("speaker") in _TITLE_FIELDS and not has_begun:
            kind = "notice"
        has_begun = has_begun or kind == "opening"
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
    for kind, pattern in layout.patterns:
        if found := pattern.fullmatch(line):
            fields = found.groupdict()
            if layout is not DIALOG or _is_name(fields):
                return kind, fields
    return None


def _is_name(fields: _Fields) -> bool:
    """`agent 2` and `Anna van Dijk (host)` are names, and `The problem is this` is not."""
    words = (fields.get("speaker") or "").partition("(")[0].split()
    if len(words) <= 2 or fields.get("time"):
        return True
    return not words[-1].islower() and sum(map(str.islower, words)) * 2 <= len(words)


def _lines_explained(lines: list[str], layout: TextLayout) -> int:
    """Zero, if the lines that fit the layout may do so by chance."""
    lines = [line for _, line in _joined(enumerate(lines), layout)]
    found = [_classify(line, layout) or ("", {}) for line in lines]
    kinds = [kind for kind, _ in found]
    signs = [at for at, kind in enumerate(kinds) if kind in ("opening", "notice")]
    if "opening" not in kinds or signs[0] > _MAX_TITLE_LINES:
        return 0
    if not any(re.search(layout.proof, line) for line in lines):
        return 0
    title, others = lines[: signs[0]], list(compress(lines, map(not_, kinds)))
    first_time = found[kinds.index("opening")][1].get("time") or ""
    starts_at_zero = _START_OF_A_RECORDING.match(first_time) is not None
    if not layout.has_times:
        fits = ("ignored" in kinds or "notice" in kinds[:2]) and _is_dialog(lines)
    elif _recurring_names(title) or _recurring_names(others) > 2 * len(signs):
        fits = False  # It is an ordinary dialog, with a time here and there.
    elif layout.is_like_speech:
        names = [fields.get("speaker") for kind, fields in found if kind == "opening"]
        names_recur = None not in names and len(set(names)) < len(names)
        head_texts = len(others) * 2 >= len(names)
        are_regular = len(signs) > max(1, len(lines) / _MAX_LINES_PER_HEADING)
        fits = head_texts and (starts_at_zero or (are_regular and (names_recur or not title)))
        if layout.spans_lines:  # Any short line beside a time may pass for a name.
            fits = fits and len(set(names)) <= max(2, len(names) * _MAX_SHARE_OF_NEW_NAMES)
    else:
        fits = starts_at_zero or not title or len(signs) > max(1, len(title) / 3)
    return len(signs) if fits else 0


def _recurring_names(lines: list[str]) -> int:
    """How many of the lines open with a name that opens another too."""
    return sum(count for count in _speakers(lines).values() if count > 1)


def _is_dialog(lines: list[str]) -> bool:
    """A colon here and there does not make a dialog: names open many lines, or come back."""
    first = lines[: 2 * _MAX_TITLE_LINES]
    names = _speakers(first)
    return names.total() * 4 > len(first) or len(names) < names.total()


def _speakers(lines: Iterable[str]) -> Counter[str | None]:
    found = (_classify(line, DIALOG) for line in lines)
    return Counter(fields.get("speaker") for _, fields in filter(None, found))
