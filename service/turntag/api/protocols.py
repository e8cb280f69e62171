"""Uvicorn's protocols, with the bounds and the orderly end that they lack."""

from asyncio import Transport
from typing import Any, cast

from starlette import status
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle
from uvicorn.protocols.utils import ClientDisconnected
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

MAX_HEAD_BYTES = 64 * 1024
BACKLOG = "turntag.backlog"
"""The scope extension that tells how many events can be received without waiting."""

_MAX_UNSENT_BYTES = 1024 * 1024


class _OneWrite:
    """Stands in for a transport, to send a reply's head in one system call with its body."""

    def __init__(self, transport: Transport) -> None:
        self._write = transport.write
        self._head: bytes | None = None
        self.close = transport.close
        self.is_closing = transport.is_closing

    def write(self, data: bytes) -> None:
        if self._head is None and data.startswith(b"HTTP/1.1 200 "):
            self._head = data
        else:
            self._write(self._head + data if self._head else data)
            self._head = b""


class HttpProtocol(HttpToolsProtocol):
    """Refuses a request line and headers that never end, and saves a system call on each reply."""

    _head_bytes = 0
    _in_head = False

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        if cycle.scope["method"] == "POST":  # A 200 to it always has a body.
            cycle.transport = cast(Transport, _OneWrite(cycle.transport))
        super()._start_asgi_task(cycle, app)

    def data_received(self, data: bytes) -> None:
        continues_head = self._in_head
        super().data_received(data)
        self._in_head = self.cycle is None or self.cycle.scope is not self.scope
        self._head_bytes = self._head_bytes + len(data) if continues_head and self._in_head else 0
        if self._head_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response("The request's headers are too large.")


class WebSocketProtocol(WebSocketsSansIOProtocol):
    """Lets a route see its waiting frames, and answer them when the server shuts down."""

    async def run_asgi(self) -> None:
        extensions: dict[str, Any] = self.scope["extensions"]
        extensions[BACKLOG] = self.queue.qsize
        await super().run_asgi()

    async def send(self, message: Any) -> None:
        if self.close_sent:  # After a frame past the limit, or a ping that got no answer.
            raise ClientDisconnected
        await super().send(message)

    def shutdown(self) -> None:
        if not self.writable.is_set():
            self.transport.abort()  # The client does not read, so it cannot be answered.
        elif self.handshake_complete and not self.close_sent:
            code = status.WS_1012_SERVICE_RESTART
            self.queue.put_nowait({"type": "websocket.disconnect", "code": code, "reason": ""})
            self.close_timeout = 1.0
        else:
            super().shutdown()

    def handle_ping(self) -> None:
        if self.transport.get_write_buffer_size() > _MAX_UNSENT_BYTES:
            self.transport.abort()  # Pongs have no flow control, and would pile up.
        elif not self.transport.is_closing():
            super().handle_ping()
