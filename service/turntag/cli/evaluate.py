"""`turntag evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from turntag.cli.data import Data, IgnoreAct, own_dialogs
from turntag.cli.extra import require_training
from turntag.cli.options import ActColumn, ConversationColumn, Encoding, SpeakerColumn, TextColumn
from turntag.errors import InvalidInputError

if TYPE_CHECKING:
    from turntag_training.data.corpora.corpus import Dialog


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
    mistakes: Annotated[
        Path | None,
        typer.Option(metavar="OUT", help="List the wrong rows here, the most confident first."),
    ] = None,
    text_column: TextColumn = None,
    speaker_column: SpeakerColumn = None,
    conversation_column: ConversationColumn = None,
    act_column: ActColumn = None,
    ignore_act: IgnoreAct = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Score a model on labelled data, through the code that serves it."""
    if confusion:
        require_training("matplotlib")
    from turntag.cli.scores import print_scores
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
    dialogs = [dialog.ignoring(ignore_act or ()) for dialog in dialogs]
    scores = Scores.of(tagger, dialogs if punctuation else unpunctuated(dialogs))
    scores.check_overlap(tagger.model.name)
    if mistakes:
        from turntag_training.reports.mistakes import write_mistakes

        write_mistakes(scores, mistakes, inputs=[] if data in corpora.CORPORA else [Path(data)])
    print_scores(scores)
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
