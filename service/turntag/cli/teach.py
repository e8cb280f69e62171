"""`turntag train FILE --from MODEL`, and its report of what changed."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from turntag.cli.data import warn_of_lone_examples
from turntag.cli.runs import progress_bar, typed_command
from turntag.cli.terminal import printable
from turntag.errors import InvalidInputError

if TYPE_CHECKING:
    from turntag_training.data.corpora.corpus import Dialog
    from turntag_training.reports.evaluate import Answer
    from turntag_training.teach.teach import Outcome

_EXAMPLES_SHOWN = 20
_TEXT_WIDTH = 60


def default_parent(dialogs: list["Dialog"]) -> str | None:
    """The default model, if it has every act of these dialogs."""
    from turntag.engine.bundle import DEFAULT_MODEL, Bundle
    from turntag_training.data.corpora.own import act_counts, with_label_names

    labels = Bundle.open(DEFAULT_MODEL).manifest.labels
    acts = act_counts(with_label_names(dialogs, labels)).keys()
    if others := acts - {label.name for label in labels}:
        message = (
            f"{min(others)!r} is no act of {DEFAULT_MODEL}, so the model will have the file's acts "
            f"alone. To add them to those of {DEFAULT_MODEL}, use --from {DEFAULT_MODEL}."
        )
    else:
        message = (
            f"Every act of the file is one of {DEFAULT_MODEL}'s, so this goes on from "
            f"{DEFAULT_MODEL}. To learn the file alone, use --from none."
        )
    print(message, file=sys.stderr)
    return None if others else DEFAULT_MODEL


def teach(
    model: str, dialogs: list["Dialog"], name: str, out: Path, seed: int, device: str
) -> None:
    from turntag.engine.bundle import Bundle
    from turntag_training.data.corpora.own import MAX_ACTS, act_counts, with_label_names
    from turntag_training.teach.teach import Teaching

    parent = Bundle.open(model)
    dialogs = with_label_names(dialogs, parent.manifest.labels)
    teaching = Teaching(model, parent, dialogs, name, seed, device)
    counts = act_counts(dialogs)
    if not counts:
        raise InvalidInputError(f"No row of {name} has an act, so there is nothing to learn.")
    if len(teaching.new_acts) > MAX_ACTS:
        raise InvalidInputError(
            f"{name} has {len(teaching.new_acts):,} new acts, and the limit is {MAX_ACTS:,}. If "
            "that is the wrong column, name the right one with --act-column."
        )
    if new := {act: counts[act] for act in teaching.new_acts}:
        listed = ", ".join(f"{act!r} ({count:,})" for act, count in new.items())
        print(f"New acts, with their rows: {listed}", file=sys.stderr)
        warn_of_lone_examples(new)
    with progress_bar() as progress:
        outcome = teaching.run(out, progress, typed_command())
    _print_scores(outcome, parent.name)
    _print_changes(outcome)


def _print_scores(outcome: "Outcome", parent: str) -> None:
    from turntag.cli.scores import print_table
    from turntag_training.reports.evaluate import FEW_ROWS, YES

    own, old = outcome.own, outcome.old

    def row(name: str, count: int, *shares: float) -> list[str]:
        marked = f"{count:,}*" if count < FEW_ROWS else f"{count:,} "
        return [name, marked, *(f"{share:.1%}" for share in shares)]

    rows = [
        ["Right answers", "Rows ", "Before", "After"],
        row("Your rows", len(own.after.answers), own.before.accuracy, own.after.accuracy),
        row("The old acts", len(old.after.answers), old.before.accuracy, old.after.accuracy),
    ]
    before, after = old.before.found, old.after.found
    for acts, (hits, total) in before.items():
        rows.append(row(f"  {' '.join(acts)}", total, hits / total, after[acts].part / total))
    if YES in old.before.model_acts:
        (was, total), (now, _) = old.before.false_yeses(), old.after.false_yeses()
        rows.append(row("False yeses", total, was / max(total, 1), now / max(total, 1)))
    print_table(rows)
    truth = f"what {parent} said counts as right" if outcome.judged_by_parent else "model-labelled"
    print("\n* Too few rows to mean much.")
    print("Your rows were trained on, so they show what was learnt and not how new ones will fare.")
    print(printable(f"The old acts are scored on held-out written conversations ({truth})."))


def _print_changes(outcome: "Outcome") -> None:
    wrong = outcome.own.after.mistakes
    _print_examples(
        "Your rows that are still wrong", [(a.truth, a) for a in wrong], "{} but got {}"
    )
    for title, change in (("Your rows", outcome.own), ("Held-out rows", outcome.old)):
        pairs = zip(change.before.answers, change.after.answers, strict=True)
        changed = [(before.act, after) for before, after in pairs if before.act != after.act]
        changed.sort(key=lambda pair: -pair[1].confidence)
        _print_examples(f"{title} whose label changed", changed, "{} -> {}")


def _print_examples(title: str, examples: list[tuple[str, "Answer"]], form: str) -> None:
    if not examples:
        return
    cut = f", of which {_EXAMPLES_SHOWN} follow" if len(examples) > _EXAMPLES_SHOWN else ""
    print(f"\n{title}: {len(examples):,}{cut}")
    for act, answer in examples[:_EXAMPLES_SHOWN]:
        text = " ".join(answer.dialog.texts[answer.position].split())
        shown = text if len(text) <= _TEXT_WIDTH else f"{text[:_TEXT_WIDTH]}..."
        print(printable(f"  {form.format(act, answer.act)}: {shown}"))
