"""Labelled rows as JSON Lines, CSV, an Excel workbook or Parquet."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

from turntag.transcripts.shape import Batches, Labelled, Shape
from turntag.transcripts.writers import parquet, text, workbook
from turntag.transcripts.writers.text import json_lines

__all__ = ["WRITERS", "Writer", "json_lines", "write_csv", "write_json_lines", "write_xlsx"]


@dataclass(frozen=True)
class Writer:
    """It works in two steps, so that the costly first one can be done in another process."""

    media_type: str
    render: Callable[[Sequence[Labelled], Shape], Any]
    """From some rows to a piece of the file."""
    join: Callable[[Iterable[Any], Shape, BinaryIO], None]

    def __call__(self, batches: Batches, shape: Shape, stream: BinaryIO) -> None:
        self.join((self.render(rows, shape) for rows in batches), shape, stream)


write_json_lines = Writer("application/x-ndjson", text.render_json_lines, text.join_json_lines)
write_csv = Writer("text/csv", text.render_csv, text.join_csv)
write_xlsx = Writer(
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    workbook.render,
    workbook.join,
)

WRITERS = {
    ".jsonl": write_json_lines,
    ".csv": write_csv,
    ".xlsx": write_xlsx,
    ".parquet": Writer("application/vnd.apache.parquet", parquet.render, parquet.join),
}
