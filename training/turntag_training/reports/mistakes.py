"""Writes the rows that a model got wrong, for a person to read."""

from collections.abc import Sequence
from pathlib import Path

from turntag.errors import InvalidInputError
from turntag.transcripts import WRITERS, open_sources
from turntag.transcripts.shape import Labelled, Shape
from turntag.transcripts.writers.output import replacing
from turntag_training.reports.evaluate import Answer, Scores

# `act` is the right act, as in a file to train on.
_COLUMNS: dict[str, type] = {
    "conversation_id": str,
    "index": int,
    "speaker": str,
    "before": str,
    "text": str,
    "act": str,
    "guess": str,
    "guess_confidence": float,
}


def write_mistakes(scores: Scores, path: Path, inputs: Sequence[Path]) -> None:
    """In the format that the path's ending names. None of the `inputs` is ever replaced."""
    if (write := WRITERS.get(path.suffix.lower())) is None:
        raise InvalidInputError(f"The name for the mistakes must end in {', '.join(WRITERS)}.")
    rows = list(map(_row, scores.mistakes))
    with open_sources(inputs) as sources, replacing(path, sources) as stream:
        write([rows], Shape(len(rows), own=_COLUMNS, last={}), stream)


def _row(answer: Answer) -> Labelled:
    dialog, at = answer.dialog, answer.position
    return {
        "conversation_id": dialog.name or dialog.source,
        "index": at,
        "speaker": dialog.speakers[at],
        "before": dialog.texts[at - 1] if at else "",
        "text": dialog.texts[at],
        "act": " ".join(answer.allowed),
        "guess": answer.act,
        "guess_confidence": answer.confidence,
    }
