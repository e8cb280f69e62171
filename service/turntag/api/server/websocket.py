"""Uvicorn's WebSocket protocol, with the bounds and the orderly end that it lacks."""

from asyncio import BaseTransport
from typing import Any

from starlette import status
from uvicorn.protocols.utils import ClientDisconnected
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import Frame

from turntag.api.uploads import PATIENCE_S
from turntag.api.wire import MAX_MESSAGE_BYTES

_MAX_UNSENT_BYTES = 1024 * 1024
_MAX_FRAGMENTS = MAX_MESSAGE_BYTES
_PIECE_BYTES = 4096
_PATIENCE_AT_SHUTDOWN_S = 5.0


class WebSocketProtocol(WebSocketsSansIOProtocol):
    """Parses frames as the route takes them, and at shutdown lets it answer those that it has."""

    __slots__ = ("_is_stopping", "_unparsed")

    def connection_made(self, transport: BaseTransport) -> None:
        super().connection_made(transport)
        self._unparsed = bytearray()
        self._is_stopping = False

    def data_received(self, data: bytes) -> None:
        self._unparsed += data
        self._parse()

    async def receive(self) -> Any:
        event = await super().receive()
        self._parse()
        return event

    def _parse(self) -> None:
        """One read can hold thousands of frames, and to parse all at once would stall others."""
        while self._unparsed and not self.transport.is_closing():
            if self.read_paused:  # Uvicorn pauses while a frame waits for the route.
                return
            piece = bytes(self._unparsed[:_PIECE_BYTES])
            del self._unparsed[:_PIECE_BYTES]
            super().data_received(piece)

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
        self._parse()

    def keepalive_timeout(self) -> None:
        super().keepalive_timeout()
        self._abort_unless_read(PATIENCE_S)

    def handle_cont(self, event: Frame) -> None:
        if len(self.frames) > _MAX_FRAGMENTS:
            self.transport.abort()  # Empty fragments never reach the limit on a message's size.
        else:
            super().handle_cont(event)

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
