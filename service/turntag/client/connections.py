"""Connections that carry one request at a time.

A general HTTP client takes longer to send an utterance than the server takes to label it, so
these write to their sockets directly. Every failure is an `OSError`.
"""

import asyncio
import socket
import ssl
from contextlib import suppress
from typing import Self, cast

from turntag.client.response import Response
from turntag.client.route import Route

_CHUNK_BYTES = 64 * 1024
CLOSED = (ConnectionError, ssl.SSLEOFError)
"""What is raised when the other end has closed."""


class Connection:
    """A blocking connection."""

    def __init__(self, route: Route, timeout_s: float) -> None:
        self._socket = socket.create_connection(route.address, timeout_s)
        try:
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            if route.tunnel:
                _check_tunnel(self.send(route.tunnel, Response(to_tunnel=True)))
            if route.tls:
                self._socket = route.tls.wrap_socket(self._socket, server_hostname=route.host)
        except BaseException:
            self.close()
            raise

    def send(self, request: bytes, response: Response) -> Response:
        with suppress(*CLOSED):  # A server that refuses early has said why.
            for start in range(0, len(request), _CHUNK_BYTES):  # The timeout holds for each chunk.
                self._socket.sendall(request[start : start + _CHUNK_BYTES])
        while not response.is_complete:
            response.feed(self._socket.recv(_CHUNK_BYTES))
        return response

    def close(self) -> None:
        self._socket.close()


class AsyncConnection(asyncio.Protocol):
    """`Connection` for asyncio."""

    _transport: asyncio.Transport

    def __init__(self, timeout_s: float) -> None:
        self._timeout_s = timeout_s
        self._loop = asyncio.get_running_loop()
        self._arrived = asyncio.Queue[bytes]()

    @classmethod
    async def open(cls, route: Route, timeout_s: float) -> Self:
        self, loop = cls(timeout_s), asyncio.get_running_loop()
        async with asyncio.timeout(timeout_s):
            plain, _ = await loop.create_connection(lambda: self, *route.address)
            self._transport = plain
            try:
                if route.tunnel:
                    _check_tunnel(await self.send(route.tunnel, Response(to_tunnel=True)))
                if route.tls:
                    tls = await loop.start_tls(plain, self, route.tls, server_hostname=route.host)
                    self._transport = cast(asyncio.Transport, tls)
            except BaseException:
                self.close()
                raise
        return self

    async def send(self, request: bytes, response: Response) -> Response:
        if self._transport.is_closing() or self._loop.is_closed():
            raise ConnectionError("The connection has closed")
        self._transport.write(request)
        while not response.is_complete:
            unsent = self._count_unsent()
            try:
                async with asyncio.timeout(self._timeout_s):
                    response.feed(await self._arrived.get())
            except TimeoutError:
                if self._count_unsent() == unsent:  # Otherwise it is only a slow upload.
                    raise
        return response

    def close(self) -> None:
        if not self._loop.is_closed():  # A client may outlive one `asyncio.run`.
            self._transport.abort()

    def data_received(self, data: bytes) -> None:
        self._arrived.put_nowait(data)

    def connection_lost(self, error: Exception | None) -> None:
        self._arrived.put_nowait(b"")

    def _count_unsent(self) -> int:
        return 0 if self._transport.is_closing() else self._transport.get_write_buffer_size()


def _check_tunnel(response: Response) -> None:
    if not response.is_success:
        raise ConnectionError(f"The proxy refused to connect (HTTP {response.status})")
