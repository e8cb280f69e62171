"""Zip files, which Excel's workbooks and Word's documents are too."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import PurePosixPath
from typing import IO
from xml.parsers import expat
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from turntag.errors import InvalidInputError, TooLargeError
from turntag.transcripts.formats.folders import transcripts_among
from turntag.transcripts.source import Source

_MAX_XML_DEPTH = 200
# Besides BadZipFile, `zipfile` raises these for a damaged file, a password or a new feature.
_DAMAGE = (BadZipFile, EOFError, RuntimeError, ValueError, zlib.error)


@contextmanager
def open_zip(source: Source) -> Iterator[ZipFile]:
    with source.binary() as stream:
        try:
            with ZipFile(stream) as archive:
                yield archive
        except InvalidInputError:
            raise
        except _DAMAGE as error:
            raise source.error(None, f"Cannot unpack it: {error}") from error


def check_unpacked_size(source: Source, members: Iterable[ZipInfo]) -> int:
    """The size that the members state. `zipfile` unpacks no more than that."""
    size = 0
    for member in members:
        size += member.file_size
        # It unpacks the other methods without a limit, before it cuts the result to size.
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise source.error(None, "It is packed by an unusual method. Unpack it first.")
    if size > source.max_unpacked:
        raise TooLargeError(
            f"{source.name} unpacks to {size:,} bytes, and the limit is {source.max_unpacked:,}."
        )
    return size


def walk_xml(
    part: IO[bytes],
    source: Source,
    enter: Callable[[str, dict[str, str]], object],
    leave: Callable[[str], object],
    text: Callable[[str], object],
) -> None:
    """Calls back for each tag, without its prefix, and each piece of text. It holds no tree."""
    depth = 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > _MAX_XML_DEPTH:
            raise expat.ExpatError("it is nested too deeply")
        enter(name.rpartition(":")[2], attributes)

    def end(name: str) -> None:
        nonlocal depth
        depth -= 1
        leave(name.rpartition(":")[2])

    def refuse_entity(*_: object) -> None:
        raise expat.ExpatError("it declares entities, which could unpack to any size")

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = text, refuse_entity
    try:
        parser.ParseFile(part)
    except (expat.ExpatError, LookupError) as error:
        raise source.error(None, f"The file is damaged: {error}.") from error


def zipped_sources(source: Source, extensions: tuple[str, ...]) -> Iterator[Source]:
    """The transcripts in a zip, as in a folder. They are never written to disk."""
    with open_zip(source) as archive:
        members = {PurePosixPath(m.filename): m for m in archive.infolist() if not m.is_dir()}
        paths = transcripts_among(members, extensions)
        if not paths:
            raise source.error(None, f"It holds no file that ends in {', '.join(extensions)}.")
        room = source.max_unpacked - check_unpacked_size(source, map(members.__getitem__, paths))
        packed = sum(path.suffix.lower() in (".xlsx", ".docx") for path in paths)
        for path in paths:
            with archive.open(members[path]) as member:
                content = member.read(members[path].file_size + 1)
            yield replace(
                source,
                name=f"{source.name}/{path}",
                content=content,
                input_format=None,
                max_unpacked=room // max(packed, 1),
            )
