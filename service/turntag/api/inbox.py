"""Reads a WebSocket a little ahead, so that frames that arrive together are labelled together."""

import asyncio

from starlette import status
from starlette.websockets import WebSocket

from turntag.api.wire import MAX_MESSAGE_BYTES

MAX_FRAMES = 128
_MAX_BYTES = 32 * 1024


class Inbox:
    """Once it is full, the socket is not read, and TCP holds back a client that is too fast."""

    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket
        self._frames: list[str | bytes] = []
        self._bytes = 0
        self._has_news = asyncio.Event()
        self._has_room = asyncio.Event()
        self.close_code: int | None = None
        """Set once no more frames will come: the code to close the socket with."""

    def __len__(self) -> int:
        return len(self._frames)

    async def fill(self) -> None:
        """Read until the socket ends. Run this as a task."""
        try:
            while (event := await self._socket.receive())["type"] == "websocket.receive":
                frame = event.get("text") or event.get("bytes") or ""
                if len(frame) > MAX_MESSAGE_BYTES:
                    self.close_code = status.WS_1009_MESSAGE_TOO_BIG
                    return
                self._frames.append(frame)
                self._bytes += len(frame)
                self._has_news.set()
                if len(self._frames) >= MAX_FRAMES or self._bytes >= _MAX_BYTES:
                    self._has_room.clear()
                    await self._has_room.wait()
        finally:
            # If the client is still there to be told, it was the server that ended the socket.
            self.close_code = self.close_code or status.WS_1012_SERVICE_RESTART
            self._has_news.set()

    async def take(self, limit: int = MAX_FRAMES) -> list[str | bytes]:
        """Wait for a frame, and take those that are here. At the socket's end there are none."""
        if not (self._frames or self.close_code):
            self._has_news.clear()
            await self._has_news.wait()
        frames, self._frames = self._frames[:limit], self._frames[limit:]
        self._bytes = sum(map(len, self._frames))
        if self._bytes < _MAX_BYTES:
            self._has_room.set()
        return frames
