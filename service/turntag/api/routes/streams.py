"""The WebSocket routes: a JSON frame in, a label frame out, in order.

A socket has one group of frames under way at a time. Once a frame could not be stored, no later
frame of its conversation is, since that would leave a hole in the history.
"""

import asyncio
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status
from msgspec import Struct
from msgspec.json import Decoder

from turntag.api.access import SUBPROTOCOL
from turntag.api.context import conversation_of, model_of, service_of, tenant_of
from turntag.api.inbox import MAX_FRAMES, Inbox
from turntag.api.wire import Frame, decode, encode
from turntag.engine.runtime import as_name
from turntag.errors import InvalidInputError, TurntagError, UnavailableError
from turntag.serving import metrics
from turntag.serving.live import Result
from turntag.serving.messages import Message, Utterance

# After an outage: how many more groups get their errors, and how long to look for each.
_LAST_GROUPS = 32
_READ_S = 0.01
_MAX_REFUSED_CONVERSATIONS = 10_000
_FRAMES_WHILE_CROWDING = 20  # A larger group would keep another tenant waiting.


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


class _RefusedConversations:
    """Each of them stays refused on its socket, until the frame that failed is sent again."""

    def __init__(self) -> None:
        self._refused: dict[str, tuple[int, type[UnavailableError]]] = {}

    def __len__(self) -> int:
        return len(self._refused)

    def add(self, message: Message, error: UnavailableError) -> None:
        self._refused[message.key] = self._identity(message), type(error)

    def forget_if_resent(self, message: Message) -> None:
        if message.key in self._refused and self._refused[message.key][0] == self._identity(
            message
        ):
            del self._refused[message.key]

    def error_for(self, message: Message) -> UnavailableError | None:
        if message.key not in self._refused:
            return None
        _, kind = self._refused[message.key]
        return kind(
            "An earlier frame of this conversation was refused. Send that one again first.",
            one_conversation=True,
        )

    @staticmethod
    def _identity(message: Message) -> int:
        return hash((message.utterance.utterance_id, message.utterance.text))


class _Stream:
    def __init__(self, socket: WebSocket, conversation_id: str | None) -> None:
        self._socket = socket
        self._conversation_id = conversation_id
        self._tenant = tenant_of(socket)
        self._served = model_of(socket)
        self._inbox = Inbox(socket)
        self._refused = _RefusedConversations()
        self._outage: TurntagError | None = None

    async def serve(self) -> None:
        offered = SUBPROTOCOL in self._socket.scope.get("subprotocols", ())
        await self._socket.accept(SUBPROTOCOL if offered else None)
        metrics.SOCKETS.labels("opened").inc()
        reader = asyncio.create_task(self._inbox.fill())
        try:
            with suppress(WebSocketDisconnect):
                await self._socket.close(await self._answer_all())
        finally:
            reader.cancel()
            metrics.SOCKETS.labels("closed").inc()

    async def _answer_all(self) -> int:
        """Return the code to close the socket with."""
        while frames := await self._inbox.take(self._group_size()):
            await self._answer(frames)
            if self._outage:
                await self._refuse_the_rest(self._outage)
                return status.WS_1013_TRY_AGAIN_LATER
        return self._inbox.close_code or status.WS_1000_NORMAL_CLOSURE

    def _group_size(self) -> int:
        is_crowding = service_of(self._socket).demand.crowds_others(self._tenant)
        return _FRAMES_WHILE_CROWDING if is_crowding else MAX_FRAMES

    async def _answer(self, frames: list[str | bytes]) -> None:
        parsed = list(map(self._parse, frames))
        messages = [message for message in parsed if isinstance(message, Message)]
        labelled = await self._served.queue.label(self._tenant, messages) if messages else []
        results = map(self._note_failure, messages, labelled)
        for frame, message in zip(frames, parsed, strict=True):
            result = next(results) if isinstance(message, Message) else message
            if isinstance(result, TurntagError):
                await self._send(self._report(result, frame))
            else:
                await self._send(result)

    def _parse(self, frame: str | bytes) -> Message | TurntagError:
        try:
            if self._conversation_id:
                conversation_id, utterance = self._conversation_id, decode(_UTTERANCE, frame)
            else:
                utterance = addressed = decode(_FRAME, frame)
                conversation_id = as_name(addressed.conversation_id)
            message = self._served.live.message(self._tenant, conversation_id, utterance)
        except InvalidInputError as error:
            return error
        self._refused.forget_if_resent(message)
        return self._refused.error_for(message) or message

    def _note_failure(self, message: Message, result: Result) -> Result:
        """Decide what a failure means for the socket, and return what the frame is told."""
        if follows_a_refusal := self._refused.error_for(message):
            return follows_a_refusal
        if isinstance(result, TurntagError) and result.status >= 500:
            others_can_go_on = (
                not self._conversation_id and len(self._refused) < _MAX_REFUSED_CONVERSATIONS
            )
            if (
                isinstance(result, UnavailableError)
                and result.one_conversation
                and others_can_go_on
            ):
                self._refused.add(message, result)
            else:
                self._outage = result
        return result

    async def _refuse_the_rest(self, outage: TurntagError) -> None:
        for _ in range(_LAST_GROUPS):
            if not self._inbox:
                await asyncio.sleep(_READ_S)
            if not self._inbox:
                break
            for frame in await self._inbox.take():
                await self._send(self._report(outage, frame))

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
