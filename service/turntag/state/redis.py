"""Conversations in Redis or Redis Cluster: one key each, changed only by append.lua."""

from collections.abc import Sequence
from hashlib import sha1
from importlib.resources import files
from typing import Any

from redis.exceptions import (
    AuthenticationError,
    NoScriptError,
    OutOfMemoryError,
    RedisError,
    ResponseError,
)

from turntag.errors import StoreFullError, StoreUnavailableError, UnavailableError
from turntag.state.base import Entry, Placement
from turntag.state.nodes import Nodes

_SCRIPT = files(__package__).joinpath("append.lua").read_bytes()
_SCRIPT_HASH = sha1(_SCRIPT, usedforsecurity=False).hexdigest()


class RedisStore:
    """A `Store` that any number of workers and replicas can share."""

    def __init__(self, url: str, ttl_s: int, timeout_s: float) -> None:
        self._nodes = Nodes(url, timeout_s)
        self._ttl_s = ttl_s

    async def append(
        self, entries: Sequence[Entry], history_length: int
    ) -> list[Placement | UnavailableError]:
        # One call takes all of a key's entries, so no failure can leave a hole between them.
        calls: dict[str, list[Any]] = {}
        for entry in entries:
            calls.setdefault(entry.key, [self._ttl_s, history_length]).extend(
                (
                    b"1" if entry.commit else b"0",
                    b"" if entry.expected_index is None else entry.expected_index,
                    entry.receipt,
                    len(entry.turns),
                    b"".join(entry.turns[-history_length:]) if history_length else b"",
                )
            )
        replies = await self._run_script(calls)
        return [
            _explain(reply) if isinstance(reply := replies[entry.key], RedisError) else reply.pop(0)
            for entry in entries
        ]

    async def describe(self, key: str) -> tuple[int, int] | None:
        [reply] = _checked(await self._run_script({key: []}))
        return (reply[0], reply[1]) if reply else None

    async def delete(self, keys: Sequence[str]) -> None:
        _checked(await self._nodes.run({key: ("DEL", key) for key in keys}, self._nodes.deadline()))

    async def check(self) -> None:
        _checked(await self._nodes.ping())

    async def aclose(self) -> None:
        await self._nodes.aclose()

    async def _run_script(self, calls: dict[str, list[Any]]) -> dict[str, Any]:
        deadline = self._nodes.deadline()
        replies = await self._nodes.run(
            {key: ("EVALSHA", _SCRIPT_HASH, b"1", key, *values) for key, values in calls.items()},
            deadline,
        )
        # A restart or a failover empties the script cache. EVAL fills it again.
        if unknown := [key for key, reply in replies.items() if type(reply) is NoScriptError]:
            replies |= await self._nodes.run(
                {key: ("EVAL", _SCRIPT, b"1", key, *calls[key]) for key in unknown}, deadline
            )
        return replies


def _checked(replies: dict[str, Any]) -> list[Any]:
    for reply in replies.values():
        if isinstance(reply, RedisError):
            raise _explain(reply)
    return list(replies.values())


def _explain(error: RedisError) -> UnavailableError:
    """What a client is told. Redis's own words, which can hold addresses, go to the log."""
    if isinstance(error, OutOfMemoryError):
        return StoreFullError("Redis has reached its memory limit.")
    if isinstance(error, AuthenticationError):
        return StoreUnavailableError("Redis refused the server's user name or password.")
    if isinstance(error, ResponseError):
        return StoreUnavailableError("Redis refused the command. The server's log has the cause.")
    return StoreUnavailableError("Redis did not answer.")
