"""Rows in batches of bounded size, kept in a temporary file between reading and labelling."""

import pickle
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import Any, Generic, NamedTuple, TypeVar

from turntag.errors import SetupError
from turntag.transcripts.rows import Row

T = TypeVar("T")

_ROWS_PER_BATCH = 4096
_CHARACTERS_PER_BATCH = 100_000  # A text may have a sentence for every few characters.
_BYTES_PER_BATCH = 1 << 20
# A batch's size is known only as it is packed, so it is packed a few rows at a time.
_ROWS_PER_CHUNK = 32
_BYTES_KEPT_IN_MEMORY = 4 << 20


class Cells(NamedTuple):
    """Rows, column by column."""

    conversation_ids: list[str]
    speakers: list[str | None]
    texts: list[str]
    others: list[dict[str, Any]]

    @staticmethod
    def of(rows: Sequence[Row]) -> "Cells":
        return Cells(
            [row.conversation_id for row in rows],
            [row.speaker for row in rows],
            [row.text for row in rows],
            [row.others for row in rows],
        )


@dataclass
class Batch:
    """Rows that are packed, and so are quick to store or to send to another process."""

    chunks: list[bytes] = field(default_factory=list)
    rows: int = 0
    characters: int = 0
    size: int = 0
    widest: int = 1
    """No row has more bytes than this, apart from its text."""

    @property
    def is_full(self) -> bool:
        return (
            self.rows >= _ROWS_PER_BATCH
            or self.characters >= _CHARACTERS_PER_BATCH
            or self.size >= _BYTES_PER_BATCH
        )

    def add(self, cells: Cells) -> None:
        self.chunks.append(chunk := pickle.dumps(tuple(cells)))
        self.rows += len(cells.texts)
        self.characters += (characters := sum(map(len, cells.texts)))
        self.widest = max(self.widest, len(chunk) - characters)
        self.size += len(chunk)

    def unpack(self) -> Cells:
        cells = Cells([], [], [], [])
        for chunk in self.chunks:
            for column, values in zip(cells, pickle.loads(chunk), strict=True):
                column += values
        return cells


def in_batches(rows: Iterable[Row]) -> Iterator[tuple[list[Row], Batch]]:
    """Each batch as it was read, and packed."""
    taken: list[Row] = []
    batch = Batch()
    for chunk in _in_chunks(iter(rows)):
        taken += chunk
        batch.add(Cells.of(chunk))
        if batch.is_full:
            yield taken, batch
            taken, batch = [], Batch()
    if taken:
        yield taken, batch


def _in_chunks(rows: Iterator[Row]) -> Iterator[list[Row]]:
    while chunk := list(islice(rows, _ROWS_PER_CHUNK)):
        if sum([len(row.text) for row in chunk]) < _CHARACTERS_PER_BATCH // 2:
            yield chunk
        else:
            yield from ([row] for row in chunk)


class Spool(Generic[T]):
    """A list in a temporary file. The file has no name, so nothing can leave it behind."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_BYTES_KEPT_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._starts: list[int] = []

    def append(self, item: T) -> None:
        try:
            self._starts.append(self._file.seek(0, 2))
            pickle.dump(item, self._file)
            self._file.flush()
        except OSError as error:
            raise SetupError(
                f"Cannot keep the rows in a temporary file: {error.strerror}. Set TMPDIR to a "
                "folder with room for a few copies of the input."
            ) from error

    def __iter__(self) -> Iterator[T]:
        for start in self._starts:
            self._file.seek(start)
            yield pickle.load(self._file)
