"""The argument of `train` and `evaluate`: a corpus by its name, or a labelled file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from turntag.errors import InvalidInputError

if TYPE_CHECKING:
    from turntag_training.data.corpora.corpus import Dialog

Data = Annotated[
    str,
    typer.Argument(
        metavar="CORPUS_OR_FILE",
        help="A corpus that `turntag fetch` knows, or a file or folder with `text` and `act`.",
    ),
]


def own_dialogs(
    data: str,
    text: str | None,
    speaker: str | None,
    conversation: str | None,
    act: str | None,
    encoding: str,
) -> list["Dialog"]:
    """The dialogs of a file, with the columns that were named."""
    from turntag.transcripts import Columns
    from turntag_training.data.corpora import CORPORA, own

    if data != "-" and not Path(data).exists():
        raise InvalidInputError(f"{data!r} is neither a file nor a corpus ({', '.join(CORPORA)}).")
    columns = Columns(text=text, speaker=speaker, conversation=conversation, act=act, labelled=True)
    return own.read_dialogs(Path(data), columns, encoding)
