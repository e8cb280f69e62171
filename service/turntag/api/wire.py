"""What requests look like, and how JSON is read and written. `turntag.replies` has the replies."""

from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Scope

from turntag.api import metrics
from turntag.engine.text import MAX_CHARACTERS
from turntag.errors import InvalidInputError, TooLargeError, TurntagError, UnauthorizedError

MEGABYTE = 1024 * 1024
MAX_MESSAGE_BYTES = 256 * 1024  # The longest text fits even if each character is escaped.
MAX_BATCH_BYTES = 32 * MEGABYTE
MAX_NAME = 256
MAX_TOP_K = 1000

JSON = "application/json"
NDJSON = "application/x-ndjson"

Id = Annotated[str, Meta(min_length=1, max_length=MAX_NAME)] | int | float
Speaker = Annotated[
    Annotated[str, Meta(max_length=MAX_NAME)] | int | float | None,
    Meta(description='Any name or number. `1` and `"1"` are the same speaker.'),
]
# JSON does not tell 3.0 from 3.
_Whole = Annotated[float, Meta(multiple_of=1, extra_json_schema={"type": "integer"})]
_TEXT_RULES = {"minLength": 1, "maxLength": MAX_CHARACTERS, "pattern": r"[^\s\x1c-\x1f\x85]"}

T = TypeVar("T")


class Utterance(Struct, forbid_unknown_fields=True, gc=False):
    """The next message of a conversation."""

    text: Annotated[str, Meta(extra_json_schema=_TEXT_RULES)]  # `text_problem` checks them.
    speaker: Speaker = None
    utterance_id: Annotated[
        Id | None, Meta(description="Makes a retry safe: a repeat is not stored again.")
    ] = None
    expected_index: Annotated[
        Annotated[_Whole, Meta(ge=0, lt=2**48)] | None,
        Meta(description="Store nothing and answer 409, unless this would be its index."),
    ] = None
    commit: Annotated[bool, Meta(description="False labels in context and stores nothing.")] = True
    split: Annotated[bool, Meta(description="Label each sentence as an utterance.")] = False
    top_k: Annotated[_Whole, Meta(ge=1, le=MAX_TOP_K, description="How many acts to give.")] = 3


class Frame(Utterance, kw_only=True):
    """An utterance on `/stream`, which serves many conversations."""

    conversation_id: Id


class Row(Struct, forbid_unknown_fields=True, gc=False):
    """An utterance in a batch. A blank or over-long one gets a `reason` in place of an act."""

    text: str
    speaker: Speaker = None


class Conversation(Struct, forbid_unknown_fields=True, gc=False):
    """A whole conversation."""

    utterances: list[Row]
    id: Id | None = None


class Batch(Struct, forbid_unknown_fields=True):
    """Conversations to label without storing them."""

    conversations: list[Conversation]


encode = msgspec.json.Encoder().encode


def decode(decoder: msgspec.json.Decoder[T], data: Any, root: str = "$") -> T:
    """Parse and validate JSON. `root` is where it stands in a larger document."""
    try:
        return decoder.decode(data)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).replace("`float", "`number").partition(" - at `$")
        cause = cause.replace("that's a multiple of 1.0", "with no fraction").removesuffix(".0")
        place = root + path.removesuffix("`")
        raise InvalidInputError(f"{cause}{f' at `{place}`' if place != '$' else ''}.") from None
    except msgspec.DecodeError as error:
        cause = str(error).removeprefix("JSON is malformed: ")
        if "truncated" in cause:
            cause = "it ends too early, or with half of a surrogate pair"
        raise InvalidInputError(f"The JSON is not valid: {cause}.") from None
    except UnicodeError:
        raise InvalidInputError("The JSON is not valid UTF-8.") from None
    except RecursionError:
        raise InvalidInputError("The JSON is nested too deeply.") from None


async def read_body(request: Request, limit: int) -> bytes:
    """The whole body of a small request. A larger one is refused before it is held."""
    check_size(declared_size(request.scope), limit)
    body = bytearray()
    async for chunk in request.stream():
        check_size(len(body) + len(chunk), limit)
        body += chunk
    return bytes(body)


def declared_size(scope: Scope) -> int:
    """The request's `Content-Length`, or zero."""
    for name, value in scope["headers"]:
        if name == b"content-length":
            return int(value)
    return 0


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise TooLargeError(f"The body is larger than the limit of {limit:,} bytes.")


def json_response(reply: Struct) -> Response:
    return Response(encode(reply), media_type=JSON)


def error_response(error: TurntagError) -> Response:
    metrics.ERRORS.labels(error.code).inc()
    headers = {}
    if error.status == 503:
        headers["Retry-After"] = "1"
    if isinstance(error, UnauthorizedError):
        headers["WWW-Authenticate"] = "Bearer"
    return Response(encode(error.to_json()), error.status, headers, JSON)
