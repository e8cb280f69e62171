"""`turntag label`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from turntag.cli.options import ConversationColumn, Encoding, SpeakerColumn, TextColumn


def label(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE", help="Files or folders. The default, -, is standard input."),
    ] = None,
    model: Annotated[
        str, typer.Option(metavar="NAME|DIR", help="A shipped model, or a bundle's folder.")
    ] = "chat",
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="A .jsonl, .csv, .xlsx or .parquet."),
    ] = None,
    split: Annotated[bool, typer.Option("--split", help="Give each sentence a row.")] = False,
    summary: Annotated[
        bool, typer.Option("--summary", help="Print the acts per speaker instead of the rows.")
    ] = False,
    text_column: TextColumn = None,
    speaker_column: SpeakerColumn = None,
    conversation_column: ConversationColumn = None,
    encoding: Encoding = "utf-8",
    input_format: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="csv, xlsx, parquet, json, jsonl, vtt, srt, text, docx or zip, if the "
            "file's name misleads.",
        ),
    ] = None,
    engine: Annotated[
        Literal["local", "ray"], typer.Option(help="This process, or Ray Data.")
    ] = "local",
) -> None:
    """Label transcripts: tables, JSON, subtitles, text, and the exports of chat programs.

    Shows a table on a terminal, and writes JSON Lines to a pipe.
    """
    from turntag.cli.label_job import LabelJob
    from turntag.transcripts import Columns

    columns = Columns(text_column, speaker_column, conversation_column)
    job = LabelJob(model, engine, columns, split, output, summary)
    job.run(files or [], encoding, input_format)
