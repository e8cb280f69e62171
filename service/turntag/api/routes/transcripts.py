"""`POST /transcripts`: labels a file, such as one dropped on the playground."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from typing import IO, Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from turntag.api import openapi
from turntag.api.context import service_of
from turntag.api.query import ModelQuery
from turntag.api.uploads import spooled_body
from turntag.api.wire import MEGABYTE, NDJSON
from turntag.errors import InvalidInputError, TooLargeError
from turntag.serving import metrics
from turntag.serving.messages import MAX_NAME
from turntag.tagger import Tagger
from turntag.transcripts import Columns, Source, Transcripts, write_csv, write_json_lines
from turntag.transcripts.formats import format_of, read_source
from turntag.transcripts.writers import json_lines

MAX_FILE_BYTES = 4 * MEGABYTE
MAX_CELLS = 500_000
MAX_RESULT_BYTES = 32 * MEGABYTE

_OWN_COLUMNS = 6
_REMEDY = "Use `turntag label`."
_OUTPUTS = {"jsonl": (write_json_lines, NDJSON), "csv": (write_csv, "text/csv")}

_FILE = {"schema": {"type": "string"}, "example": "Ann: Shall I book it?\nBob: ok\n"}
_ROWS = {
    NDJSON: {
        "example": '{"conversation_id":"talk.txt","index":0,"speaker":"Ann",'
        '"text":"Shall I book it?","act":"offer","confidence":0.97}\n'
    },
    "text/csv": {
        "example": "conversation_id,index,speaker,text,act,confidence\r\n"
        "talk.txt,0,Ann,Shall I book it?,offer,0.97\r\n"
    },
}

# One file at a time, so that live requests share the GIL with one thread at most.
_reader = ThreadPoolExecutor(1)

router = APIRouter(tags=["playground"])


class _Options(ModelQuery):
    name: str = Field(
        "transcript",
        max_length=MAX_NAME,
        description="The file's name. Its extension tells the format, or else its first lines do.",
    )
    output: Literal["jsonl", "csv"] = "jsonl"
    encoding: Literal["utf-8", "utf-16", "cp1252"] = "utf-8"
    text_column: str | None = None
    speaker_column: str | None = None
    conversation_column: str | None = None


@router.post(
    "/transcripts",
    response_class=Response,
    responses={200: {"content": _ROWS}} | openapi.errors(404, 408, 413, 422, 503),
    openapi_extra={"requestBody": {"required": True, "content": {"text/plain": _FILE}}},
)
async def label_transcript(request: Request, options: Annotated[_Options, Query()]) -> Response:
    """Label a file of up to 4 MB as `turntag label` does, and store nothing.

    The body is the file itself: CSV, TSV, JSON, JSON Lines, WebVTT, SRT or `Speaker: text`.
    """
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise InvalidInputError("Send the file itself as the body, as curl's --data-binary does.")
    tagger = service_of(request).model(options.model).tagger
    async with spooled_body(request, MAX_FILE_BYTES) as file:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(_reader, _label, file, tagger, options)


def _label(file: IO[bytes], tagger: Tagger, options: _Options) -> Response:
    source = Source(
        options.name, file.read(), options.encoding, flags=False, max_unpacked=MAX_RESULT_BYTES
    )
    columns = Columns(options.text_column, options.speaker_column, options.conversation_column)
    _check_growth(source, columns)
    transcripts = Transcripts([source], columns)
    (write, media_type), output = _OUTPUTS[options.output], BytesIO()
    write(transcripts.label(tagger), transcripts.shape, output)
    metrics.UTTERANCES.labels(tagger.model.name, "batch").inc(transcripts.shape.rows)
    return Response(output.getvalue(), media_type=media_type)


def _check_growth(source: Source, columns: Columns) -> None:
    """A small file can make a huge table: a conversation's fields stand on each of its rows."""
    if format_of(source, columns) == "parquet":
        raise InvalidInputError(
            f"Parquet can unpack to any size, so it is not read here. {_REMEDY}"
        )
    others, size = set[str](), 0
    for rows, row in enumerate(read_source(source, columns), 1):
        others.update(row.others)
        size += len(json_lines([{"own": [row.conversation_id, row.speaker, row.text]}, row.others]))
        if rows * (_OWN_COLUMNS + len(others)) > MAX_CELLS or size > MAX_RESULT_BYTES:
            raise TooLargeError(
                f"The rows would have more than {MAX_CELLS:,} cells or {MAX_RESULT_BYTES:,} "
                f"bytes. {_REMEDY}"
            )
