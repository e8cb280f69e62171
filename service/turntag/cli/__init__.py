"""The `turntag` command. Each command imports its libraries when it runs, so help is quick."""

import sys
from typing import Annotated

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


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"turntag {version('turntag')}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    try:
        app()
    except TurntagError as error:
        sys.exit(printable(f"Error: {error}"))
    except OSError as error:
        cause = f"Cannot use {error.filename}: {error.strerror}." if error.filename else error
        sys.exit(printable(f"Error: {cause}"))
