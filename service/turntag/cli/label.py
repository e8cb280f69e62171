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
    top_k: Annotated[
        int, typer.Option(metavar="N", min=1, help="Give each row its N likeliest acts.")
    ] = 1,
    doubtful: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help="Give only the N rows most worth a look, with their context. Correct their acts, "
            "and `turntag train` reads the file.",
        ),
    ] = None,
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
    workers: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, max=61, help="Processes for a large input. By default, one a core."
        ),
    ] = None,
    engine: Annotated[
        Literal["local", "ray"], typer.Option(help="This machine, or Ray Data.")
    ] = "local",
) -> None:
    """Label transcripts: tables, JSON, subtitles, text, and the exports of chat programs.

    Shows a table on a terminal, and writes JSON Lines to a pipe.
    """
    from turntag.cli.label_job import LabelJob
    from turntag.transcripts import Columns

    columns = Columns(text_column, speaker_column, conversation_column)
    job = LabelJob(
        model=model,
        engine=engine,
        workers=workers,
        columns=columns,
        split=split,
        top_k=top_k,
        doubtful=doubtful,
        output=output,
        summary=summary,
    )
    job.run(files or [], encoding, input_format)
