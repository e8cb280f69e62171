"""The Lua files. A command names one by its hash, and sends it whole only if Redis lacks it."""

from hashlib import sha1
from importlib.resources import files
from typing import Any

Command = tuple[Any, ...]

_SOURCES: dict[bytes, bytes] = {}


def _load(name: str) -> Command:
    source = files(__package__).joinpath(name).read_bytes()
    digest = sha1(source, usedforsecurity=False).hexdigest().encode()
    _SOURCES[digest] = source
    return "EVALSHA", digest


APPEND = _load("append.lua")
PROBE = _load("probe.lua")


def in_full(command: Command) -> Command:
    """The same command, with the script's text in place of its hash."""
    _, digest, *arguments = command
    return "EVAL", _SOURCES[digest], *arguments
