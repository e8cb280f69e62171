"""`turntag evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from turntag.cli.data import Data, own_dialogs
from turntag.cli.extra import require_training
from turntag.cli.options import ActColumn, ConversationColumn, Encoding, SpeakerColumn, TextColumn
from turntag.cli.terminal import printable
from turntag.errors import InvalidInputError

if TYPE_CHECKING:
    from turntag_training.data.corpora.corpus import Dialog
    from turntag_training.reports.evaluate import Scores

_THRESHOLDS = (0.5, 0.7, 0.8, 0.9, 0.95)


def evaluate(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A shipped model or a folder.")],
    data: Data,
    part: Annotated[
        Literal["validation", "test"], typer.Option(help="Which part of a corpus.")
    ] = "test",
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this source of a mixed corpus.")
    ] = None,
    punctuation: Annotated[bool, typer.Option(help="Keep it, or score the bare words.")] = True,
    confusion: Annotated[
        Path | None, typer.Option(metavar="IMAGE", help="Draw the confusion matrix here.")
    ] = None,
    text_column: TextColumn = None,
    speaker_column: SpeakerColumn = None,
    conversation_column: ConversationColumn = None,
    act_column: ActColumn = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Score a model on labelled data, through the code that serves it."""
    if confusion:
        require_training("matplotlib")
    from turntag.tagger import Tagger
    from turntag_training.data import corpora
    from turntag_training.data.corpora.own import with_label_names
    from turntag_training.reports.evaluate import Scores, unpunctuated

    tagger = Tagger.load(model)
    if data in corpora.CORPORA:
        dialogs = corpora.load(data).part(part)
    else:
        columns = (text_column, speaker_column, conversation_column, act_column)
        dialogs = own_dialogs(data, *columns, encoding)
        dialogs = with_label_names(dialogs, tagger.model.manifest.labels)
    if source:
        dialogs = _of_source(dialogs, source)
    scores = Scores.of(tagger, dialogs if punctuation else unpunctuated(dialogs))
    _report_totals(scores)
    if any(len(acts) > 1 for dialog in dialogs for acts in dialog.acts):
        print("\nThe data allows several acts for an utterance, so no act is scored on its own.")
    else:
        _report_acts(scores, tagger.model.acts)
    _report_thresholds(scores)
    if confusion:
        from turntag_training.reports.confusion import draw_confusion

        draw_confusion(scores, confusion)


def _of_source(dialogs: list["Dialog"], source: str) -> list["Dialog"]:
    sources = sorted({dialog.source for dialog in dialogs} - {""})
    if source not in sources:
        raise InvalidInputError(
            f"The data has no source {source!r}. It has {', '.join(sources) or 'only one'}."
        )
    return [dialog for dialog in dialogs if dialog.source == source]


def _report_totals(scores: "Scores") -> None:
    low, high = scores.interval
    print(f"Utterances         {len(scores.truth):,}")
    print(f"Accuracy           {scores.accuracy:.1%} (95% interval {low:.1%} to {high:.1%})")
    print(f"Calibration error  {scores.calibration_error:.3f}")


def _report_acts(scores: "Scores", known_acts: list[str]) -> None:
    summary = scores.summary()
    print(f"Macro-F1           {summary['macro_f1']:.1%}")
    print(f"Macro recall       {summary['macro_recall']:.1%}")

    width = max(len(printable(act)) for act in ["Act", *scores.acts])
    print(f"\n{'Act':{width}}  Utterances  Precision  Recall      F1")
    for act, utterances, precision, recall, f1 in scores.classes:
        note = "" if act in known_acts else "  (not a label of this model)"
        print(
            f"{printable(act):{width}}{utterances:12,}{precision:11.1%}{recall:8.1%}{f1:8.1%}{note}"
        )


def _report_thresholds(scores: "Scores") -> None:
    print("\nConfidence at least  Coverage  Accuracy")
    for threshold in _THRESHOLDS:
        coverage, accuracy = scores.above(threshold)
        if accuracy is not None:
            print(f"{threshold:19.2f}{coverage:10.1%}{accuracy:10.1%}")
