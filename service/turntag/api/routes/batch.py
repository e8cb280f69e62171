"""`POST /batch`: labels whole conversations, and stores nothing."""

import asyncio
from codecs import BOM_UTF8
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import compress, count, islice
from typing import IO, Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import StreamingResponse
from msgspec import to_builtins
from msgspec.json import Decoder
from pydantic import Field
from starlette.types import Message, Send

from turntag.api import openapi
from turntag.api.context import service_of, tenant_of
from turntag.api.query import ModelQuery
from turntag.api.uploads import PATIENCE_S, spooled_body
from turntag.api.wire import (
    JSON,
    MAX_BATCH_BYTES,
    MEGABYTE,
    NDJSON,
    Batch,
    ChatMessage,
    Row,
    WholeConversation,
    decode,
    encode,
)
from turntag.engine.pipeline import Labels, Steps
from turntag.errors import InvalidInputError, TooLargeError
from turntag.serving import metrics
from turntag.serving.messages import MAX_TOP_K, Id
from turntag.serving.pacing import Pacer
from turntag.tagger import Conversation, Tagger
from turntag.utterances import Said, read_conversation

_ROWS_PER_PIECE = 16
_MAX_PIECE_WEIGHT = 8000  # A piece's labels are written without a pause.
_ROW_WEIGHT = 50  # The work that any row takes, as a number of characters.

Piece = bytes | tuple[Conversation, Said]
"""A part of the reply: JSON as it stands, or utterances whose labels go there."""
Pieces = Iterator[tuple[int, Piece]]
"""The reply's pieces in order, each after its weight."""


class _Options(ModelQuery):
    split: bool = Field(default=False, description="Label each sentence as an utterance.")
    top_k: int = Field(1, ge=1, le=MAX_TOP_K, description="How many acts to give.")


_BATCH, _LINE = Decoder(Batch), Decoder(WholeConversation)

router = APIRouter(tags=["batch"])


