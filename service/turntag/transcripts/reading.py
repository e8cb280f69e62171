"""What was read, so that a user can see at once whether it was read as they meant."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from turntag.transcripts.columns import MAX_COLUMNS, Columns

_ROLES = ("text", "speaker", "conversation")
_NAMES_SHOWN = 4


@dataclass
class Reading:
    """The readers fill this in as they go. Several files can give several layouts and columns."""

    layouts: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    """What the column options could name. Text and subtitles have no columns."""
    used: dict[str, list[str]] = field(default_factory=lambda: {role: [] for role in _ROLES})
    """The columns that gave the text, the speaker and the conversation."""
    conversations: int = 0
    speakers: int = 0
    utterances: int = 0
    notices: int = 0
    """Titles, joins, attachments, instructions to a model and the like, which get no row."""

    def add_layout(self, name: str) -> None:
        _extend(self.layouts, [name])

    def add_columns(self, names: Iterable[str], chosen: Columns) -> None:
        _extend(self.columns, names)
        for role, name in chosen.given.items():
            _extend(self.used.setdefault(role, []), [name])

    def merge(self, other: "Reading") -> None:
        """Take in what the readers noted of another file."""
        _extend(self.layouts, other.layouts)
        _extend(self.columns, other.columns)
        for role, names in other.used.items():
            _extend(self.used.setdefault(role, []), names)
        self.notices += other.notices

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def lines(self) -> list[str]:
        """Two lines for a person. They hold the file's own names, unescaped."""
        layout = f"Read as {_some(self.layouts)}"
        if self.columns:
            layout += ": " + ", ".join(map(self._source_of, self.used))
        counts = [
            _counted(self.conversations, "conversation"),
            _counted(self.speakers, "speaker"),
            _counted(self.utterances, "utterance"),
        ]
        return [f"{layout}.", f"{', '.join(counts)}; {_counted(self.notices, 'notice')} skipped."]

    def _source_of(self, role: str) -> str:
        names = [repr(name[:60]) for name in self.used[role]]
        return f"{role} from {_some(names)}" if names else f"no {role} column"


def _extend(names: list[str], more: Iterable[str]) -> None:
    names[:] = list(dict.fromkeys([*names, *more]))[:MAX_COLUMNS]


def _some(names: list[str]) -> str:
    return " and ".join(names[:_NAMES_SHOWN] + ["more"] * (len(names) > _NAMES_SHOWN))


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"
