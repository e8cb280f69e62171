"""From the paths that a user gives to the files to be read."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from turntag.errors import InvalidInputError
from turntag.transcripts.columns import Columns
from turntag.transcripts.formats import EXTENSIONS, read_source
from turntag.transcripts.rows import Row
from turntag.transcripts.source import Source

STANDARD_INPUT = Path("-")
STANDARD_INPUT_NAME = "stdin"

_LISTED = (*EXTENSIONS, ".txt")
_CONVOKIT_METADATA = {"conversations.json", "corpus.json", "index.json", "speakers.json"}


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
    sources: dict[Path, Source] = {}
    with ExitStack() as stack:
        for path in (file for given in paths for file in _expand(given)):
            name = os.fsencode(path).decode(errors="replace")
            if (real := path.resolve()) in sources:
                continue
            content = real
            if path == STANDARD_INPUT or not path.is_file():
                name = STANDARD_INPUT_NAME if path == STANDARD_INPUT else name
                content = Path(stack.enter_context(TemporaryDirectory()), "input")
                _copy(path, content)
            sources[real] = Source(name, content, encoding, input_format)
        yield list(sources.values())


def _expand(path: Path) -> list[Path]:
    if path == STANDARD_INPUT or not os.path.isdir(path):  # noqa: PTH112
        return [path]
    files = sorted(_walk(path), key=_natural_order)
    if not files:
        raise InvalidInputError(f"{path} has no file that ends in {', '.join(_LISTED)}.")
    return files


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InvalidInputError(f"Cannot read {error.filename}: {error.strerror}.") from error

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        metadata = _CONVOKIT_METADATA if "utterances.jsonl" in names else ()
        for name in names:
            if name.lower().endswith(_LISTED) and not name.startswith(".") and name not in metadata:
                yield Path(parent, name)


def _natural_order(path: Path) -> list[str | int]:
    """Puts `part-2` before `part-10`."""
    pieces = re.split(r"(\d+)", str(path))
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)]


def _copy(pipe: Path, copy: Path) -> None:
    try:
        with ExitStack() as stack:
            stream = sys.stdin.buffer
            if pipe != STANDARD_INPUT:
                stream = stack.enter_context(pipe.open("rb"))
            shutil.copyfileobj(stream, stack.enter_context(copy.open("wb")))
    except OSError as error:
        raise InvalidInputError(f"Cannot read {pipe}: {error.strerror}.") from error
