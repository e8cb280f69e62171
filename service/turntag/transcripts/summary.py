"""The acts of each speaker."""

from collections import Counter
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from turntag.transcripts.rows import speaker_key
from turntag.transcripts.shape import Labelled

Counts = Counter[tuple[str | None, str | None]]


def count_acts(rows: Sequence[Labelled]) -> Counts:
    return Counter(map(itemgetter("speaker", "act"), rows))


class Summary:
    """Adds up the counts of labelled rows."""

    def __init__(self) -> None:
        self._counts: Counts = Counter()

    def add(self, counts: Counts) -> None:
        self._counts.update(counts)

    @property
    def skipped(self) -> int:
        return sum(count for (_, act), count in self._counts.items() if act is None)

    def rows(self) -> list[dict[str, Any]]:
        """Speakers in order of appearance and as first spelled, with the commonest act first."""
        speakers: dict[str | None, Counter[str]] = {}
        spellings: dict[str | None, str | None] = {}
        for (speaker, act), count in self._counts.items():
            if act is not None:
                first = spellings.setdefault(speaker_key(speaker), speaker)
                speakers.setdefault(first, Counter())[act] += count
        return [
            {
                "speaker": speaker,
                "act": act,
                "count": count,
                "share": round(count / acts.total(), 4),
            }
            for speaker, acts in speakers.items()
            for act, count in acts.most_common()
        ]
