"""The experiment of Lee and Dernoncourt's table 3: a recipe at each history size (d1, d2)."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import mean

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.progress import Progress

from turntag.engine.bundle import MANIFEST, Bundle, Manifest
from turntag.errors import InvalidInputError
from turntag_training.data import corpora
from turntag_training.data.corpora.corpus import Corpus
from turntag_training.learn import Run
from turntag_training.recipe import Recipe, load_recipe
from turntag_training.train import train

HISTORY_SIZES = range(3)

Panel = Mapping[tuple[int, int], list[float]]
"""For each (d1, d2), the test accuracy with each seed."""

Panels = Mapping[tuple[str, str], Panel]
"""By corpus and recipe."""


@dataclass(frozen=True)
class Grid:
    """Each run leaves its bundle in `folder`, and a run whose bundle is there is not repeated."""

    corpora: Sequence[str]
    recipes: Sequence[str]
    seeds: int
    folder: Path
    command: str = ""

    def run(self, progress: Progress) -> Panels:
        runs = list(self._runs())
        panels: dict[tuple[str, str], dict[tuple[int, int], list[float]]] = {}
        for corpus, recipe, run in progress.track(runs, description="Grid"):
            d1, d2 = run.recipe.head.d1, run.recipe.head.d2
            name = f"{corpus}-{recipe}-{d1}-{d2}-seed{run.seed}"
            accuracy = self._finish(run, self.folder / name, progress).scores["test"]["accuracy"]
            progress.console.print(f"{name}: {accuracy:.1%} on test data", markup=False)
            panels.setdefault((corpus, recipe), defaultdict(list))[d1, d2].append(accuracy)
        return panels

    def _runs(self) -> Iterator[tuple[str, str, Run]]:
        """Seed by seed, so that an unfinished grid can be drawn with fewer."""
        recipes = {Path(recipe).stem: recipe for recipe in self.recipes}
        if len(recipes) < len(self.recipes):
            raise InvalidInputError("Each recipe needs a name of its own, to name its bundles.")
        loaded = {name: _with_history(name) for name in self.corpora}
        for seed, corpus, recipe, d1, d2 in product(
            range(self.seeds), loaded, recipes, HISTORY_SIZES, HISTORY_SIZES
        ):
            chosen = load_recipe(recipes[recipe], {"head": {"d1": d1, "d2": d2}})
            yield corpus, recipe, Run(loaded[corpus], chosen, seed)

    def _finish(self, run: Run, out: Path, progress: Progress) -> Manifest:
        if not (out / MANIFEST).exists():
            return train(run, out, progress, self.command)
        manifest = Bundle.open(out).manifest
        if Recipe.model_validate(manifest.recipe) != run.recipe:
            raise InvalidInputError(f"{out} was made by another recipe. Choose another folder.")
        return manifest


def describe(accuracies: list[float]) -> str:
    """In percent, as the paper gives it: the mean, then the lowest and the highest."""
    spread = f" ({100 * min(accuracies):.1f}, {100 * max(accuracies):.1f})"
    return f"{100 * mean(accuracies):.1f}{spread if len(accuracies) > 1 else ''}"


def draw(panels: Panels, path: Path) -> None:
    """A row of heat maps for each corpus, and a column for each recipe."""
    rows, columns = (len(set(names)) for names in zip(*panels, strict=True))
    figure = Figure(figsize=(3.2 * columns, 3.1 * rows), layout="constrained")
    figure.suptitle("Test accuracy, %")
    places = figure.subplots(rows, columns, squeeze=False).flat
    for axes, ((corpus, recipe), panel) in zip(places, panels.items(), strict=True):
        axes.set(title=f"{corpus}, {recipe}", xlabel="d2", ylabel="d1")
        _draw_panel(axes, panel)
    figure.savefig(path, dpi=110)


def _draw_panel(axes: Axes, panel: Panel) -> None:
    means = np.array([[mean(panel[d1, d2]) for d2 in HISTORY_SIZES] for d1 in HISTORY_SIZES])
    axes.imshow(means, cmap="Blues")
    dark = means > means.min() + 0.6 * np.ptp(means)
    axes.set(xticks=HISTORY_SIZES, yticks=HISTORY_SIZES)
    for (d1, d2), accuracies in panel.items():
        colour = "white" if dark[d1, d2] else "black"
        text = describe(accuracies).replace(" (", "\n(")
        axes.text(d2, d1, text, ha="center", va="center", color=colour, size=9)


def _with_history(name: str) -> Corpus:
    if name not in corpora.CORPORA:
        raise InvalidInputError(f"{name!r} is not a corpus ({', '.join(corpora.CORPORA)}).")
    corpus = corpora.load(name)
    if all(len(dialog) == 1 for dialog in corpus.train):
        raise InvalidInputError(f"{name} has no sequences to train on, so history cannot help.")
    return corpus
