"""What the commands that train have in common."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from turntag.cli.terminal import printable

if TYPE_CHECKING:
    from rich.progress import Progress

Threads = Annotated[
    int, typer.Option(metavar="N", min=1, help="More help only a large model, on idle cores.")
]


def use_threads(threads: int) -> None:
    import torch

    torch.set_num_threads(threads)


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    from rich.console import Console
    from rich.progress import Progress

    try:
        with Progress(console=Console(stderr=True, highlight=False)) as progress:
            yield progress
    except KeyboardInterrupt:
        print(
            "Interrupted. The same command goes on from any checkpoint.",
            file=sys.stderr,
        )
        raise


def typed_command() -> str:
    """The command line, for a model card."""
    return printable(shlex.join(["turntag", *sys.argv[1:]]))
