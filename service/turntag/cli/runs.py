"""What the commands that train have in common."""

import os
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
    int | None, typer.Option(metavar="N", min=1, help="By default, one for each core.")
]


def use_threads(threads: int | None) -> None:
    """Call this before anything imports torch, which reads the environment only once."""
    # Threads that wait by spinning make training five times slower beside any busy process.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    import torch

    if threads:
        torch.set_num_threads(threads)


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    from rich.console import Console
    from rich.progress import Progress

    try:
        with Progress(console=Console(stderr=True, highlight=False)) as progress:
            yield progress
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on from the last checkpoint.", file=sys.stderr)
        raise


def typed_command() -> str:
    """The command line, for a model card."""
    return printable(shlex.join(["turntag", *sys.argv[1:]]))
