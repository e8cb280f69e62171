"""The file formats, and which one a file has."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePath

from turntag.errors import InvalidInputError
from turntag.transcripts.columns import Columns
from turntag.transcripts.formats.delimited import read_delimited
from turntag.transcripts.formats.header import has_header
from turntag.transcripts.formats.json import read_json, read_json_lines
from turntag.transcripts.formats.parquet import read_parquet
from turntag.transcripts.formats.plain import read_plain
from turntag.transcripts.formats.subtitles import read_srt, read_vtt
from turntag.transcripts.rows import Row, RowBuilder
from turntag.transcripts.source import Records, Source


@dataclass(frozen=True)
class Format:
    read: Callable[[Source, Columns], Records]
    extensions: tuple[str, ...]
    opening: str | None = None
    """A pattern for the start of the text, for when the name does not tell."""
    has_columns: bool = True


FORMATS = {
    "csv": Format(read_delimited, (".csv", ".tsv")),
    "jsonl": Format(read_json_lines, (".jsonl", ".ndjson"), r"\{.*\}\s*\n\s*\{"),
    "json": Format(read_json, (".json",), r'\{\s*"|\[\s*[\[\]{"]'),
    "parquet": Format(read_parquet, (".parquet",)),
    "vtt": Format(read_vtt, (".vtt",), "WEBVTT", has_columns=False),
    "srt": Format(read_srt, (".srt",), r"\d+\s*\n.*-->", has_columns=False),
    "text": Format(read_plain, (), has_columns=False),
}
EXTENSIONS = {extension: name for name, kind in FORMATS.items() for extension in kind.extensions}

_UNREADABLE = {".xlsx", ".xls", ".ods", ".docx", ".doc", ".rtf", ".pdf", ".zip", ".gz"}


def read_source(source: Source, columns: Columns) -> Iterator[Row]:
    """The file's utterances, in its order."""
    kind = FORMATS[format_of(source, columns)]
    if not kind.has_columns:
        columns = Columns(labelled=columns.labelled)
    return RowBuilder(source, columns)(kind.read(source, columns))


def format_of(source: Source, columns: Columns) -> str:
    if source.input_format:
        if source.input_format not in FORMATS:
            raise InvalidInputError(f"The input format must be one of {', '.join(FORMATS)}.")
        return source.input_format
    extension = PurePath(source.name).suffix.lower()
    if extension in EXTENSIONS:
        return EXTENSIONS[extension]
    if extension in _UNREADABLE:
        raise source.error(None, f"Cannot read {extension} files. Unpack it, or save it as CSV.")
    if source.is_parquet():
        return "parquet"
    head = source.head().lstrip()
    for name, kind in FORMATS.items():
        if kind.opening and re.match(kind.opening, head):
            return name
    return "csv" if has_header(head, columns) else "text"
