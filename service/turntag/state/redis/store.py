"""The store itself: one key for each conversation, changed only by append.lua."""

import asyncio
from collections.abc import Sequence
from itertools import repeat
from struct import Struct
from typing import Any

from redis.exceptions import AuthenticationError, OutOfMemoryError, ResponseError

from turntag.errors import StoreFullError, StoreUnavailableError, UnavailableError
from turntag.state.base import Entry, Placement
from turntag.state.failure_log import FailureLog
from turntag.state.redis.discovery import discover
from turntag.state.redis.scripts import APPEND, PROBE, in_full
from turntag.state.redis.topology import FAILURES, Topology
from turntag.state.redis.url import read_url

# The parts of append.lua's argument, which it describes.
_HEADER = Struct("<II")
_COUNT = Struct("<I")
_MESSAGE_START = Struct("<?dIB")


class RedisStore:
    """A `Store` that any number of workers and replicas can share. It connects at first use."""

    def __init__(self, url: str, ttl_s: int, timeout_s: float, key_prefix: str = "turntag") -> None:
        self._url = read_url(url)
        self._ttl_s = ttl_s
        self._timeout_s = timeout_s
        self._key_prefix = key_prefix
        self._topology: Topology | None = None
        self._connecting = asyncio.Lock()
        self._failures = FailureLog()

    async def append(
        self, entries: Sequence[Entry], history_length: int
    ) -> list[Placement | UnavailableError]:
        # One call takes all of a key's entries, so no failure can leave a hole between them.
        messages: dict[str, list[bytes]] = {}
        for entry in entries:
            messages.setdefault(entry.key, []).append(_pack(entry, history_length))
        try:
            replies = await self._run_append(messages, history_length)
        except UnavailableError as error:
            return [error] * len(entries)
        return [
            self._explain(reply)
            if isinstance(reply := replies[entry.key], Exception)
            else reply.pop(0)
            for entry in entries
        ]

    async def describe(self, key: str) -> tuple[int, int] | None:
        [reply] = self._checked(await self._run_append({key: []}, 0))
        return (reply[0], reply[1]) if reply else None

    async def delete(self, keys: Sequence[str]) -> None:
        topology, deadline = await self._begin()
        self._checked(await topology.run({key: ("DEL", key) for key in keys}, deadline))

    async def check(self) -> None:
        topology, deadline = await self._begin()
        keys = topology.probe_keys(f"{self._key_prefix}:ready:")
        for script in (in_full(PROBE), PROBE):  # An ACL can forbid either.
            self._checked(await topology.run({key: (*script, 1, key) for key in keys}, deadline))

    async def aclose(self) -> None:
        topology, self._topology = self._topology, None
        if topology:
            await topology.aclose()

    async def _begin(self) -> tuple[Topology, float]:
        """Where an operation that starts now is sent, and when it has to be over."""
        deadline = asyncio.get_running_loop().time() + self._timeout_s
        if self._topology and not self._topology.is_outdated:
            return self._topology, deadline
        try:
            async with asyncio.timeout_at(deadline), self._connecting:
                if not self._topology or self._topology.is_outdated:
                    await self.aclose()
                    self._topology = await discover(self._url, self._timeout_s)
                return self._topology, deadline
        except FAILURES as error:
            raise self._explain(error) from None

    async def _run_append(
        self, messages: dict[str, list[bytes]], history_length: int
    ) -> dict[str, Any]:
        """Give the script each key's messages. Its reply, or an error, comes back under the key."""
        topology, deadline = await self._begin()
        header = _HEADER.pack(self._ttl_s, history_length)
        packed = {key: _COUNT.pack(len(own)) + b"".join(own) for key, own in messages.items()}
        if topology.mixes_keys:
            command = (*APPEND, len(packed), *packed, header + b"".join(packed.values()))
            [answer] = (await topology.run({"": command}, deadline)).values()
            replies = answer if isinstance(answer, list) else repeat(answer)
            return dict(zip(packed, replies, strict=False))
        commands = {key: (*APPEND, 1, key, header + own) for key, own in packed.items()}
        return {
            key: answer[0] if isinstance(answer, list) else answer
            for key, answer in (await topology.run(commands, deadline)).items()
        }

    def _checked(self, replies: dict[str, Any]) -> list[Any]:
        for reply in replies.values():
            if isinstance(reply, Exception):
                raise self._explain(reply)
        return list(replies.values())

    def _explain(self, error: Exception) -> UnavailableError:
        """What a client is told. Redis's own words, which can hold addresses, go to the log."""
        code = getattr(error, "status_code", None)  # Such as READONLY, which redis-py cuts off.
        words = str(error) or f"No answer within {self._timeout_s} s."
        self._failures.report("Redis failed.", code or type(error).__name__, words)
        if isinstance(error, OutOfMemoryError):
            return StoreFullError("Redis has reached its memory limit.")
        if isinstance(error, AuthenticationError):
            return StoreUnavailableError("Redis refused the server's user name or password.")
        if "WRONGTYPE" in words or "holds no conversation" in words:
            return StoreUnavailableError(
                "This conversation's key in Redis holds something else. Delete the conversation.",
                one_conversation=True,
            )
        if isinstance(error, ResponseError):
            return StoreUnavailableError("Redis refused the command. The server's log says why.")
        return StoreUnavailableError("Redis did not answer.")


def _pack(entry: Entry, history_length: int) -> bytes:
    expected = -1 if entry.expected_index is None else entry.expected_index
    start = _MESSAGE_START.pack(entry.commit, expected, len(entry.turns), len(entry.receipt))
    last_turns = b"".join(entry.turns[-history_length:]) if history_length else b""
    return b"".join((start, entry.receipt, _COUNT.pack(len(last_turns)), last_turns))
