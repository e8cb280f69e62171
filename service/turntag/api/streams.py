"""The WebSocket routes: a JSON frame in, a label frame out, in order.

A socket has one group of frames under way at a time. Meanwhile it is read no further, so a client
that sends too fast or never reads is held back by TCP, and not by this process's memory.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status
from msgspec import Struct
from msgspec.json import Decoder

from turntag.api import metrics
from turntag.api.access import SUBPROTOCOL
from turntag.api.live import Message
from turntag.api.protocols import BACKLOG
from turntag.api.service import conversation_of, model_of, tenant_of
from turntag.api.wire import Frame, Utterance, decode, encode
from turntag.errors import InvalidInputError, TurntagError, UnavailableError
from turntag.runtime import as_name

_FRAMES_PER_GROUP = 128


class _Ids(Struct):
    conversation_id: str | int | float | None = None
    utterance_id: str | int | float | None = None


_UTTERANCE, _FRAME, _IDS = Decoder(Utterance), Decoder(Frame), Decoder(_Ids)

router = APIRouter()


@router.websocket("/conversations/{id}/stream")
async def stream_conversation(socket: WebSocket) -> None:
    await _Stream(socket, conversation_of(socket)).serve()


@router.websocket("/stream")
async def stream_many(socket: WebSocket) -> None:
    await _Stream(socket, None).serve()


class _Stream:
    def __init__(self, socket: WebSocket, conversation_id: str | None) -> None:
        self._socket = socket
        self._conversation_id = conversation_id
        self._tenant = tenant_of(socket)
        self._live = model_of(socket).live
        self._backlog: Callable[[], int] = socket.scope["extensions"][BACKLOG]
        self._close_code: int | None = None

    async def serve(self) -> None:
        offered = SUBPROTOCOL in self._socket.scope["subprotocols"]
        await self._socket.accept(SUBPROTOCOL if offered else None)
        metrics.SOCKETS.labels("opened").inc()
        try:
            with suppress(WebSocketDisconnect):
                while self._close_code is None:
                    await self._answer(await self._receive(_FRAMES_PER_GROUP))
                await self._socket.close(self._close_code)
        finally:
            metrics.SOCKETS.labels("closed").inc()

    async def _receive(self, limit: int) -> list[str | bytes]:
        """Wait for a frame, and take those that came with it."""
        frames: list[str | bytes] = []
        while True:
            event = await self._socket.receive()
            if event["type"] == "websocket.disconnect":
                self._close_code = status.WS_1012_SERVICE_RESTART  # If the client is still there.
                return frames
            frames.append(event.get("text") or event.get("bytes") or "")
            if len(frames) == limit or not self._backlog():
                return frames

    async def _answer(self, frames: list[str | bytes]) -> None:
        parsed = list(map(self._parse, frames))
        messages = [message for message in parsed if isinstance(message, Message)]
        answers = iter(await self._live.label(messages) if messages else [])
        outage = None
        for frame, message in zip(frames, parsed, strict=True):
            result = next(answers) if isinstance(message, Message) else message
            if isinstance(result, UnavailableError):
                outage = result
            await self._send(
                self._report(result, frame) if isinstance(result, TurntagError) else result
            )
        if outage:
            # To store a later frame would leave a hole in its conversation's history.
            waiting = self._backlog()
            for frame in await self._receive(waiting) if waiting else []:
                await self._send(self._report(outage, frame))
            self._close_code = status.WS_1013_TRY_AGAIN_LATER

    def _parse(self, frame: str | bytes) -> Message | TurntagError:
        try:
            if self._conversation_id is None:
                utterance = decode(_FRAME, frame)
                return self._live.message(
                    self._tenant, as_name(utterance.conversation_id), utterance
                )
            return self._live.message(
                self._tenant, self._conversation_id, decode(_UTTERANCE, frame)
            )
        except InvalidInputError as error:
            return error

    def _report(self, error: TurntagError, frame: str | bytes) -> dict[str, Any]:
        metrics.ERRORS.labels(error.code).inc()
        try:
            ids = decode(_IDS, frame)
        except InvalidInputError:
            ids = _Ids()
        return {
            "error": error.to_json(),
            "conversation_id": self._conversation_id or ids.conversation_id,
            "utterance_id": ids.utterance_id,
        }

    async def _send(self, reply: object) -> None:
        await self._socket.send({"type": "websocket.send", "text": encode(reply).decode()})
