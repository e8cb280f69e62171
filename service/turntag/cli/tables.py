"""Labelled rows and their summary, as tables on a terminal."""

import shutil
import sys
import textwrap
from collections.abc import Callable, Sequence
from itertools import count, takewhile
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
    _show(batches, _cells)


def show_corrections(batches: Batches) -> None:
    """The rows of `--doubtful`."""
    _show(batches, _correction_cells)


def _show(batches: Batches, cells_of: Callable[[Labelled], tuple[str, ...]]) -> None:
    """Print each batch as it comes. Rich's tables would take longer than the labelling."""
    conversation, widths = None, [0, 0]
    for rows in batches:
        cells = list(map(cells_of, rows))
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
    for counted in counts:
        speaker = printable(counted["speaker"] or "(no speaker)")
        table.add_row(
            Text("" if speaker == previous else speaker),
            Text(printable(counted["act"])),
            f"{counted['count']:,}",
            f"{counted['share']:.0%}",
            bar * round(counted["share"] * _BAR_WIDTH),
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
    text = _text(row, "act", "confidence")
    return str(row["index"]), speaker, printable(row["act"]), f"{row['confidence']:.2f}", text


def _correction_cells(row: Labelled) -> tuple[str, ...]:
    confidence = f"{row['guess_confidence']:.2f}" if row["act"] else ""
    text = _text(row, "guess", "guess_confidence")
    return "", printable(row["speaker"] or ""), printable(row["act"] or ""), confidence, text


def _text(row: Labelled, act: str, confidence: str) -> str:
    """The text on one line, and then any less likely acts."""
    ranks = takewhile(lambda rank: row.get(f"{act}_{rank}"), count(2))
    others = [f"[or {row[f'{act}_{n}']} {row[f'{confidence}_{n}']:.2f}]" for n in ranks]
    return printable(" ".join(row["text"].split() + others))


def _line(cells: Sequence[str], widths: Sequence[int], columns: int) -> str:
    index, speaker, act, confidence, text = cells
    speaker, act = map(set_cell_size, (speaker, act), widths)
    start = f"{index:>5}  {speaker}  {act}  {confidence:>5}  "
    indent = cell_len(start)
    room = max(columns - indent, _MIN_TEXT_WIDTH)
    if len(text) > room:
        text = ("\n" + " " * indent).join(textwrap.wrap(text, room))
    return start + text
