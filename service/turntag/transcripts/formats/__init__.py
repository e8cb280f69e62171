"""The file formats, and which one a file has.

The exports of particular programs are in two tables, `text_layouts` and `json_layouts`.
"""

import mimetypes
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePath

from turntag.errors import InvalidInputError
from turntag.transcripts.columns import Columns
from turntag.transcripts.formats.archive import open_zip, zipped_sources
from turntag.transcripts.formats.json import read_json, read_json_lines
from turntag.transcripts.formats.subtitles import read_srt, read_vtt
from turntag.transcripts.formats.text import layout_of, read_text, starts_with_a_timed_message
from turntag.transcripts.formats.text_layouts import LINES
from turntag.transcripts.formats.word import BODY, word_text
from turntag.transcripts.reading import Reading
from turntag.transcripts.rows import Row
from turntag.transcripts.source import Source
from turntag.transcripts.tables.delimited import find_table, read_delimited
from turntag.transcripts.tables.parquet import MARK, read_parquet
from turntag.transcripts.tables.workbook import WORKBOOK, read_workbook


@dataclass(frozen=True)
class Format:
    read: Callable[[Source, Columns, Reading], Iterator[Row]]
    extensions: tuple[str, ...]
    opening: str | None = None
    """A pattern for the start of the text, for when the name does not tell."""
    has_columns: bool = True


def _read_zip(source: Source, columns: Columns, reading: Reading) -> Iterator[Row]:
    for member in zipped_sources(source, LISTED):
        if format_of(member, columns) in ("zip", "parquet"):
            raise member.error(None, "It is packed twice. Unpack the zip, and label the folder.")
        yield from read_source(member, columns, reading)


def _read_word(source: Source, columns: Columns, reading: Reading) -> Iterator[Row]:
    text = word_text(source)
    return _read_as(_format_of_text(text, columns), text, columns, reading)


# A numbered cue, or one without a number whose text names its speaker.
_FIRST_CUE = r"\d+\s*\n.*-->|[\d:.,]+ --> .*\n(?:<v |[^:\n]{1,60}: )"

FORMATS = {
    "csv": Format(read_delimited, (".csv", ".tsv")),
    "xlsx": Format(read_workbook, (".xlsx",)),
    "parquet": Format(read_parquet, (".parquet",)),
    "jsonl": Format(read_json_lines, (".jsonl", ".ndjson"), r"\{.*\}\s*\n\s*\{"),
    "json": Format(read_json, (".json",), r'\{\s*"|\[\s*[\[\]{"]'),
    "vtt": Format(read_vtt, (".vtt",), "WEBVTT", has_columns=False),
    "srt": Format(read_srt, (".srt",), _FIRST_CUE, has_columns=False),
    "text": Format(read_text, (), has_columns=False),
    "docx": Format(_read_word, (".docx",)),
    "zip": Format(_read_zip, (".zip",)),
}
_EXTENSIONS = {extension: name for name, kind in FORMATS.items() for extension in kind.extensions}
LISTED = (*(extension for extension in _EXTENSIONS if extension != ".zip"), ".txt")
"""The extensions of the files that are taken from a folder."""

_IMAGE = "an image. Give the conversation as text"
_RECORDING = "a recording. Transcribe it first"
# What users bring that cannot be read, by its first bytes.
_UNREADABLE = {
    rb"%PDF-": "a PDF. Export the transcript as text or .docx",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|BM....\0\0\0\0": _IMAGE,
    rb"\0...ftyp(hei|mif|avif)": _IMAGE,
    rb"RIFF....(WAVE|AVI )|ID3[\2-\4]|OggS\0|fLaC\0|\0...ftyp|\x1aE\xdf\xa3": _RECORDING,
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\(\xb5/\xfd": "compressed. Unpack it first",
    rb"\xd0\xcf\x11\xe0": "an old or locked Office file. Save it as .xlsx or .docx, unlocked",
    rb"PK.{28}mimetype": "an OpenDocument file. Save it as .xlsx or .docx",
    rb"\{\\rtf": "rich text. Save it as plain text or .docx",
    rb"SQLite format": "a database. Export its messages as CSV",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml)": "HTML or XML. Export it as JSON or text",
}
_MEDIA = {"image": _IMAGE, "audio": _RECORDING, "video": _RECORDING}


def read_source(source: Source, columns: Columns, reading: Reading | None = None) -> Iterator[Row]:
    """The file's utterances, in its order. `reading` is told the layout, columns and notices."""
    return _read_as(format_of(source, columns), source, columns, reading or Reading())


def format_of(source: Source, columns: Columns) -> str:
    if source.input_format:
        if source.input_format not in FORMATS:
            raise InvalidInputError(f"The input format must be one of {', '.join(FORMATS)}.")
        return source.input_format
    start = source.first_bytes()
    _refuse_unreadable(source, start)
    if start.startswith(b"PK\3\4"):
        with open_zip(source) as archive:
            names = archive.namelist()
        return "xlsx" if WORKBOOK in names else "docx" if BODY in names else "zip"
    if start.startswith(MARK):
        return "parquet"
    extension = PurePath(source.name).suffix.lower()
    return _EXTENSIONS.get(extension) or _format_of_text(source, columns)


def _read_as(name: str, source: Source, columns: Columns, reading: Reading) -> Iterator[Row]:
    if columns.labelled and not FORMATS[name].has_columns:
        raise source.error(None, "It has no acts. Give a table with the columns text and act.")
    return FORMATS[name].read(source, columns, reading)


def _refuse_unreadable(source: Source, start: bytes) -> None:
    kinds = [kind for mark, kind in _UNREADABLE.items() if re.match(mark, start, re.DOTALL)]
    media = (mimetypes.guess_type(source.name)[0] or "").partition("/")[0]
    if kind := kinds[0] if kinds else _MEDIA.get(media):
        raise source.error(None, f"This is {kind}.")


def _format_of_text(source: Source, columns: Columns) -> str:
    head = source.head().lstrip()
    for name, kind in FORMATS.items():
        if kind.opening and re.match(kind.opening, head):
            return name
    return "csv" if _is_table(head, columns) else "text"


def _is_table(head: str, columns: Columns) -> bool:
    _, header = find_table(head, columns)
    if header is None:
        return True
    if starts_with_a_timed_message(head):
        return False
    if header.spans_table and (header.names_text or (header.line == 1 and header.roles)):
        return True
    # A lone `Transcript` above a dialog is its title.
    may_be_header = columns.text or (header.names_text and (header.line == 1 or header.width > 1))
    return bool(may_be_header) and layout_of(head) is LINES
