"""Reads the transcripts that users have, labels them and writes them out.

files -> source -> formats/ -> rows -> labelling (or ray_engine) -> writers, summary
"""

from turntag.transcripts.columns import Columns
from turntag.transcripts.files import open_sources, read_rows
from turntag.transcripts.labelling import Transcripts
from turntag.transcripts.rows import Row
from turntag.transcripts.source import Source
from turntag.transcripts.summary import Summary
from turntag.transcripts.writers import write_csv, write_json_lines

__all__ = [
    "Columns",
    "Row",
    "Source",
    "Summary",
    "Transcripts",
    "open_sources",
    "read_rows",
    "write_csv",
    "write_json_lines",
]
