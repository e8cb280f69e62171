"""One Redis server, or a proxy that looks like one."""

from typing import Any

from redis.asyncio import ConnectionPool
from redis.asyncio.connection import AbstractConnection
from redis.exceptions import MovedError, ReadOnlyError

from turntag.state.redis.scripts import Command
from turntag.state.redis.topology import Topology, exchange

# The host name may lead to a new primary by now, or the server may be part of a cluster.
_WRONG_SERVER = (ReadOnlyError, MovedError)


class SingleServer(Topology):
    def __init__(self, pool: ConnectionPool, *, mixes_keys: bool) -> None:
        super().__init__()
        self._pool = pool
        self._kept: AbstractConnection | None = None
        self.mixes_keys = mixes_keys

    async def run(self, commands: dict[str, Command], deadline: float) -> dict[str, Any]:
        return await self._run_on("", self._send, commands, deadline)

    async def aclose(self) -> None:
        await self._pool.aclose()

    async def _send(self, commands: list[Command]) -> list[Any]:
        replies = await self._exchange(commands)
        for reply in replies:
            # A script's reply has an item for each key, and any of them may be an error.
            for item in reply if isinstance(reply, list) else [reply]:
                if isinstance(item, _WRONG_SERVER):
                    self.is_outdated = True
        return replies

    async def _exchange(self, commands: list[Command]) -> list[Any]:
        """One connection stays out of the pool, whose bookkeeping would slow a lone request."""
        kept, self._kept = self._kept, None
        connection = kept or await self._pool.get_connection()  # type: ignore[no-untyped-call]
        try:
            if kept:
                await self._pool.ensure_connection(kept)
            return await exchange(connection, commands)
        finally:
            if self._kept:
                await self._pool.release(connection)
            else:
                self._kept = connection
