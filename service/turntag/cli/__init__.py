"""The `turntag` command. Each command imports its libraries when it runs, so help is quick."""

import sys

import typer

from turntag.errors import TurntagError

app = typer.Typer(
    help="Label each utterance of a conversation with its dialog act.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def main() -> None:
    try:
        app()
    except TurntagError as error:
        sys.exit(f"Error: {error}")
