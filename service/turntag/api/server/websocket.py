"""Uvicorn's WebSocket protocol, with the bounds and the orderly end that it lacks."""

from typing import Any

from starlette import status
from uvicorn.protocols.utils import ClientDisconnected
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from turntag.api.uploads import PATIENCE_S

_MAX_UNSENT_BYTES = 1024 * 1024
_PATIENCE_AT_SHUTDOWN_S = 5.0


class WebSocketProtocol(WebSocketsSansIOProtocol):
    """When the server shuts down, lets the route answer the frames that it has taken."""

    _is_stopping = False

    async def run_asgi(self) -> None:
        await super().run_asgi()
        if self.transport.get_write_buffer_size():  # A transport stays open until all is sent.
            self._abort_unless_read(PATIENCE_S)

    async def send(self, message: Any) -> None:
        if self.close_sent:  # After a frame past the limit, or a ping that got no answer.
            raise ClientDisconnected
        await super().send(message)

    def send_receive_event_to_app(self) -> None:
        if self._is_stopping:
            self.frames = []
        else:
            super().send_receive_event_to_app()

    def shutdown(self) -> None:
        self._abort_unless_read(_PATIENCE_AT_SHUTDOWN_S)
        if self.close_sent or not self.handshake_complete:
            super().shutdown()
            return
        code = status.WS_1012_SERVICE_RESTART
        self.queue.put_nowait({"type": "websocket.disconnect", "code": code, "reason": ""})
        self.close_timeout = _PATIENCE_AT_SHUTDOWN_S
        # Read on and discard. The client may read nothing until it has sent all, and to close with
        # bytes unread would discard the replies that are still on their way.
        self._is_stopping = True
        if self.read_paused:
            self.read_paused = False
            self.transport.resume_reading()

    def keepalive_timeout(self) -> None:
        super().keepalive_timeout()
        self._abort_unless_read(PATIENCE_S)

    def handle_ping(self) -> None:
        if self.transport.get_write_buffer_size() > _MAX_UNSENT_BYTES:
            self.transport.abort()  # Pongs have no flow control, and would pile up.
        elif not self.transport.is_closing():
            super().handle_ping()

    def _abort_unless_read(self, patience_s: float, unsent_before: int = 0) -> None:
        """From now on, drop the connection if the client reads nothing for this long."""
        if self.disconnected:
            return
        unsent = self.transport.get_write_buffer_size()
        if unsent and unsent == unsent_before:
            self.transport.abort()
        else:
            self.loop.call_later(patience_s, self._abort_unless_read, patience_s, unsent)
