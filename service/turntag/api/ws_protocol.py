"""Uvicorn's WebSocket protocol, with the bounds and the orderly end that it lacks."""

from typing import Any

from starlette import status
from uvicorn.protocols.utils import ClientDisconnected
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

BACKLOG = "turntag.backlog"
"""The scope extension that tells how many events can be received without waiting."""

_MAX_UNSENT_BYTES = 1024 * 1024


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
