"""Dotted paths into nested records, such as `author.name` and `alternatives.0.transcript`."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

Record = dict[str, Any]

_ITEMS_SEARCHED = 5
_MAX_STEPS = 8
_MAX_PATHS = 200


def value_at(value: Any, path: str) -> Any:
    """None if there is nothing. Through a list, a name gives the value in each of its items."""
    while path:
        if isinstance(value, dict) and path in value:
            return value[path]
        step, _, rest = path.partition(".")
        if isinstance(value, dict):
            value = value.get(step)
        elif not isinstance(value, list):
            return None
        elif _is_index(step):
            value = value[int(step)] if int(step) < len(value) else None
        else:
            return [value_at(item, path) for item in value]
        path = rest
    return value


def list_at(value: Any, path: str) -> list[Any]:
    found = value_at(value, path)
    return found if isinstance(found, list) else []


def records_at(value: Any, path: str) -> list[Record]:
    return [item for item in list_at(value, path) if isinstance(item, dict)]


def list_along(record: Record, path: str) -> str | None:
    """The start of the path, as far as the first list that it goes through without an index."""
    steps = path.split(".")
    for end in range(1, len(steps)):
        start = ".".join(steps[:end])
        if isinstance(value_at(record, start), list) and not _is_index(steps[end]):
            return start
    return None


def paths_in(record: Record) -> list[str]:
    """The record's own keys, and the paths to the plain values within them."""
    nested = {name: value for name, value in record.items() if isinstance(value, dict | list)}
    plain = [name for name in record if name not in nested]
    return list(dict.fromkeys([*plain, *islice(_leaves(nested, ()), _MAX_PATHS)]))


def _leaves(value: Any, steps: tuple[str, ...]) -> Iterator[str]:
    if not isinstance(value, dict | list):
        yield ".".join(steps)
    elif isinstance(value, list):
        for item in value[:_ITEMS_SEARCHED]:
            yield from _leaves(item, steps)
    elif len(steps) < _MAX_STEPS:
        for name, inner in value.items():
            yield from _leaves(inner, (*steps, name))


def _is_index(step: str) -> bool:
    return step.isdecimal() and len(step) < 10
