"""What a single server, a cluster and Sentinel have in common."""

import asyncio
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any

from hiredis import pack_command
from redis.asyncio import ConnectionPool
from redis.asyncio.connection import AbstractConnection
from redis.exceptions import NoScriptError, RedisClusterException, RedisError, ResponseError

from turntag.state.redis.scripts import Command, in_full

Send = Callable[[list[Command]], Awaitable[list[Any]]]

FAILURES = (RedisError, RedisClusterException, OSError)
"""All that redis-py or a deadline raises. `TimeoutError` is an `OSError`."""

_CONNECTIONS_PER_NODE = 16
_REFRESH_PAUSE_S = 0.25


class Topology(ABC):
    """Sends commands to the nodes that own their keys."""

    mixes_keys = True
    """Whether one command may name any keys together."""
    is_outdated = False
    """Whether the URL now leads to something else, so that it has to be opened again."""

    def __init__(self) -> None:
        # A full pool of redis-py raises, so callers wait for a connection here.
        self._connections: defaultdict[str, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(_CONNECTIONS_PER_NODE)
        )

    @abstractmethod
    async def run(self, commands: dict[str, Command], deadline: float) -> dict[str, Any]:
        """Send each key's command once. Its reply, or an exception, comes back under the key."""

    @abstractmethod
    async def aclose(self) -> None:
        """Let go of connections."""

    def probe_keys(self, stem: str) -> list[str]:
        """A key on each primary, each of which starts with `stem`."""
        return [stem]

    async def _run_on(
        self, node: str, send: Send, commands: dict[str, Command], deadline: float
    ) -> dict[str, Any]:
        """`run`, for the commands of one node."""
        try:
            async with asyncio.timeout_at(deadline), self._connections[node]:
                replies = dict(zip(commands, await send(list(commands.values())), strict=True))
                # A restart or a failover empties the script cache. These commands did not run.
                if again := [key for key in replies if isinstance(replies[key], NoScriptError)]:
                    answers = await send([in_full(commands[key]) for key in again])
                    replies.update(zip(again, answers, strict=True))
                return replies
        except FAILURES as error:
            return dict.fromkeys(commands, error)


async def send_through(pool: ConnectionPool, commands: list[Command]) -> list[Any]:
    """`exchange`, on a connection from this pool."""
    connection = await pool.get_connection()  # type: ignore[no-untyped-call]
    try:
        return await exchange(connection, commands)
    finally:
        await pool.release(connection)


async def exchange(connection: AbstractConnection, commands: list[Command]) -> list[Any]:
    """The reply to each command, in one round trip. A refusal takes the place of its reply.

    redis-py's pipelines do the same, at several times the cost for each command. It closes a
    connection that is interrupted, so a late reply never reaches the next caller.
    """
    await connection.send_packed_command(b"".join(map(pack_command, commands)), check_health=False)
    replies: list[Any] = []
    for _ in commands:
        try:
            replies.append(await connection.read_response())
        except ResponseError as refusal:
            replies.append(refusal)
    return replies


class Refresher:
    """Runs `refresh` in the background when asked, one run at a time and with a pause between."""

    def __init__(self, refresh: Callable[[], Coroutine[Any, Any, None]]) -> None:
        self._refresh = refresh
        self._task: asyncio.Task[None] | None = None

    def request(self) -> None:
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._run())

    async def aclose(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _run(self) -> None:
        with suppress(*FAILURES):  # Commands fail for the same cause, and report it.
            await self._refresh()
        await asyncio.sleep(_REFRESH_PAUSE_S)
