"""What must be known of the input before the first row of output can be written."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING, Any

from turntag.errors import InvalidInputError
from turntag.transcripts.formats.parquet import parquet_types
from turntag.transcripts.rows import Row
from turntag.transcripts.source import Source

if TYPE_CHECKING:
    import pyarrow

Labelled = dict[str, Any]
"""A row of output."""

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

    def add(self, rows: Sequence[Row]) -> None:
        self.rows += len(rows)
        seen = {(name, type(value)): None for row in rows for name, value in row.others.items()}
        for name, kind in seen:
            self.others.setdefault(name, set()).add(kind)

    def merge(self, other: "Shape") -> None:
        self.rows += other.rows
        for name, kinds in other.others.items():
            self.others.setdefault(name, set()).update(kinds)

    def renamed(self) -> dict[str, str]:
        """A new name for each of the input's columns that collides with one of ours."""
        renamed = {}
        for name in self.others.keys() & {*OWN_COLUMNS, REASON}:
            renamed[name] = f"input_{name}"
            while renamed[name] in self.others:
                renamed[name] = f"input_{renamed[name]}"
        return renamed

    def columns(self) -> dict[str, set[type]]:
        """The output's columns in order, with the types of their values."""
        renamed = self.renamed()
        own = {name: {kind} for name, kind in OWN_COLUMNS.items()}
        others = {renamed.get(name, name): kinds for name, kinds in self.others.items()}
        return own | others | {REASON: {str}}

    def arrow_types(self) -> dict[str, "pyarrow.DataType"]:
        """The output's columns that have one type: that of a Parquet input, or of their values."""
        import pyarrow

        declared: dict[str, set[pyarrow.DataType]] = {}
        if all(source.is_parquet() for source in self.sources):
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

    def require_rows(self) -> None:
        if not self.rows:
            where = self.sources[0].name if len(self.sources) == 1 else "any of the files"
            raise InvalidInputError(f"There are no utterances in {where}.")

    def require_unchanged(self, rows: int) -> None:
        if rows != self.rows:
            raise InvalidInputError("A file changed while it was being read. Label a copy of it.")
