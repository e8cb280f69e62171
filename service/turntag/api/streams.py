"""The WebSocket routes: a JSON frame in, a label frame out, in order.

A socket has one group of frames under way at a time. Meanwhile it is read no further, so a client
that sends too fast or never reads is held back by TCP, and not by this process's memory.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status
from msgspec import Struct
from msgspec.json import Decoder

from turntag.api import metrics
from turntag.api.access import SUBPROTOCOL
from turntag.api.live import Message
from turntag.api.service import conversation_of, model_of, tenant_of
from turntag.api.wire import Frame, Utterance, decode, encode
from turntag.api.ws_protocol import BACKLOG
from turntag.engine.runtime import as_name
from turntag.errors import InvalidInputError, TurntagError

_FRAMES_PER_GROUP = 128
# After an outage: how many more groups get their errors, and how long to look for each.
_LAST_GROUPS = 32
_READ_S = 0.01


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
                    await self._answer(await self._receive())
                await self._socket.close(self._close_code)
        finally:
            metrics.SOCKETS.labels("closed").inc()

    async def _receive(self) -> list[str | bytes]:
        """Wait for a frame, and take those that came with it."""
        frames: list[str | bytes] = []
        while True:
            event = await self._socket.receive()
            if event["type"] == "websocket.disconnect":
                self._close_code = status.WS_1012_SERVICE_RESTART  # If the client is still there.
                return frames
            frames.append(event.get("text") or event.get("bytes") or "")
            if len(frames) == _FRAMES_PER_GROUP or not self._backlog():
                return frames

    async def _answer(self, frames: list[str | bytes]) -> None:
        parsed = list(map(self._parse, frames))
        messages = [message for message in parsed if isinstance(message, Message)]
        if len(messages) < len(frames):
            await asyncio.sleep(0)  # A flood of bad frames must let others run too.
        answers = iter(await self._live.label(messages) if messages else [])
        outage: TurntagError | None = None
        for frame, message in zip(frames, parsed, strict=True):
            result = next(answers) if isinstance(message, Message) else message
            if isinstance(result, TurntagError):
                outage = result if result.status >= 500 else outage
                await self._send(self._report(result, frame))
            else:
                await self._send(result)
        if outage:
            await self._refuse_the_rest(outage)

    async def _refuse_the_rest(self, outage: TurntagError) -> None:
        """To store a later frame would leave a hole in its conversation's history."""
        for _ in range(_LAST_GROUPS):
            if not self._backlog():
                await asyncio.sleep(_READ_S)
            if self._close_code or not self._backlog():
                break
            for frame in await self._receive():
                await self._send(self._report(outage, frame))
        self._close_code = status.WS_1013_TRY_AGAIN_LATER

    def _parse(self, frame: str | bytes) -> Message | TurntagError:
        try:
            if self._conversation_id:
                conversation_id, utterance = self._conversation_id, decode(_UTTERANCE, frame)
            else:
                utterance = addressed = decode(_FRAME, frame)
                conversation_id = as_name(addressed.conversation_id)
            return self._live.message(self._tenant, conversation_id, utterance)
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
