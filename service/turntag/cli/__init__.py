"""The `turntag` command. Each command imports its libraries when it runs, so help is quick."""

import sys

import typer

from turntag.cli.evaluate import evaluate
from turntag.cli.fetch import fetch
from turntag.cli.grid import grid
from turntag.cli.inspect import inspect
from turntag.cli.label import label
from turntag.cli.models import models
from turntag.cli.serve import serve
from turntag.cli.terminal import printable
from turntag.cli.train import train
from turntag.errors import TurntagError

app = typer.Typer(
    help="Label each utterance of a conversation with its dialog act.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (serve, label, models, fetch, train, evaluate, inspect, grid):
    app.command()(command)


def main() -> None:
    try:
        app()
    except TurntagError as error:
        sys.exit(printable(f"Error: {error}"))
    except OSError as error:
        cause = f"Cannot use {error.filename}: {error.strerror}." if error.filename else error
        sys.exit(printable(f"Error: {cause}"))
