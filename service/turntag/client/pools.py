"""Keeps a client's connections between requests.

A kept one may have been closed without notice, as some proxies do after each answer. The request
then goes out again at once on a new one, since every call is safe to repeat.
"""

from collections import deque
from contextlib import suppress
from time import monotonic
from typing import Generic, TypeVar

from turntag.client.connections import CLOSED, AsyncConnection, Connection
from turntag.client.response import Response
from turntag.client.route import Route

# Servers commonly close a connection after 5 idle seconds, and a firewall may drop one silently.
_LONGEST_IDLE_S = 4

_Kind = TypeVar("_Kind", Connection, AsyncConnection)


class _BasePool(Generic[_Kind]):
    def __init__(self, route: Route, timeout_s: float) -> None:
        self._route = route
        self._timeout_s = timeout_s
        self._idle: deque[tuple[_Kind, float]] = deque()

    def close(self) -> None:
        while connection := self._take():
            connection.close()

    def _take(self) -> _Kind | None:
        while True:
            try:
                connection, since = self._idle.popleft()
            except IndexError:
                return None
            if monotonic() - since < _LONGEST_IDLE_S:
                return connection
            connection.close()

    def _release(self, connection: _Kind, response: Response) -> None:
        """It is kept only after a whole answer, so that no caller gets another's."""
        if response.keeps_connection:
            self._idle.append((connection, monotonic()))
        else:
            connection.close()


class Pool(_BasePool[Connection]):
    """Threads may share it."""

    def send(self, request: bytes) -> Response:
        if kept := self._take():
            with suppress(*CLOSED):
                return self._send_on(kept, request)
        return self._send_on(Connection(self._route, self._timeout_s), request)

    def _send_on(self, connection: Connection, request: bytes) -> Response:
        response = Response()
        try:
            return connection.send(request, response)
        finally:
            self._release(connection, response)


class AsyncPool(_BasePool[AsyncConnection]):
    """`Pool` for asyncio."""

    async def send(self, request: bytes) -> Response:
        if kept := self._take():
            with suppress(*CLOSED):
                return await self._send_on(kept, request)
        return await self._send_on(
            await AsyncConnection.open(self._route, self._timeout_s), request
        )

    async def _send_on(self, connection: AsyncConnection, request: bytes) -> Response:
        response = Response()
        try:
            return await connection.send(request, response)
        finally:
            self._release(connection, response)
