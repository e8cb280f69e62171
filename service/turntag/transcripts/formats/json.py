"""JSON and JSON Lines. What the records mean is the business of `rows`."""

import json
from typing import Any, TextIO

import ijson
from pydantic_core import from_json

from turntag.transcripts.columns import Columns
from turntag.transcripts.source import Records, Source


def read_json_lines(source: Source, columns: Columns) -> Records:
    with source.text() as text:
        for line, content in enumerate(text, 1):
            if not content.isspace():
                yield line, _parse(source, line, content)


def read_json(source: Source, columns: Columns) -> Records:
    """A list is streamed, also under `conversations`. Another object is one conversation."""
    head = source.head().lstrip()
    if head.startswith("["):
        return _items(source, "item")
    if '"conversations"' in head:
        _, first = next(_items(source, "conversations.item"), (0, None))
        if isinstance(first, dict) and ("utterances" in first or "messages" in first):
            return _items(source, "conversations.item")
    with source.text() as text:
        first_line = next((line for line in map(str.strip, text) if line), "")
    if not first_line or first_line.endswith("}"):  # JSON Lines are often saved as `.json`.
        return read_json_lines(source, columns)
    with source.text() as text:
        return iter([(1, _parse(source, 1, text.read()))])


def _parse(source: Source, line: int, content: str) -> Any:
    try:
        return from_json(content, cache_strings="keys")
    except ValueError:
        pass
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
        except ijson.JSONError as error:
            cause = str(error).partition("\n")[0].rpartition("error: ")[2].rstrip(".")
            if "NaN" in lines.piece or "Infinity" in lines.piece:
                cause += ". Write null for NaN and Infinity"
            raise source.error(lines.number, f"Not valid JSON: {cause}.") from error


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
