"""Labelled rows and their summary, as tables on a terminal."""

import shutil
import sys
import textwrap
from collections.abc import Sequence
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.table import Table
from rich.text import Text

from turntag.cli.terminal import printable
from turntag.transcripts.shape import Batches, Labelled

_MAX_SPEAKER_WIDTH = 24
_MIN_TEXT_WIDTH = 30
_BAR_WIDTH = 20


def show_rows(batches: Batches) -> None:
    """Print each batch as it comes. Rich's tables would take longer than the labelling."""
    conversation, widths = None, [0, 0]
    for rows in batches:
        cells = list(map(_cells, rows))
        needed = [max(cell_len(cell[at]) for cell in cells) for at in (1, 2)]
        fitted = [max(pair) for pair in zip(widths, needed, [len("speaker"), 0], strict=True)]
        fitted[0] = min(fitted[0], _MAX_SPEAKER_WIDTH)
        columns, lines = shutil.get_terminal_size().columns, []
        if fitted != widths:
            widths = fitted
            lines.append(_line(("index", "speaker", "act", "conf.", "text"), widths, columns))
        for row, cell in zip(rows, cells, strict=True):
            if row["conversation_id"] != conversation:
                conversation = row["conversation_id"]
                lines.append(f"\nConversation {printable(conversation)}")
            lines.append(_line(cell, widths, columns))
        _print("\n".join([*lines, ""]))


def show_summary(counts: Sequence[dict[str, Any]]) -> None:
    table = Table("speaker", "act", "count", "share", "", box=None, pad_edge=False)
    table.columns[2].justify = table.columns[3].justify = "right"
    console, previous = Console(), None
    bar = "#" if console.options.ascii_only else "█"
    for count in counts:
        speaker = printable(count["speaker"] or "(no speaker)")
        table.add_row(
            Text("" if speaker == previous else speaker),
            Text(printable(count["act"])),
            f"{count['count']:,}",
            f"{count['share']:.0%}",
            bar * round(count["share"] * _BAR_WIDTH),
        )
        previous = speaker
    with console.capture() as capture:
        console.print(table)
    _print(capture.get())


def _print(text: str) -> None:
    """Spells out the characters that the terminal's encoding lacks."""
    encoding = sys.stdout.encoding
    sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))


def _cells(row: Labelled) -> tuple[str, ...]:
    speaker = printable(row["speaker"] or "")
    if row["act"] is None:
        return "", speaker, "(none)", "", row["reason"]
    text = printable(" ".join(row["text"].split()))
    return str(row["index"]), speaker, printable(row["act"]), f"{row['confidence']:.2f}", text


def _line(cells: Sequence[str], widths: Sequence[int], columns: int) -> str:
    index, speaker, act, confidence, text = cells
    speaker, act = map(set_cell_size, (speaker, act), widths)
    start = f"{index:>5}  {speaker}  {act}  {confidence:>5}  "
    indent = cell_len(start)
    room = max(columns - indent, _MIN_TEXT_WIDTH)
    if len(text) > room:
        text = ("\n" + " " * indent).join(textwrap.wrap(text, room))
    return start + text
