"""Draws a confusion matrix."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from turntag.errors import InvalidInputError
from turntag_training.reports.evaluate import Scores

_CELL_INCHES = 0.4
_MOST_ACTS = 60


def draw_confusion(scores: Scores, path: Path) -> None:
    """The commonest acts. A cell shows its count, and is shaded by its share of the row."""
    confusion = scores.confusion
    uses = confusion.sum(axis=0) + confusion.sum(axis=1)
    shown = [at for at in np.argsort(-uses, kind="stable")[:_MOST_ACTS] if uses[at]]
    counts = confusion[np.ix_(shown, shown)]
    shares = counts / np.maximum(confusion[shown].sum(axis=1, keepdims=True), 1)
    acts = [scores.acts[at] for at in shown]

    side = 3 + _CELL_INCHES * len(acts)
    figure = Figure(figsize=(side, side), layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(acts)), acts, rotation=90, parse_math=False)
    axes.set_yticks(range(len(acts)), acts, parse_math=False)
    axes.set(xlabel="Predicted act", ylabel="True act", title=f"Accuracy {scores.accuracy:.1%}")
    for row, column in zip(*counts.nonzero(), strict=True):
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", color=colour, size=7)
    try:
        figure.savefig(path)
    except ValueError as error:
        raise InvalidInputError(f"Cannot draw {path}: {error}.") from error
