"""Reads the transcripts that users have, labels them and writes them out.

files -> source -> formats/, tables/ -> rows -> labelling/ (or ray/) -> writers/, summary
"""

from turntag.transcripts.columns import Columns
from turntag.transcripts.files import open_sources, read_rows
from turntag.transcripts.labelling import Transcripts
from turntag.transcripts.reading import Reading
from turntag.transcripts.rows import Row, speaker_key
from turntag.transcripts.source import Source
from turntag.transcripts.summary import Summary
from turntag.transcripts.writers import WRITERS, write_csv, write_json_lines, write_xlsx

__all__ = [
    "WRITERS",
    "Columns",
    "Reading",
    "Row",
    "Source",
    "Summary",
    "Transcripts",
    "open_sources",
    "read_rows",
    "speaker_key",
    "write_csv",
    "write_json_lines",
    "write_xlsx",
]
