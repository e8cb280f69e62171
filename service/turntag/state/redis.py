"""Conversations in Redis or Redis Cluster: one key each, changed only by append.lua."""

import logging
from collections.abc import Sequence
from hashlib import sha1
from importlib.resources import files
from itertools import chain, repeat
from time import monotonic
from typing import Any

from redis.exceptions import (
    AuthenticationError,
    NoScriptError,
    OutOfMemoryError,
    ReadOnlyError,
    RedisError,
    ResponseError,
)

from turntag.errors import StoreFullError, StoreUnavailableError, UnavailableError
from turntag.state.base import Entry, Placement
from turntag.state.nodes import Command, Nodes

_SCRIPT = files(__package__).joinpath("append.lua").read_bytes()
_IN_FULL = ("EVAL", _SCRIPT)
_BY_HASH = ("EVALSHA", sha1(_SCRIPT, usedforsecurity=False).hexdigest())
_LOG_INTERVAL_S = 5.0

logger = logging.getLogger(__name__)


class RedisStore:
    """A `Store` that any number of workers and replicas can share."""

    def __init__(self, url: str, ttl_s: int, timeout_s: float) -> None:
        self._nodes = Nodes(url, timeout_s)
        self._ttl_s = ttl_s
        self._next_log = 0.0

    async def append(
        self, entries: Sequence[Entry], history_length: int
    ) -> list[Placement | UnavailableError]:
        # One call takes all of a key's entries, so no failure can leave a hole between them.
        calls: dict[str, list[Any]] = {}
        for entry in entries:
            values = calls.setdefault(entry.key, [0])
            values[0] += 1
            values += (
                b"1" if entry.commit else b"0",
                b"" if entry.expected_index is None else entry.expected_index,
                entry.receipt,
                len(entry.turns),
                b"".join(entry.turns[-history_length:]) if history_length else b"",
            )
        replies = await self._run_script(calls, history_length)
        return [
            self._explain(reply)
            if isinstance(reply := replies[entry.key], RedisError)
            else reply.pop(0)
            for entry in entries
        ]

    async def describe(self, key: str) -> tuple[int, int] | None:
        [reply] = self._checked(await self._run_script({key: [0]}, 0))
        return (reply[0], reply[1]) if reply else None

    async def delete(self, keys: Sequence[str]) -> None:
        self._checked(
            await self._nodes.run({key: ("DEL", key) for key in keys}, self._nodes.deadline())
        )

    async def check(self) -> None:
        self._checked(await self._nodes.ping())

    async def aclose(self) -> None:
        await self._nodes.aclose()

    async def _run_script(self, calls: dict[str, list[Any]], history_length: int) -> dict[str, Any]:
        """Give the script each key's values. Its reply, or an error, comes back under the key."""
        deadline, shares = self._nodes.deadline(), self._nodes.share_out(list(calls))

        def command(script: Command, keys: list[str]) -> Command:
            values = chain.from_iterable(map(calls.__getitem__, keys))
            return (*script, len(keys), *keys, self._ttl_s, history_length, *values)

        answers = await self._nodes.run(
            {keys[0]: command(_BY_HASH, keys) for keys in shares}, deadline
        )
        # A restart or a failover empties the script cache. EVAL fills it again.
        if again := [keys for keys in shares if isinstance(answers[keys[0]], NoScriptError)]:
            answers |= await self._nodes.run(
                {keys[0]: command(_IN_FULL, keys) for keys in again}, deadline
            )
        replies: dict[str, Any] = {}
        for keys in shares:
            answer = answers[keys[0]]
            replies.update(
                zip(keys, answer if isinstance(answer, list) else repeat(answer), strict=False)
            )
        return replies

    def _checked(self, replies: dict[str, Any]) -> list[Any]:
        for reply in replies.values():
            if isinstance(reply, RedisError):
                raise self._explain(reply)
        return list(replies.values())

    def _explain(self, error: RedisError) -> UnavailableError:
        """What a client is told. Redis's own words, which can hold addresses, go to the log."""
        if monotonic() >= self._next_log:
            self._next_log = monotonic() + _LOG_INTERVAL_S
            logger.warning("Redis failed.", {"cause": f"{type(error).__name__}: {error}"})
        if isinstance(error, ReadOnlyError):  # The host name may lead to a new primary by now.
            self._nodes.reconnect()
        if isinstance(error, OutOfMemoryError):
            return StoreFullError("Redis has reached its memory limit.")
        if isinstance(error, AuthenticationError):
            return StoreUnavailableError("Redis refused the server's user name or password.")
        if "WRONGTYPE" in str(error) or "holds no conversation" in str(error):
            return StoreUnavailableError(
                "This conversation's key in Redis holds something else. Delete the conversation.",
                one_conversation=True,
            )
        if isinstance(error, ResponseError):
            return StoreUnavailableError("Redis refused the command. The server's log says why.")
        return StoreUnavailableError("Redis did not answer.")
