"""Reads files whole, to check them and find where each conversation ends, and then labels them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from turntag.results import Segment
from turntag.transcripts.batches import BatchFile, Cells, in_batches
from turntag.transcripts.columns import Columns
from turntag.transcripts.formats import read_source
from turntag.transcripts.rows import speaker_key
from turntag.transcripts.shape import Labelled
from turntag.transcripts.source import Source
from turntag.transcripts.survey import Survey

if TYPE_CHECKING:
    from turntag.tagger import Conversation, Tagger


class Transcripts:
    """Files that have been read and found sound. `on_read` gets the number of rows so far.

    `reading` says what was read, and `shape` is what a writer needs to know.
    """

    def __init__(
        self,
        sources: Sequence[Source],
        columns: Columns,
        on_read: Callable[[int], None] = lambda rows: None,
    ) -> None:
        survey, self._batches = Survey(sources), BatchFile()
        files = (read_source(source, columns, survey.reading) for source in sources)
        for rows, batch in in_batches(chain.from_iterable(files)):
            survey.add(rows)
            self._batches.append(batch)
            on_read(survey.shape.rows)
        self.shape, self.reading = survey.finish()
        self._last_batch = survey.last_batch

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
        for number, batch in enumerate(self._batches):
            cells = batch.unpack()
            outputs = label_rows(tagger, cells, conversations, renamed, split=split)
            yield list(chain.from_iterable(outputs))
            for name in set(cells.conversation_ids):
                if self._last_batch.get(name) == number:
                    del conversations[name]
            done += batch.rows
            on_done(done)


def label_rows(
    tagger: "Tagger",
    cells: Cells,
    conversations: dict[str, "Conversation"],
    renamed: dict[str, str],
    *,
    split: bool,
) -> list[list[Labelled]]:
    """Each row's output: one row, or with `split` one for each of its sentences."""
    labels = tagger.advance(
        [conversations[name] for name in cells.conversation_ids],
        cells.texts,
        list(map(speaker_key, cells.speakers)),
        split=split,
    )
    output = []
    for conversation_id, speaker, text, others, label in zip(*cells, labels, strict=True):
        if renamed:
            others = {renamed.get(name, name): value for name, value in others.items()}
        labelled = {
            "conversation_id": conversation_id,
            "index": label.index,
            "speaker": speaker,
            "text": text,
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
