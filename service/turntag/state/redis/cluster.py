"""Redis Cluster. redis-py keeps the map of slots, and follows redirections."""

import asyncio
from collections import defaultdict
from functools import cache, partial
from itertools import count
from typing import Any, Self

from redis import exceptions
from redis.asyncio import Connection
from redis.asyncio.cluster import ClusterNode, RedisCluster
from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from turntag.state.redis.scripts import Command
from turntag.state.redis.tls import NodeConnection
from turntag.state.redis.topology import FAILURES, Refresher, Topology, exchange
from turntag.state.redis.url import RedisUrl

_SILENCE = (TimeoutError, exceptions.ConnectionError, exceptions.TimeoutError)
_REDIRECTIONS = (exceptions.MovedError, exceptions.AskError, exceptions.TryAgainError)


class Cluster(Topology):
    mixes_keys = False

    def __init__(self, client: RedisCluster, url: RedisUrl, timeout_s: float) -> None:
        super().__init__()
        self._client = client
        self._url = url
        self._timeout_s = timeout_s
        self._failed_node: str | None = None
        self._refresher = Refresher(self._refresh)

    @classmethod
    async def open(cls, url: RedisUrl, timeout_s: float) -> Self:
        return cls(await _connect(url), url, timeout_s)

    async def run(self, commands: dict[str, Command], deadline: float) -> dict[str, Any]:
        # In redis-py's cluster pipeline, one node that fails would take all the replies with it.
        replies: dict[str, Any] = {}
        by_node: defaultdict[str, dict[str, Command]] = defaultdict(dict)
        nodes: dict[str, ClusterNode] = {}
        owner_of = self._client.nodes_manager.get_node_from_slot
        for key, command in commands.items():
            try:
                node = owner_of(key_slot(key.encode()))
            except exceptions.SlotNotCoveredError as error:
                replies[key] = error
                self._refresher.request()
            else:
                nodes[node.name] = node
                by_node[node.name][key] = command
        runs = [self._run_watched(nodes[name], own, deadline) for name, own in by_node.items()]
        for answered in [await runs[0]] if len(runs) == 1 else await asyncio.gather(*runs):
            replies |= answered
        return replies

    def probe_keys(self, stem: str) -> list[str]:
        owners = self._client.nodes_manager.slots_cache
        slots = {  # Those without an owner count as one more node, whose probe fails.
            owners[slot][0].name if slot in owners else None: slot
            for slot in range(REDIS_CLUSTER_HASH_SLOTS)
        }
        return [_key_in_slot(stem, slot) for slot in slots.values()]

    async def aclose(self) -> None:
        await self._refresher.aclose()
        await self._client.aclose()

    async def _run_watched(
        self, node: ClusterNode, commands: dict[str, Command], deadline: float
    ) -> dict[str, Any]:
        """Run one node's commands, and look for its successor if it is silent."""
        replies = await self._run_on(node.name, partial(self._send, node), commands, deadline)
        if isinstance(next(iter(replies.values())), _SILENCE):
            self._failed_node = node.name
            self._refresher.request()
        return replies

    async def _send(self, node: ClusterNode, commands: list[Command]) -> list[Any]:
        connection = node.acquire_connection()
        try:
            if await _is_stale(connection):
                await connection.disconnect(nowait=True)
            replies = await exchange(connection, commands)
        finally:
            node.release(connection)
        for at, reply in enumerate(replies):
            if isinstance(reply, _REDIRECTIONS):  # It did not run. The client finds where it can.
                try:
                    replies[at] = await self._client.execute_command(*commands[at])
                except FAILURES as error:
                    replies[at] = error
        return replies

    async def _refresh(self) -> None:
        """Ask the known nodes who owns each slot. If none answers, start again from the URL."""
        try:
            async with asyncio.timeout(self._timeout_s):
                await self._client.nodes_manager.initialize(last_failed_node_name=self._failed_node)
        except FAILURES:
            async with asyncio.timeout(self._timeout_s):
                outdated, self._client = self._client, await _connect(self._url)
            await outdated.aclose()


async def _connect(url: RedisUrl) -> RedisCluster:
    options = dict(url.options)
    host, port = options.pop("host", "localhost"), options.pop("port", 6379)
    client = RedisCluster(
        host, port, retry=options.pop("retry"), protocol=2, require_full_coverage=False
    )
    # Its constructor takes no class of connection, and only some of a URL's options.
    if url.uses_tls:
        options |= {"connection_class": NodeConnection, "url_hosts": [host]}
    client.connection_kwargs.update(options)
    first = ClusterNode(host, port, **client.connection_kwargs)
    client.nodes_manager.startup_nodes = {first.name: first}
    return await client.initialize()


async def _is_stale(connection: Connection) -> bool:
    """Whether Redis closed it, or sent something, while it was idle."""
    try:
        return connection.is_connected and await connection.can_read()
    except exceptions.ConnectionError:
        return True


@cache
def _key_in_slot(stem: str, slot: int) -> str:
    keys = (f"{stem}{number}" for number in count())
    return next(key for key in keys if key_slot(key.encode()) == slot)
