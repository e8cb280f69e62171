"""A primary that Sentinel watches. redis-py asks the Sentinels for it with each new connection.

During a failover the old primary can go on taking writes that the new one never gets. So a write
counts only once every working replica has it, and a replica that was promoted never will.
"""

import asyncio
from time import monotonic
from typing import Any, Self

from redis.asyncio import ConnectionPool, Redis
from redis.asyncio.sentinel import Sentinel, SentinelConnectionPool
from redis.exceptions import RedisError

from turntag.state.redis.scripts import Command
from turntag.state.redis.tls import NodeConnection, PrimaryConnection
from turntag.state.redis.topology import FAILURES, Refresher, Topology, send_through
from turntag.state.redis.url import RedisUrl, Sentinels

Address = tuple[str, int]

_REFRESH_INTERVAL_S = 1.0


class NotReplicatedError(RedisError):
    """The primary took a write that a failover could lose."""


class WatchedPrimary(Topology):
    def __init__(self, url: RedisUrl, sentinels: Sentinels, timeout_s: float) -> None:
        super().__init__()
        self._timeout_s = timeout_s
        self._service = sentinels.service
        self._options = dict(url.options)
        primary_options = {}
        if url.uses_tls:
            hosts = [host for host, _ in sentinels.addresses]
            self._options |= {"connection_class": NodeConnection, "url_hosts": hosts}
            primary_options = {"connection_class": PrimaryConnection}
        self._sentinel = Sentinel([])
        self._sentinel.sentinels = _sentinel_clients(sentinels, url.options, timeout_s)
        self._pool = SentinelConnectionPool(  # type: ignore[no-untyped-call]
            sentinels.service, self._sentinel, **self._options | primary_options
        )
        self._client = Redis.from_pool(self._pool)

        self._primary: Address | None = None
        self._replicas: dict[Address, Redis] = {}
        self._awaited: set[Address] = set()  # The replicas that must have each write.
        self._refreshed_at = 0.0
        self._refreshing = asyncio.Lock()
        self._refresher = Refresher(self._refresh)

    @classmethod
    async def open(cls, url: RedisUrl, sentinels: Sentinels, timeout_s: float) -> Self:
        watched = cls(url, sentinels, timeout_s)
        try:
            await watched._refresh()
        except BaseException:
            await watched.aclose()
            raise
        return watched

    async def run(self, commands: dict[str, Command], deadline: float) -> dict[str, Any]:
        if monotonic() > self._refreshed_at + _REFRESH_INTERVAL_S:
            self._refresher.request()
        return await self._run_on("", self._send_replicated, commands, deadline)

    async def aclose(self) -> None:
        await self._refresher.aclose()
        for client in (self._client, *self._sentinel.sentinels, *self._replicas.values()):
            await client.aclose()

    async def _send_replicated(self, commands: list[Command]) -> list[Any]:
        primary, awaited = self._primary, len(self._awaited)
        wait = ("WAIT", awaited, max(1, round(self._timeout_s * 1000 / 4)))
        *replies, copies = await send_through(self._pool, [*commands, wait])
        if isinstance(copies, RedisError):
            self._refresher.request()
            raise copies
        if copies < awaited:  # That is harmless if the missing replicas have merely stopped.
            await self._refresh()
            if primary != self._primary or copies < len(self._awaited):
                raise NotReplicatedError(
                    f"{copies} of {awaited} replicas confirmed the write. One is slow, or a "
                    "failover is under way."
                )
        return replies

    async def _refresh(self) -> None:
        """Find the primary, and those of its replicas that could take its place."""
        asked_at = monotonic()
        async with asyncio.timeout(self._timeout_s), self._refreshing:
            if self._refreshed_at > asked_at:
                return
            started_at = monotonic()
            primary = await self._pool.get_master_address()  # type: ignore[no-untyped-call]
            role, _, attached, *_ = await self._client.role()
            if role != b"master":
                await self._pool.disconnect(inuse_connections=False)
                raise NotReplicatedError("The Sentinels name a replica as the primary.")
            candidates = {(host.decode(), int(port)) for host, port, _ in attached}
            if primary == self._primary:  # A promoted replica is no longer attached.
                known = await self._sentinel.discover_slaves(self._service)
                candidates |= self._awaited.intersection(known)
            working = await asyncio.gather(*map(self._could_take_over, candidates))
            self._awaited = {one for one, works in zip(candidates, working, strict=True) if works}
            self._primary, self._refreshed_at = primary, started_at
            for gone in self._replicas.keys() - candidates:
                await self._replicas.pop(gone).aclose()

    async def _could_take_over(self, address: Address) -> bool:
        """Whether this replica is in step with a primary, or has become one."""
        if address not in self._replicas:
            self._replicas[address] = _client(address, self._options)
        try:
            async with asyncio.timeout(self._timeout_s / 4):
                role = await self._replicas[address].role()
        except FAILURES:
            return False
        return bool(role[0] == b"master" or role[3] == b"connected")


def _sentinel_clients(
    sentinels: Sentinels, options: dict[str, Any], timeout_s: float
) -> list[Redis]:
    """redis-py tries these in turn, and moves the one that answers to the front."""
    logins = [(sentinels.username, sentinels.password)]
    if not sentinels.password and options.get("password"):  # They may share the primary's.
        logins.append((options.get("username"), options["password"]))
    each_s = timeout_s / (len(sentinels.addresses) + 1)  # So that a hung one leaves time for more.
    options = options | {"db": 0, "socket_timeout": each_s, "socket_connect_timeout": each_s}
    return [
        _client(address, options | {"username": username, "password": password})
        for username, password in logins
        for address in sentinels.addresses
    ]


def _client(address: Address, options: dict[str, Any]) -> Redis:
    options = options | {"host": address[0], "port": address[1]}
    return Redis.from_pool(ConnectionPool(**options))
