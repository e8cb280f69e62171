"""The argument of `train` and `evaluate`: a corpus by its name, or a labelled file."""

import sys
from collections.abc import Mapping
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
IgnoreAct = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Rows with this act, such as n/a, are only history."),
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


def warn_of_lone_examples(counts: Mapping[str, int]) -> None:
    if lone := sorted(act for act, count in counts.items() if count == 1):
        print(
            f"Warning: only one example of {', '.join(map(repr, lone))}, which is too few to "
            "learn from. If that is a misspelt act, mend it; if not, add examples.",
            file=sys.stderr,
        )
