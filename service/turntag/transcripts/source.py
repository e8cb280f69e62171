"""A file to be read, and how its bytes become text."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO, TextIO

from turntag.errors import ColumnError, InvalidInputError
from turntag.transcripts.columns import option_name

MAX_UNPACKED_BYTES = 500_000_000

_HEAD_CHARACTERS = 65_536


@dataclass(frozen=True)
class Source:
    """A transcript on disk or in memory. It can be read any number of times."""

    name: str
    content: Path | bytes
    encoding: str = "utf-8"
    input_format: str | None = None
    """By default the name's extension tells, or else the first lines."""
    flags: bool = True
    """Whether its options come from a command line, and not from a URL's query."""
    max_unpacked: int = MAX_UNPACKED_BYTES
    """The most bytes that it may unpack to, if it is a zip, a workbook or a document."""

    def error(self, line: int | None, cause: str) -> InvalidInputError:
        return InvalidInputError(f"{self.place(line)}: {cause}")

    def locate(self, line: int, error: ColumnError) -> ColumnError:
        """The same error, with its place in this file."""
        return ColumnError(f"{self.place(line)}: {error}", role=error.role, columns=error.columns)

    def place(self, line: int | None) -> str:
        if line is None:
            return self.name
        has_rows = self.name.endswith((".parquet", ".xlsx")) or self.input_format == "xlsx"
        return f"{self.name}, {'row' if has_rows else 'line'} {line}"

    def first_bytes(self) -> bytes:
        with self.binary() as stream:
            return stream.read(64)

    @contextmanager
    def binary(self) -> Iterator[BinaryIO]:
        content = self.content
        try:
            with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
                yield file
        except OSError as error:
            raise self.error(None, f"Cannot read it: {error.strerror or error}.") from error

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """The text after any byte-order mark, with every line ending as a line feed."""
        with self.binary() as stream:
            try:
                text = io.TextIOWrapper(stream, self.encoding)
            except LookupError:
                raise InvalidInputError(f"{self.encoding!r} is not a text encoding.") from None
            try:
                start = text.read(2)
                if "\0" in start:  # UTF-16 with no byte-order mark passes for UTF-8 with NULs.
                    raise UnicodeError
                text.seek(0)
                if start.startswith("\ufeff"):
                    text.read(1)
                yield text
            except UnicodeError as error:
                option = option_name("encoding", flags=self.flags)
                raise self.error(
                    _line_of(error, stream),
                    f"The file is not {self.encoding} text. "
                    f"Name its encoding with {option}, such as cp1252 or utf-16.",
                ) from error
            finally:
                text.close()

    def head(self) -> str:
        """Enough of the text to tell its format and find a header."""
        with self.text() as text:
            return text.read(_HEAD_CHARACTERS)


def _line_of(error: UnicodeError, stream: BinaryIO) -> int:
    """The line of the bad byte, in the chunk that was last read from the stream."""
    if not isinstance(error, UnicodeDecodeError):
        return 1
    offset = stream.tell() - len(error.object) + error.start
    stream.seek(0)
    ends = accumulate(map(len, stream))
    return next((line for line, end in enumerate(ends, 1) if end > offset), 1)
