"""What must be known of the input before the first row of output can be written."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

from turntag.transcripts.rows import Row

if TYPE_CHECKING:
    import pyarrow

Labelled = dict[str, Any]
"""A row of output."""
Batches = Iterable[Sequence[Labelled]]

OWN_COLUMNS: dict[str, type] = {
    "conversation_id": str,
    "index": int,
    "speaker": str,
    "text": str,
    "act": str,
    "confidence": float,
}
REASON = "reason"

_ARROW_TYPES = {
    frozenset({bool}): "bool",
    frozenset({int}): "int64",
    frozenset({float}): "double",
    frozenset({int, float}): "double",
}


@dataclass
class Shape:
    """How many rows there are, and their other columns with the types of their values."""

    rows: int = 0
    others: dict[str, set[type]] = field(default_factory=dict)
    own: Mapping[str, type] = field(default_factory=lambda: OWN_COLUMNS)
    """Our columns that come before the input's."""
    last: Mapping[str, type] = field(default_factory=lambda: {REASON: str})
    """Our columns that come after them."""
    declared: dict[str, "pyarrow.DataType"] = field(default_factory=dict)
    """The types that Parquet input gives its columns."""

    def with_top_k(self, top_k: int) -> "Shape":
        own = dict(self.own)
        for act, confidence in alternative_columns(top_k):
            own |= {act: str, confidence: float}
        return replace(self, own=own)

    def add(self, rows: Sequence[Row]) -> None:
        self.rows += len(rows)
        others = [row.others for row in rows]
        values = chain.from_iterable(map(dict.values, others))
        seen = zip(chain.from_iterable(others), map(type, values), strict=True)
        for name, kind in dict.fromkeys(seen):
            self.others.setdefault(name, set()).add(kind)

    def merge(self, other: "Shape") -> None:
        self.rows += other.rows
        for name, kinds in other.others.items():
            self.others.setdefault(name, set()).update(kinds)

    def renamed(self) -> dict[str, str]:
        """A new name for each of the input's columns that collides with one of ours."""
        renamed = {}
        for name in self.others.keys() & {*self.own, *self.last}:
            renamed[name] = f"input_{name}"
            while renamed[name] in self.others:
                renamed[name] = f"input_{renamed[name]}"
        return renamed

    def columns(self) -> dict[str, set[type]]:
        """The output's columns in order, with the types of their values."""
        renamed = self.renamed()
        own, last = ({name: {kind} for name, kind in of.items()} for of in (self.own, self.last))
        others = {renamed.get(name, name): kinds for name, kinds in self.others.items()}
        return own | others | last

    @cached_property
    def arrow_types(self) -> dict[str, "pyarrow.DataType"]:
        """The output's columns that have one type: that of a Parquet input, or of their values."""
        import pyarrow

        renamed = self.renamed()
        declared = {renamed.get(name, name): kind for name, kind in self.declared.items()}
        types = {}
        for name, kinds in self.columns().items():
            if name in declared:
                types[name] = declared[name]
            elif alias := _ARROW_TYPES.get(frozenset(kinds - {type(None)})):
                types[name] = pyarrow.type_for_alias(alias)
        return types


def alternative_columns(top_k: int) -> list[tuple[str, str]]:
    """The columns for the second likeliest act and its probability, the third, and so on."""
    return [(f"act_{rank}", f"confidence_{rank}") for rank in range(2, top_k + 1)]
