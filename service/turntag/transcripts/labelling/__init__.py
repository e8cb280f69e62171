"""Reads files whole, to check them and find where each conversation ends, and then labels them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeVar

from turntag.tagger import Conversation, Tagger
from turntag.transcripts.columns import Columns
from turntag.transcripts.formats import read_source
from turntag.transcripts.labelling.batches import Batch, Spool, in_batches
from turntag.transcripts.labelling.labeller import Encoded, Labeller, Starts
from turntag.transcripts.labelling.survey import Survey
from turntag.transcripts.labelling.workers import Workers
from turntag.transcripts.rows import Row
from turntag.transcripts.shape import Labelled, Shape
from turntag.transcripts.source import Source

T = TypeVar("T")


class Transcripts:
    """Files that have been read and found sound. `on_read` gets the number of rows so far.

    `reading` says what was read, and `shape` is what a writer needs to know. If `workers` are
    given, they begin at once, and `render` must be given the same ones. The rows pass through
    `checked` as they are read, so that it can refuse too many.
    """

    def __init__(
        self,
        sources: Sequence[Source],
        columns: Columns,
        on_read: Callable[[int], None] = lambda rows: None,
        workers: Workers | None = None,
        checked: Callable[[Iterable[Row]], Iterable[Row]] = iter,
    ) -> None:
        survey = Survey(sources)

        def read() -> Iterator[Batch]:
            files = (read_source(source, columns, survey.reading) for source in sources)
            for rows, batch in in_batches(checked(chain.from_iterable(files))):
                survey.add(rows)
                on_read(survey.shape.rows)
                yield batch

        self._batches: Spool[Batch | Encoded] = Spool()
        for batch in workers.encode_ahead(read()) if workers else read():
            self._batches.append(batch)
        self.shape, self.reading = survey.finish()
        self._last_batch = survey.last_batch

    def label(self, tagger: Tagger, *, split: bool = False) -> Iterator[list[Labelled]]:
        """The output's rows, a few thousand at a time."""
        in_this_process = Workers(lambda: Labeller(tagger, split))
        return self.render(in_this_process, self.shape, lambda rows: rows)

    def render(
        self,
        workers: Workers,
        shape: Shape,
        render: Callable[[list[Labelled]], T],
        on_done: Callable[[int], None] = lambda rows: None,
    ) -> Iterator[T]:
        """What `render` makes of the output's rows, in whichever process labelled them."""
        for pieces in workers.label(self._with_starts(workers, on_done), shape, render):
            yield from pieces

    def _with_starts(
        self, workers: Workers, on_done: Callable[[int], None]
    ) -> Iterator[tuple[Encoded, Starts]]:
        """A conversation is held only until its last row."""
        conversations: dict[str, Conversation] = {}
        done = 0
        for number, encoded in enumerate(workers.encode(self._batches)):
            yield encoded, workers.labeller.advance(encoded, conversations)
            for name in set(encoded.conversation_ids):
                if self._last_batch[name] == number:
                    del conversations[name]
            done += encoded.batch.rows
            on_done(done)
