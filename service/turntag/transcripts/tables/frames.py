"""The tables of pandas, Polars and Arrow, behind one interface. None is imported here."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from numpy import generic, ndarray

from turntag.errors import InvalidInputError

Added = Mapping[str, tuple[type, Sequence[Any]]]
"""New columns by name, each with the type of its values. None is a blank."""


class Frame(Protocol):
    """Columns are named by their position. No method changes the table that it is given."""

    def names(self, table: Any) -> list[Any]: ...

    def values(self, table: Any, column: int, limit: int) -> list[Any]:
        """The first `limit`, as Python's own objects, with None for a blank."""

    def take(self, table: Any, rows: list[int]) -> Any: ...

    def extend(self, table: Any, renamed: Mapping[str, str], added: Added) -> Any:
        """Rename columns, then add some. An added column replaces any of its name."""


class _Pandas:
    def names(self, table: Any) -> list[Any]:
        """The levels of a named index count too, since one is often the conversation."""
        levels = [name for name in table.index.names if name and name not in table.columns]
        return [*table.columns, *levels]

    def values(self, table: Any, column: int, limit: int) -> list[Any]:
        if column < len(table.columns):
            cells = table.iloc[:limit, column]
        else:
            cells = table.index.get_level_values(self.names(table)[column])[:limit].to_series()
        values = cells.astype(object).where(cells.notna(), None).tolist()
        # Lists that came from Arrow, and numbers in a column of objects, are NumPy's.
        return [one.tolist() if isinstance(one, (ndarray, generic)) else one for one in values]

    def take(self, table: Any, rows: list[int]) -> Any:
        return table.take(rows)

    def extend(self, table: Any, renamed: Mapping[str, str], added: Added) -> Any:
        array, types = sys.modules["pandas"].array, {int: "Int64", float: "float64", str: object}
        columns = {name: array(values, types[kind]) for name, (kind, values) in added.items()}
        return table.rename(columns=renamed).assign(**columns)


class _Polars:
    def names(self, table: Any) -> list[Any]:
        return list(table.columns)

    def values(self, table: Any, column: int, limit: int) -> list[Any]:
        return list(table.to_series(column).head(limit).to_list())

    def take(self, table: Any, rows: list[int]) -> Any:
        return table[rows] if rows else table.clear()

    def extend(self, table: Any, renamed: Mapping[str, str], added: Added) -> Any:
        series = sys.modules["polars"].Series
        columns = [series(name, values, kind) for name, (kind, values) in added.items()]
        return table.rename(renamed).with_columns(columns)


class _Arrow:
    def names(self, table: Any) -> list[Any]:
        return list(table.column_names)

    def values(self, table: Any, column: int, limit: int) -> list[Any]:
        return list(table.column(column)[:limit].to_pylist())

    def take(self, table: Any, rows: list[int]) -> Any:
        arrow = sys.modules["pyarrow"]
        # Arrow cannot take rows of a view, which is how Polars gives it strings.
        plain = arrow.schema(
            one.with_type(arrow.large_string()) if one.type == arrow.string_view() else one
            for one in table.schema
        )
        return table.cast(plain).take(arrow.array(rows, "int64")).cast(table.schema)

    def extend(self, table: Any, renamed: Mapping[str, str], added: Added) -> Any:
        array, types = sys.modules["pyarrow"].array, {int: "int64", float: "double", str: "string"}
        names = [renamed.get(name, name) for name in table.column_names]
        table = table.rename_columns(names)
        for name, (kind, values) in added.items():
            column = array(values, types[kind])
            if name in names:
                table = table.set_column(names.index(name), name, column)
            else:
                table = table.append_column(name, column)
        return table


_FRAMES: dict[tuple[str, str], Frame] = {
    ("pandas", "DataFrame"): _Pandas(),
    ("polars", "DataFrame"): _Polars(),
    ("pyarrow", "Table"): _Arrow(),
    ("pyarrow", "RecordBatch"): _Arrow(),
}


def frame_of(table: object) -> Frame:
    for (library, kind), frame in _FRAMES.items():
        if isinstance(table, getattr(sys.modules.get(library), kind, ())):
            return frame
    raise InvalidInputError(
        f"A table is a pandas or Polars DataFrame, or an Arrow Table, not {type(table).__name__}."
    )
