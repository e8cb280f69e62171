"""An output file that appears whole or not at all."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from turntag.errors import InvalidInputError
from turntag.transcripts.files import STANDARD_INPUT_NAME
from turntag.transcripts.source import Source


@contextmanager
def replacing(path: Path, sources: Iterable[Source]) -> Iterator[BinaryIO]:
    """A hidden file beside the path, which takes its place if all goes well."""
    target = path.resolve()
    partial = target.with_name(f".turntag-{secrets.token_hex(4)}.partial")
    try:
        exists = target.exists()
        if exists and not target.is_file():
            raise InvalidInputError(f"Cannot write {path}: it is not an ordinary file.")
        if exists:
            refuse_input(str(path), target.stat(), sources)
        with partial.open("xb") as stream:
            if exists:
                shutil.copymode(target, partial)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(target)
    except OSError as error:
        raise InvalidInputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def refuse_input(name: str, output: os.stat_result, sources: Iterable[Source]) -> None:
    """Raise if the output is one of the inputs, under any name."""
    if not stat.S_ISREG(output.st_mode):
        return
    for source in sources:
        file = 0 if source.name == STANDARD_INPUT_NAME else source.content
        if not isinstance(file, bytes) and os.path.samestat(output, os.stat(file)):  # noqa: PTH116
            raise InvalidInputError(f"{name} is one of the inputs. Choose another output.")
