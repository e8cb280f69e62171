"""What one reading of the input shows: the shape of the output, and what was read."""

from collections.abc import Sequence

from turntag.errors import InvalidInputError
from turntag.transcripts.reading import Reading
from turntag.transcripts.rows import Row, speaker_key
from turntag.transcripts.shape import Shape
from turntag.transcripts.source import Source
from turntag.transcripts.tables.parquet import shared_parquet_types


class Survey:
    def __init__(self, sources: Sequence[Source]) -> None:
        self.shape = Shape()
        self._sources = sources
        self.reading = Reading()
        self.last_batch: dict[str, int] = {}
        """For each conversation, the number of the last batch that has a row of it."""
        self._batches = 0
        self._speakers: set[str | None] = set()

    def add(self, batch: Sequence[Row]) -> None:
        self.shape.add(batch)
        self.last_batch.update(dict.fromkeys([row.conversation_id for row in batch], self._batches))
        self._speakers.update(map(speaker_key, {row.speaker for row in batch}))
        self._batches += 1

    def merge(self, other: "Survey") -> None:
        self.shape.merge(other.shape)
        self.reading.merge(other.reading)
        self.last_batch |= other.last_batch
        self._speakers |= other._speakers

    def finish(self) -> tuple[Shape, Reading]:
        sources, reading = self._sources, self.reading
        if not self.shape.rows:
            where = sources[0].name if len(sources) == 1 else "any of the files"
            notices = f", only {reading.notices:,} notices" if reading.notices else ""
            raise InvalidInputError(f"There are no utterances in {where}{notices}.")
        reading.conversations, reading.utterances = len(self.last_batch), self.shape.rows
        reading.speakers = len(self._speakers - {None})
        declared = shared_parquet_types(sources).items()
        self.shape.declared = {name: kind for name, kind in declared if name in self.shape.others}
        return self.shape, reading
