"""Redis Cluster. redis-py keeps the map of slots, and follows redirections."""

import asyncio
from collections import defaultdict
from functools import cache
from itertools import count
from typing import Any, Self

from redis import exceptions
from redis.asyncio.cluster import ClusterNode, RedisCluster
from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from turntag.state.redis.scripts import Command
from turntag.state.redis.tls import NodeConnection
from turntag.state.redis.topology import FAILURES, Refresher, Topology
from turntag.state.redis.url import RedisUrl

_SILENCE = (TimeoutError, exceptions.ConnectionError, exceptions.RedisClusterException)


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
        # Each node gets its own pipeline, since one that raises loses all of its replies.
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
        runs = [self._run_pipeline(nodes[name], own, deadline) for name, own in by_node.items()]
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

    async def _run_pipeline(
        self, node: ClusterNode, commands: dict[str, Command], deadline: float
    ) -> dict[str, Any]:
        async def send(commands: list[Command]) -> list[Any]:
            pipeline = self._client.pipeline()
            for command in commands:
                pipeline.execute_command(*command, target_nodes=node)
            return await pipeline.execute(raise_on_error=False)

        replies = await self._run_on(node.name, send, commands, deadline)
        # redis-py does not see our deadline pass, so it would never give up on a hung node.
        if isinstance(next(iter(replies.values())), _SILENCE):
            self._failed_node = node.name
            self._refresher.request()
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


@cache
def _key_in_slot(stem: str, slot: int) -> str:
    keys = (f"{stem}{number}" for number in count())
    return next(key for key in keys if key_slot(key.encode()) == slot)
