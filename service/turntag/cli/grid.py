"""`turntag grid`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from turntag.cli.extra import require_training
from turntag.cli.runs import Threads, progress_bar, typed_command, use_threads
from turntag.cli.terminal import printable


def grid(
    corpora: Annotated[list[str], Argument(metavar="CORPUS...", help="Such as swda and mrda.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the bundles and grid.png.")],
    recipe: Annotated[
        list[str] | None,
        Option(
            metavar="NAME_OR_TOML",
            help="Everything but d1 and d2. Repeat it for several.",
            show_default="quick-cnn and quick-lstm",
        ),
    ] = None,
    seeds: Annotated[int, Option(metavar="N", min=1, help="How many runs in each cell.")] = 1,
    threads: Threads = 1,
) -> None:
    """Train at every history size from 0 to 2, and draw the accuracies.

    Run it again to resume after an interruption, or to add seeds.
    """
    require_training()
    from turntag_training.reports.grid import HISTORY_SIZES, Grid, describe, draw

    use_threads(threads)
    command = typed_command()
    experiment = Grid(corpora, recipe or ["quick-cnn", "quick-lstm"], seeds, out, command)
    with progress_bar() as progress:
        panels = experiment.run(progress)
    for (corpus, name), panel in panels.items():
        print(printable(f"{corpus}, {name}"))
        rows = [["", *(f"d2 = {d2}" for d2 in HISTORY_SIZES)]]
        for d1 in HISTORY_SIZES:
            rows.append([f"d1 = {d1}", *(describe(panel[d1, d2]) for d2 in HISTORY_SIZES)])
        print(*("".join(f"{cell:20}" for cell in row).rstrip() for row in rows), "", sep="\n")
    draw(panels, out / "grid.png")
    print(printable(f"Test accuracy in percent, drawn in {out / 'grid.png'}"))
