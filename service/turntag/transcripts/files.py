"""From the paths that a user gives to the files to be read."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from turntag.errors import InvalidInputError
from turntag.transcripts.columns import Columns
from turntag.transcripts.formats import LISTED, read_source
from turntag.transcripts.formats.folders import transcripts_among
from turntag.transcripts.rows import Row
from turntag.transcripts.source import Source

STANDARD_INPUT = Path("-")
STANDARD_INPUT_NAME = "stdin"


def read_rows(paths: Iterable[Path], columns: Columns, encoding: str = "utf-8") -> Iterator[Row]:
    """The utterances of these files and folders, in order."""
    with open_sources(paths, encoding) as sources:
        for source in sources:
            yield from read_source(source, columns)


@contextmanager
def open_sources(
    paths: Iterable[Path], encoding: str = "utf-8", input_format: str | None = None
) -> Iterator[list[Source]]:
    """Each file once. A pipe is copied to a temporary file, so that it can be read again."""
    sources: dict[str, Source] = {}
    with ExitStack() as stack:
        try:
            for path in chain.from_iterable(map(_expand, paths)):
                if (real := os.path.realpath(path)) not in sources:
                    is_file = path != STANDARD_INPUT and path.is_file()
                    content = Path(real) if is_file else _copy(path, stack)
                    sources[real] = Source(_name(path), content, encoding, input_format)
        except OSError as error:
            name = error.filename or "the input"
            raise InvalidInputError(f"Cannot read {name}: {error.strerror}.") from error
        yield list(sources.values())


def _name(path: Path) -> str:
    if path == STANDARD_INPUT:
        return STANDARD_INPUT_NAME
    return os.fsencode(path).decode(errors="backslashreplace")


def _expand(path: Path) -> list[Path]:
    if path == STANDARD_INPUT or not path.is_dir():
        return [path]
    files = transcripts_among(_walk(path), LISTED)
    if not files:
        raise InvalidInputError(f"{path} has no file that ends in {', '.join(LISTED)}.")
    return [path / file for file in files]


def _walk(folder: Path) -> Iterator[PurePath]:
    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        below = Path(parent).relative_to(folder)
        yield from (below / name for name in names)


def _copy(pipe: Path, stack: ExitStack) -> Path:
    stream = sys.stdin.buffer if pipe == STANDARD_INPUT else stack.enter_context(pipe.open("rb"))
    copy = Path(stack.enter_context(TemporaryDirectory()), "input")
    with copy.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return copy
