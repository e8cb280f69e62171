"""A model's scores, as tables on a terminal."""

from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

from turntag.cli.terminal import printable
from turntag_training.reports.evaluate import YES, Scores, too_few

_THRESHOLDS = (0.5, 0.7, 0.8, 0.9, 0.95)


def print_scores(scores: Scores) -> None:
    rows, (low, high) = len(scores.answers), scores.interval
    print(f"Utterances         {rows:,}{too_few(rows)}")
    print(f"Accuracy           {scores.accuracy:.1%} (95% interval {low:.1%} to {high:.1%})")
    print(f"Calibration error  {scores.calibration_error:.3f}")
    if YES in scores.model_acts:
        print(f"False yeses        {scores.false_yeses()}")
        print(f"Missed yeses       {scores.missed_yeses()}")
    print(f"Macro recall       {scores.macro_recall:.1%}")
    if any(len(acts) > 1 for acts in scores.found):
        _print_sets(scores)
    else:
        _print_acts(scores)
    _print_thresholds(scores)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first row is the header. The first column is on the left, and the others on the right."""
    cells = [list(map(printable, row)) for row in rows]
    first, *widths = (max(map(cell_len, column)) for column in zip(*cells, strict=True))
    print()
    for name, *figures in cells:
        print(set_cell_size(name, first), *map(str.rjust, figures, widths), sep="  ")


def _print_acts(scores: Scores) -> None:
    print(f"Macro-F1           {scores.summary()['macro_f1']:.1%}")
    rows = [["Act", "Utterances", "Precision", "Recall", "F1"]]
    for act, utterances, *shares in scores.classes:
        name = act if act in scores.model_acts else f"{act} (not a label of this model)"
        rows.append([name, f"{utterances:,}", *(f"{share:.1%}" for share in shares)])
    print_table(rows)


def _print_sets(scores: Scores) -> None:
    """Where the data allows several acts for an utterance, no act has a precision of its own."""
    rows = [["Any of these is right", "Utterances", "Recall"]]
    for acts, (hits, total) in scores.found.items():
        rows.append([" ".join(acts), f"{total:,}", f"{hits / total:.1%}"])
    print_table(rows)


def _print_thresholds(scores: Scores) -> None:
    yeses = ["False yeses", "Missed yeses"] if YES in scores.model_acts else []
    rows = [["Confidence at least", "Coverage", "Accuracy", *yeses]]
    for threshold in _THRESHOLDS:
        coverage, accuracy = scores.above(threshold)
        faults = [scores.false_yeses(threshold), scores.missed_yeses(threshold)] if yeses else []
        if accuracy is not None:
            rows.append(
                [f"{threshold:.2f}", f"{coverage:.1%}", f"{accuracy:.1%}", *map(str, faults)]
            )
    print_table(rows)
