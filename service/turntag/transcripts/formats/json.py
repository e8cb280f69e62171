"""JSON and JSON Lines. What the records mean is the business of `rows`."""

import json
from typing import Any, TextIO

import ijson
from pydantic_core import from_json

from turntag.transcripts.columns import Columns
from turntag.transcripts.source import Records, Source


def read_json_lines(source: Source, columns: Columns) -> Records:
    source.head()
    with source.text() as text:
        for line, content in enumerate(text, 1):
            try:
                yield line, from_json(content, cache_strings="keys")
            except ValueError:
                if not content.isspace():
                    yield line, _parse_with_half_emoji(source, line, content)


def read_json(source: Source, columns: Columns) -> Records:
    """A list, at the top or under `conversations`, is streamed. Another object is read whole."""
    head = source.head().lstrip()
    if not head:
        return iter(())
    if head.startswith("["):
        return _items(source, "item")
    _, first = next(_items(source, "conversations.item"), (0, None))
    is_batch = isinstance(first, dict) and ("utterances" in first or "messages" in first)
    return _items(source, "conversations.item" if is_batch else "")


def _parse_with_half_emoji(source: Source, line: int, content: str) -> Any:
    """Programs that cut a text short leave lone surrogates, which the fast parser refuses."""
    try:
        return from_json(
            json.dumps(json.loads(content), ensure_ascii=False).encode(errors="replace")
        )
    except json.JSONDecodeError as error:
        raise source.error(line, f"Not valid JSON: {error.msg} (column {error.pos + 1}).") from None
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
            raise source.error(lines.number, f"Not valid JSON: {cause}.") from error


class _CountedLines:
    """Feeds ijson a line at a time, since it does not say where it is."""

    def __init__(self, text: TextIO) -> None:
        self._text = text
        self._at_start = True
        self.number = 0

    def read(self, size: int) -> bytes:
        piece = self._text.readline(size)
        if piece:
            self.number += self._at_start
            self._at_start = piece[-1] == "\n"
        return piece.encode()
