"""An output file that appears whole or not at all."""

import os
import secrets
import shutil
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
        if exists and any(_is_read_from(target, source) for source in sources):
            raise InvalidInputError(f"{path} is one of the inputs. Choose another output.")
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


def _is_read_from(path: Path, source: Source) -> bool:
    if source.name == STANDARD_INPUT_NAME and os.path.samestat(path.stat(), os.fstat(0)):
        return True
    return isinstance(source.content, Path) and path.samefile(source.content)
