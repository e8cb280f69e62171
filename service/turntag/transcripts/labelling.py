"""Labels files in two passes. The first checks them, and finds where each conversation ends."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING

from turntag.results import Segment
from turntag.transcripts.columns import Columns
from turntag.transcripts.formats import read_source
from turntag.transcripts.rows import Row
from turntag.transcripts.shape import Labelled, Shape
from turntag.transcripts.source import Source

if TYPE_CHECKING:
    from turntag.tagger import Conversation, Tagger

_ROWS_PER_BATCH = 2048


class Transcripts:
    """Files that have been read once and found sound. `on_read` gets the rows so far."""

    def __init__(
        self,
        sources: Sequence[Source],
        columns: Columns,
        on_read: Callable[[int], None] = lambda rows: None,
    ) -> None:
        self._columns = columns
        self.shape = Shape(sources)
        self._last_batch: dict[str, int] = {}
        for number, rows in enumerate(self._batches()):
            self.shape.add(rows)
            self._last_batch.update(dict.fromkeys([row.conversation_id for row in rows], number))
            on_read(self.shape.rows)
        self.shape.require_rows()

    def label(
        self,
        tagger: "Tagger",
        *,
        split: bool = False,
        on_done: Callable[[int], None] = lambda rows: None,
    ) -> Iterator[list[Labelled]]:
        """The output's rows in batches. A conversation is held only until its last row."""
        conversations: dict[str, Conversation] = defaultdict(tagger.conversation)
        renamed, done = self.shape.renamed(), 0
        for number, rows in enumerate(self._batches()):
            outputs = label_rows(tagger, rows, conversations, renamed, split=split)
            yield list(chain.from_iterable(outputs))
            for name in {row.conversation_id for row in rows}:
                if self._last_batch.get(name) == number:
                    del conversations[name]
            done += len(rows)
            on_done(done)
        self.shape.require_unchanged(done)

    def _batches(self) -> Iterator[list[Row]]:
        files = (read_source(source, self._columns) for source in self.shape.sources)
        return in_batches(chain.from_iterable(files))


def in_batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    remaining = iter(rows)
    while batch := list(islice(remaining, _ROWS_PER_BATCH)):
        yield batch


def label_rows(
    tagger: "Tagger",
    rows: Sequence[Row],
    conversations: dict[str, "Conversation"],
    renamed: dict[str, str],
    *,
    split: bool,
) -> list[list[Labelled]]:
    """Each row's output: one row, or with `split` one for each of its sentences."""
    labels = tagger.advance(
        [conversations[row.conversation_id] for row in rows],
        [row.text for row in rows],
        [row.speaker for row in rows],
        split=split,
    )
    output = []
    for row, label in zip(rows, labels, strict=True):
        others = row.others
        if renamed:
            others = {renamed.get(name, name): value for name, value in others.items()}
        labelled = {
            "conversation_id": row.conversation_id,
            "index": label.index,
            "speaker": row.speaker,
            "text": row.text,
            "act": label.act,
            "confidence": label.confidence,
            **others,
        }
        if label.reason:
            labelled["reason"] = label.reason
        output.append(_by_sentence(labelled, label.segments) if label.segments else [labelled])
    return output


def _by_sentence(whole: Labelled, sentences: Sequence[Segment]) -> list[Labelled]:
    return [
        whole | {"index": s.index, "text": s.text, "act": s.act, "confidence": s.confidence}
        for s in sentences
    ]
