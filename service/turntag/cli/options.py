"""The options of every command that reads transcripts."""

from typing import Annotated

import typer


def _column(role: str, holds: str) -> object:
    help_text = f"The column of {holds}, if its name is not a usual one. a.b is b within a."
    return typer.Option(f"--{role}-column", metavar="NAME", help=help_text)


TextColumn = Annotated[str | None, _column("text", "the utterances")]
SpeakerColumn = Annotated[str | None, _column("speaker", "the speakers")]
ConversationColumn = Annotated[str | None, _column("conversation", "the conversations' ids")]
ActColumn = Annotated[str | None, _column("act", "the right acts")]
Encoding = Annotated[
    str, typer.Option(metavar="NAME", help="The files' encoding, such as cp1252 or utf-16.")
]
