"""What must be known of the input before the first row of output can be written."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

from turntag.transcripts.rows import Row
from turntag.transcripts.source import Source
from turntag.transcripts.tables.parquet import parquet_types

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

    sources: Sequence[Source]
    rows: int = 0
    others: dict[str, set[type]] = field(default_factory=dict)
    own: Mapping[str, type] = field(default_factory=lambda: OWN_COLUMNS)
    """Our columns that come before the input's."""
    last: Mapping[str, type] = field(default_factory=lambda: {REASON: str})
    """Our columns that come after them."""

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

        declared: dict[str, set[pyarrow.DataType]] = {}
        if all(source.first_bytes().startswith(b"PAR1") for source in self.sources):
            renamed = self.renamed()
            for name, kind in chain(*(parquet_types(source).items() for source in self.sources)):
                if name in self.others and kind != pyarrow.null():
                    declared.setdefault(renamed.get(name, name), set()).add(kind)
        types = {}
        for name, kinds in self.columns().items():
            if len(declared.get(name, ())) == 1:
                [types[name]] = declared[name]
            elif alias := _ARROW_TYPES.get(frozenset(kinds - {type(None)})):
                types[name] = pyarrow.type_for_alias(alias)
        return types
