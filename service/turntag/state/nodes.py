"""Sends commands to the Redis nodes that own their keys, in one round trip for each node.

This uses redis-py's connections, but not its clients. They cost more per command than a label
does, and they send a command again after a timeout, which can apply it twice. Here a command is
sent again only when a node answers that another owns the key.
"""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from hiredis import pack_command
from redis import exceptions
from redis.asyncio import ConnectionPool
from redis.asyncio.connection import AbstractConnection
from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from turntag.errors import InvalidInputError

Command = tuple[Any, ...]

_CONNECTIONS_PER_NODE = 16
_MAX_REDIRECTS = 3
_REDIRECTS = (exceptions.MovedError, exceptions.AskError)


class _Node:
    """One Redis process. Each exchange has a connection to itself, so replies cannot cross."""

    def __init__(self, kind: type[AbstractConnection], options: Mapping[str, Any]) -> None:
        self.host: str = options.get("host", "localhost")
        self._connections = [kind(**options) for _ in range(_CONNECTIONS_PER_NODE)]
        self._idle = list(self._connections)
        self._available = asyncio.Semaphore(_CONNECTIONS_PER_NODE)

    async def exchange(self, commands: Sequence[Command], deadline: float) -> list[Any]:
        """The reply to each command, or the `RedisError` that stands in its place."""
        try:
            async with asyncio.timeout_at(deadline), self._available:
                connection = self._idle.pop()
                try:
                    return await _exchange(connection, commands)
                except BaseException:
                    await connection.disconnect(nowait=True)  # Replies may still be on their way.
                    raise
                finally:
                    self._idle.append(connection)
        except TimeoutError:
            return [exceptions.TimeoutError("No answer in time.")] * len(commands)
        except exceptions.RedisError as error:
            return [error] * len(commands)

    def reconnect(self) -> None:
        for connection in self._connections:
            connection.mark_for_reconnect()  # type: ignore[no-untyped-call]

    async def aclose(self) -> None:
        for connection in self._connections:
            await connection.disconnect(nowait=True)


async def _exchange(connection: AbstractConnection, commands: Sequence[Command]) -> list[Any]:
    try:
        stale = connection.is_connected and await connection.can_read()
    except exceptions.ConnectionError:  # Redis closed it while it was idle.
        stale = True
    if stale or connection.should_reconnect():  # type: ignore[no-untyped-call]
        await connection.disconnect(nowait=True)
    await connection.send_packed_command(b"".join(map(pack_command, commands)), check_health=False)
    replies: list[Any] = []
    for _ in commands:
        try:
            replies.append(await connection.read_response())
        except exceptions.ResponseError as error:
            replies.append(error)
    return replies


class Nodes:
    """The Redis at a URL and, if that is part of a cluster, the rest of the cluster."""

    def __init__(self, url: str, timeout_s: float) -> None:
        try:
            pool = ConnectionPool.from_url(url, protocol=2, socket_timeout=None)
            self._kind = pool.connection_class
            self._options = pool.connection_kwargs | {"decode_responses": False}
            self._first = _Node(self._kind, self._options)
        except (ValueError, TypeError, exceptions.RedisError):
            raise InvalidInputError(  # The original can quote a part of the password.
                "The Redis URL is not valid. Write redis://[[user]:password@]host[:port][/db], or "
                "rediss:// for TLS, and percent-encode the password."
            ) from None
        self._timeout_s = timeout_s
        self._members: dict[tuple[str, int], _Node] = {}
        self._owners: list[_Node] = []  # By slot. Empty unless this is a cluster.
        self._is_alone: bool | None = None  # Unknown until Redis has answered a survey.
        self._survey: asyncio.Task[None] | None = None

    def deadline(self) -> float:
        """When an operation that starts now has to be over."""
        return asyncio.get_running_loop().time() + self._timeout_s

    def share_out(self, keys: list[str]) -> list[list[str]]:
        """Which keys can be in one command: all, if Redis is known not to be a cluster."""
        if self._is_alone is None:
            self._start_survey()
        return [keys] if self._is_alone else [[key] for key in keys]

    def reconnect(self) -> None:
        """Use only new connections from now on."""
        for node in (self._first, *self._members.values()):
            node.reconnect()

    async def run(self, commands: Mapping[str, Command], deadline: float) -> dict[str, Any]:
        """Send each key's command. Its reply, or a `RedisError`, comes back under the key."""
        if not self._owners:
            return await self._run_on(self._first, commands, deadline)
        shares: defaultdict[_Node, dict[str, Command]] = defaultdict(dict)
        for key, command in commands.items():
            shares[self._owners[key_slot(key.encode())]][key] = command
        runs = [self._run_on(node, share, deadline) for node, share in shares.items()]
        if len(runs) == 1:
            return await runs[0]
        return {key: reply for run in await asyncio.gather(*runs) for key, reply in run.items()}

    async def ping(self) -> dict[str, Any]:
        """The reply of every node that owns keys. The first call also finds those nodes."""
        deadline = self.deadline()
        if self._is_alone is None:
            await asyncio.wait([self._start_survey()])
        nodes = set(self._owners) or {self._first}
        runs = [self._run_on(node, {"": ("PING",)}, deadline) for node in nodes]
        return {str(at): run[""] for at, run in enumerate(await asyncio.gather(*runs))}

    async def aclose(self) -> None:
        if self._survey:
            self._survey.cancel()
            await asyncio.wait([self._survey])
        for node in (self._first, *self._members.values()):
            await node.aclose()

    async def _run_on(
        self, node: _Node, commands: Mapping[str, Command], deadline: float
    ) -> dict[str, Any]:
        answers = await node.exchange(list(commands.values()), deadline)
        replies = dict(zip(commands, answers, strict=True))
        for key, reply in replies.items():
            if isinstance(reply, exceptions.RedisError):
                replies[key] = await self._recover(reply, node, commands[key], deadline)
        return replies

    async def _recover(self, reply: Any, node: _Node, command: Command, deadline: float) -> Any:
        """Follow a redirection. Any other error stands."""
        if isinstance(reply, exceptions.NoScriptError):
            return reply
        self._start_survey()
        for _ in range(_MAX_REDIRECTS):
            if not isinstance(reply, _REDIRECTS):
                break
            node = self._member(reply.host or node.host, reply.port)
            _, reply = await node.exchange([("ASKING",), command], deadline)
        return reply

    def _start_survey(self) -> asyncio.Task[None]:
        if self._survey is None or self._survey.done():
            self._survey = asyncio.create_task(self._find_owners())
        return self._survey

    async def _find_owners(self) -> None:
        """Ask the first node that answers who owns each slot. A lone Redis refuses to say."""
        for node in [self._first, *self._members.values()]:
            [ranges] = await node.exchange([("CLUSTER", "SLOTS")], self.deadline())
            if isinstance(ranges, list | exceptions.ResponseError):
                self._is_alone = "cluster support disabled" in str(ranges)
            if isinstance(ranges, list) and ranges:
                owners = [node] * REDIS_CLUSTER_HASH_SLOTS
                for first, last, *holders in ranges:
                    primary, *_replicas = (
                        self._member(host.decode() if host else node.host, port)
                        for host, port, *_ in holders
                    )
                    owners[first : last + 1] = [primary] * (last + 1 - first)
                self._owners = owners
                return

    def _member(self, host: str, port: int) -> _Node:
        if (host, port) not in self._members:
            options = self._options | {"host": host, "port": port}
            self._members[host, port] = _Node(self._kind, options)
        return self._members[host, port]
