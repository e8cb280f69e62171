"""JSON and JSON Lines. What the records mean is the business of `records`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, islice, repeat
from operator import itemgetter
from types import SimpleNamespace
from typing import Any, TextIO

import ijson
from pydantic_core import from_json

from turntag.errors import InvalidInputError
from turntag.transcripts.columns import Columns
from turntag.transcripts.formats.records.reader import Records, read_records
from turntag.transcripts.reading import Reading
from turntag.transcripts.rows import Row
from turntag.transcripts.source import Source

MAX_DEPTH = 200
"""This is also as deep as `from_json` goes."""

_TOO_DEEP = f"The JSON is nested too deeply. The limit is {MAX_DEPTH} levels."
_STEPS = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_LIST_OF_MANY_LINES = re.compile(r"\s*\[(.*,)?\n")
_LIST_A_LINE = re.compile(r"\[.*\]\s*\n\s*\[")
_INDENTED_OBJECTS = re.compile(r"^\}\s*\n\{$", re.MULTILINE)


def read_json_lines(source: Source, columns: Columns, reading: Reading) -> Iterator[Row]:
    if _LIST_OF_MANY_LINES.match(source.head()):
        return read_json(source, columns, reading)
    return read_records("JSON Lines", _lines(source), source, columns, reading)


def read_json(source: Source, columns: Columns, reading: Reading) -> Iterator[Row]:
    return read_records("JSON", _records(source), source, columns, reading)


def _records(source: Source) -> Records:
    """A list is streamed, also under `conversations`. Another object is read whole."""
    head = source.head().lstrip()
    if _LIST_A_LINE.match(head):
        return _lines(source)
    if head.startswith("[") or _INDENTED_OBJECTS.search(head):
        _check_depth(source)
        return _items(source, "item" if head.startswith("[") else "")
    if '"conversations"' in head:
        _check_depth(source)
        with suppress(InvalidInputError):  # Read whole, it may have NaN.
            _, first = next(_items(source, "conversations.item"), (0, None))
            if isinstance(first, dict) and ("utterances" in first or "messages" in first):
                return _items(source, "conversations.item")
    with source.text() as text:
        ends = [line[0] + line[-1] for line in islice(filter(None, map(str.strip, text)), 2)]
    if not ends or (ends[0] == "{}" and ends[-1][0] == "{"):  # JSON Lines, saved as `.json`.
        return _lines(source)
    with source.text() as text:
        return iter([(1, _parse(source, 1, text.read()))])


def _lines(source: Source) -> Records:
    with source.text() as text:
        for line, content in enumerate(text, 1):
            if not content.isspace():
                yield line, _parse(source, line, content)


def _parse(source: Source, line: int, content: str) -> Any:
    try:
        return from_json(content, cache_strings="keys")
    except ValueError as error:
        if "recursion limit" in str(error):
            raise source.error(line, _TOO_DEEP) from None
    # The slower parser says where a fault is, and takes half of an emoji that was cut in two.
    try:
        mended = json.dumps(json.loads(content.rstrip()), ensure_ascii=False)
        return from_json(mended.encode(errors="replace"))
    except json.JSONDecodeError as error:
        cause = f"Not valid JSON: {error.msg} (column {error.colno})."
        raise source.error(line + error.lineno - 1, cause) from None
    except (RecursionError, ValueError):
        raise source.error(line, "The JSON is nested too deeply, or a number too long.") from None


def _items(source: Source, prefix: str) -> Records:
    with source.text() as text:
        lines = _CountedLines(text)
        try:
            for item in ijson.items(lines, prefix, use_float=True, multiple_values=True):
                yield lines.number, item
        except (ijson.JSONError, UnicodeEncodeError) as error:
            cause = str(error).partition("\n")[0].rpartition("error: ")[2].rstrip(".")
            if "NaN" in lines.piece or "Infinity" in lines.piece:
                cause += ". Write null for NaN and Infinity"
            raise source.error(lines.number, f"Not valid JSON: {cause}.") from error


def _check_depth(source: Source) -> None:
    """The memory of `ijson.items` grows with the square of the depth. It reports other faults."""
    with source.text() as text, suppress(ijson.JSONError):
        as_bytes = SimpleNamespace(read=lambda size: text.read(size).encode())
        events = ijson.basic_parse(as_bytes, use_float=True, multiple_values=True)
        depths = accumulate(map(_STEPS.get, map(itemgetter(0), events), repeat(0)))
        if MAX_DEPTH + 1 in depths:
            raise source.error(None, _TOO_DEEP)


class _CountedLines:
    """Feeds ijson a line at a time, or a piece of a long one, since it does not say where it is."""

    def __init__(self, text: TextIO) -> None:
        self._text = text
        self.piece = "\n"
        self.number = 0

    def read(self, size: int) -> bytes:
        if piece := self._text.readline(size):
            self.number += self.piece[-1] == "\n"
            self.piece = piece
        return piece.encode()