def _is_ndjson(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith(NDJSON)


async def _checked_options(request: Request, query: Annotated[_Options, Query()]) -> _Options:
    service_of(request).model(query.model)
    return query


_CheckedOptions = Annotated[_Options, Depends(_checked_options)]


async def _body(request: Request, _: _CheckedOptions) -> AsyncIterator[IO[bytes]]:
    """It waits for the options, so that a bad one is refused before the upload."""
    ndjson_limit = service_of(request).settings.max_ndjson_mb * MEGABYTE
    limit = ndjson_limit if _is_ndjson(request) else MAX_BATCH_BYTES
    async with spooled_body(request, limit) as file:
        if file.read(len(BOM_UTF8)) != BOM_UTF8:
            file.seek(0)
        yield file


@router.post(
    "/batch", openapi_extra=openapi.BATCH, responses=openapi.errors(404, 408, 413, 422, 503)
)
async def label_batch(
    request: Request,
    query: _CheckedOptions,
    body: Annotated[IO[bytes], Depends(_body)],
) -> StreamingResponse:
    """Label whole conversations, and store nothing.

    As `application/x-ndjson`, there is one conversation on each line, both ways, and a bad line
    gets `{"error", "line"}` in its place.
    """
    service = service_of(request)
    tagger, pacer, tenant = service.model(query.model).tagger, service.pacer, tenant_of(request)
    if _is_ndjson(request):
        media_type, pieces = NDJSON, _ndjson_pieces(tagger, body)
    else:
        media_type, pieces = JSON, _json_pieces(tagger, await _validate(body, pacer, tenant))
    render = partial(_render, tagger, split=query.split, top_k=query.top_k)
    return _ImpatientResponse(pacer.map(tenant, render, pieces), media_type=media_type)


async def _validate(body: IO[bytes], pacer: Pacer, tenant: str) -> list[WholeConversation]:
    """Check every row before the reply starts, while its status can still be 422."""
    content = await asyncio.to_thread(body.read)
    conversations = decode(_BATCH, content).conversations

    def check(positions: list[int]) -> Steps[None]:
        yield 0
        for at in positions:
            conversations[at].rows(f"$.conversations[{at}]")

    sizes = (_ROW_WEIGHT + len(conversation.unread) for conversation in conversations)
    async for _ in pacer.map(tenant, check, zip(sizes, count())):
        pass
    return conversations


def _json_pieces(tagger: Tagger, conversations: list[WholeConversation]) -> Pieces:
    yield 1, b'{"model":%b,"conversations":[' % encode(tagger.model.name)
    for at, conversation in enumerate(conversations):
        if at:
            yield 1, b","
        yield from _pieces(tagger, conversation.id, conversation.rows())
    yield 1, b"]}"


def _ndjson_pieces(tagger: Tagger, body: IO[bytes]) -> Pieces:
    for number, line in enumerate(iter(partial(body.readline, MAX_BATCH_BYTES + 1), b""), 1):
        if line.isspace() and len(line) <= MAX_BATCH_BYTES:
            yield _ROW_WEIGHT, b""
            continue
        try:
            conversation = _read_line(line, body)
            rows = conversation.rows()
        except InvalidInputError as error:
            metrics.ERRORS.labels(error.code).inc()
            yield _ROW_WEIGHT, encode({"error": error.to_json(), "line": number})
        else:
            yield from _pieces(tagger, conversation.id, rows)
        yield 1, b"\n"


def _read_line(line: bytes, body: IO[bytes]) -> WholeConversation:
    if len(line.removesuffix(b"\n")) <= MAX_BATCH_BYTES:
        return decode(_LINE, line)
    while line and not line.endswith(b"\n"):
        line = body.readline(MEGABYTE)
    raise TooLargeError(f"The line is longer than the limit of {MAX_BATCH_BYTES:,} bytes.")


def _pieces(tagger: Tagger, name: Id | None, rows: list[Row] | list[ChatMessage]) -> Pieces:
    yield _ROW_WEIGHT, b'{"id":%b,"labels":[' % encode(name)
    yield from _pieces_of_rows(tagger.conversation(), rows, _ROWS_PER_PIECE)
    yield 1, b"]}"


def _pieces_of_rows(history: Conversation, rows: Sequence[Row | ChatMessage], size: int) -> Pieces:
    for start in range(0, len(rows), size):
        if start:
            yield 1, b","
        part = rows[start : start + size]
        said = _as_said(part)
        weight = sum([_ROW_WEIGHT + len(text) for text in said.texts])
        if weight > _MAX_PIECE_WEIGHT and len(part) > 1:
            yield from _pieces_of_rows(history, part, 1)
        else:
            yield weight, (history, said)


def _as_said(rows: Sequence[Any]) -> Said:
    if isinstance(rows[0], Row):  # These need no more checks.
        return Said([row.text for row in rows], [row.speaker for row in rows], {})
    return read_conversation(to_builtins(rows))


def _render(tagger: Tagger, pieces: list[Piece], *, split: bool, top_k: int) -> Steps[bytes]:
    histories: list[Conversation] = []
    said = Said()
    for piece in pieces:
        if not isinstance(piece, bytes):
            histories += [piece[0]] * len(piece[1].texts)
            said.extend(piece[1])
    labels = yield from tagger.advance_in_steps(
        histories, said.texts, said.speakers, split=split, top_k=top_k
    )
    for at, reason in said.reasons.items():
        labels.reason[at] = reason
    records = iter(_as_records(labels))
    metrics.UTTERANCES.labels(tagger.model.name, "batch").inc(len(histories))

    def rendered(piece: Piece) -> bytes:
        if isinstance(piece, bytes):
            return piece
        return encode(list(islice(records, len(piece[1].texts))))[1:-1]

    return b"".join(map(rendered, pieces))


def _as_records(labels: Labels) -> list[dict[str, Any]]:
    """Each label's fields, without those that are empty."""
    records = [
        {"index": index, "act": act, "confidence": confidence, "context": context}
        for index, act, confidence, context in zip(
            labels.index, labels.act, labels.confidence, labels.context, strict=True
        )
    ]
    for name in ("alternatives", "segments", "reason"):
        column = getattr(labels, name)
        for record, value in compress(zip(records, column, strict=True), column):
            record[name] = value
    return records


class _ImpatientResponse(StreamingResponse):
    """Gives up on a client that has stopped reading, to free its upload's place."""

    async def stream_response(self, send: Send) -> None:
        async def send_in_time(message: Message) -> None:
            async with asyncio.timeout(PATIENCE_S):
                await send(message)

        with suppress(TimeoutError):
            await super().stream_response(send_in_time)
