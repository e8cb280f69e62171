"""The routes behind the playground's transcripts: one labels a file, and one writes a workbook."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from io import BytesIO
from itertools import chain
from typing import IO, Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from msgspec import Meta, Raw
from msgspec.json import Decoder
from pydantic import Field

from turntag.api import openapi
from turntag.api.context import service_of
from turntag.api.query import ModelQuery
from turntag.api.uploads import spooled_body
from turntag.api.wire import JSON, MEGABYTE, decode, encode
from turntag.errors import InvalidInputError, TooLargeError
from turntag.serving import metrics
from turntag.serving.messages import MAX_NAME
from turntag.tagger import Tagger
from turntag.transcripts import WRITERS, Columns, Row, Source, Transcripts
from turntag.transcripts.formats import format_of
from turntag.transcripts.shape import OWN_COLUMNS, Labelled, Shape
from turntag.transcripts.writers import json_lines

MAX_FILE_BYTES = 4 * MEGABYTE
MAX_CELLS = 500_000
MAX_RESULT_BYTES = 32 * MEGABYTE
# Room for the largest result, with its labels and its column of reasons.
MAX_WORKBOOK_CELLS = 600_000
MAX_WORKBOOK_BYTES = 40 * MEGABYTE

_REMEDY = "Use `turntag label`."
_NAMES, _CELLS = Decoder(Annotated[list[str], Meta(min_length=1)]), Decoder(list[Any])

# One file at a time, so that live requests share the GIL with one thread at most.
_worker = ThreadPoolExecutor(1)

router = APIRouter(tags=["playground"])


class _Options(ModelQuery):
    name: str = Field(
        "transcript",
        max_length=MAX_NAME,
        description="The file's name. Its extension tells the format, or else its first lines do.",
    )
    output: Literal["jsonl", "json", "csv", "xlsx"] = Field(
        "jsonl", description="`json` also says what was read."
    )
    encoding: Literal["utf-8", "utf-16", "cp1252", "cp1251", "cp1256", "cp932", "gb18030"] = "utf-8"
    text_column: str | None = None
    speaker_column: str | None = None
    conversation_column: str | None = None


@router.post(
    "/transcripts",
    response_class=Response,
    responses=openapi.errors(404, 408, 413, 422, 503),
    openapi_extra=openapi.LABEL_TRANSCRIPT,
)
async def label_transcript(request: Request, options: Annotated[_Options, Query()]) -> Response:
    """Label a file of up to 4 MB as `turntag label` does, and store nothing.

    The body is the file itself: a table, JSON, subtitles, a chat export or `Speaker: text`.
    """
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise InvalidInputError("Send the file itself as the body, as curl's --data-binary does.")
    tagger = service_of(request).model(options.model).tagger
    return await _answer(request, MAX_FILE_BYTES, partial(_label, tagger, options))


@router.post(
    "/transcripts/workbook",
    response_class=Response,
    responses=openapi.errors(408, 413, 422, 503),
    openapi_extra=openapi.WRITE_WORKBOOK,
)
async def write_workbook(request: Request) -> Response:
    """Write a table as an Excel workbook, and store nothing.

    Each line of the body is a JSON array: first the columns' names, and then a row.
    """
    return await _answer(request, MAX_WORKBOOK_BYTES, _workbook)


async def _answer(request: Request, limit: int, work: Callable[[IO[bytes]], Response]) -> Response:
    async with spooled_body(request, limit) as body:
        return await asyncio.get_running_loop().run_in_executor(_worker, work, body)


def _label(tagger: Tagger, options: _Options, body: IO[bytes]) -> Response:
    source = Source(
        options.name, body.read(), options.encoding, flags=False, max_unpacked=MAX_RESULT_BYTES
    )
    columns = Columns(options.text_column, options.speaker_column, options.conversation_column)
    if format_of(source, columns) == "parquet":
        raise InvalidInputError(
            f"Parquet can unpack to any size, so it is not read here. {_REMEDY}"
        )
    transcripts = Transcripts([source], columns, checked=_within_limits)
    batches = transcripts.label(tagger)
    if options.output == "json":
        response = _described(transcripts, chain.from_iterable(batches))
    else:
        response = _written(options.output, batches, transcripts.shape)
    metrics.UTTERANCES.labels(tagger.model.name, "batch").inc(transcripts.shape.rows)
    return response


def _within_limits(rows: Iterable[Row]) -> Iterator[Row]:
    """A small file can make a huge table: a conversation's fields stand on each of its rows."""
    others, size = set[str](), 0
    for count, row in enumerate(rows, 1):
        others.update(row.others)
        size += len(json_lines([{"own": [row.conversation_id, row.speaker, row.text]}, row.others]))
        if count * (len(OWN_COLUMNS) + len(others)) > MAX_CELLS or size > MAX_RESULT_BYTES:
            raise TooLargeError(
                f"The rows would have more than {MAX_CELLS:,} cells or {MAX_RESULT_BYTES:,} "
                f"bytes. {_REMEDY}"
            )
        yield row


def _described(transcripts: Transcripts, rows: Iterable[Labelled]) -> Response:
    reply = {
        "summary": " ".join(transcripts.reading.lines()),
        "reading": transcripts.reading.to_json(),
        "columns": list(transcripts.shape.columns()),
        "rows": [Raw(json_lines([row]).rstrip()) for row in rows],
    }
    return Response(encode(reply), media_type=JSON)


def _written(extension: str, batches: Iterable[list[Labelled]], shape: Shape) -> Response:
    write, output = WRITERS[f".{extension}"], BytesIO()
    write(batches, shape, output)
    headers = (
        {"Content-Disposition": "attachment; filename=acts.xlsx"} if extension == "xlsx" else {}
    )
    return Response(output.getvalue(), headers=headers, media_type=write.media_type)


def _workbook(body: IO[bytes]) -> Response:
    lines = iter(partial(_next_line, body), b"")
    names = decode(_NAMES, next(lines, b""))
    if len(set(names)) < len(names):
        raise InvalidInputError("Two columns have the same name.")

    def rows() -> Iterator[list[Labelled]]:
        for count, line in enumerate(lines, 1):
            if count * len(names) > MAX_WORKBOOK_CELLS:
                raise TooLargeError(f"The table has more than {MAX_WORKBOOK_CELLS:,} cells.")
            if len(cells := decode(_CELLS, line)) != len(names):
                raise InvalidInputError(f"Row {count} does not have one cell for each column.")
            yield [dict(zip(names, cells, strict=True))]

    return _written("xlsx", rows(), Shape(own=dict.fromkeys(names, str), last={}))


def _next_line(body: IO[bytes]) -> bytes:
    if len(line := body.readline(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
        raise TooLargeError(f"A row is longer than the limit of {MAX_FILE_BYTES:,} bytes.")
    return line
