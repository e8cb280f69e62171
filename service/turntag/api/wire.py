"""What requests look like, and how JSON is read and written. `turntag.replies` has the replies."""

from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from starlette.responses import Response

from turntag.errors import InvalidInputError, RequestTimeoutError, TurntagError, UnauthorizedError
from turntag.serving import metrics
from turntag.serving.messages import Id, Speaker, Utterance

MEGABYTE = 1024 * 1024
MAX_MESSAGE_BYTES = 256 * 1024  # The longest text fits even if each character is escaped.
MAX_BATCH_BYTES = 32 * MEGABYTE

JSON = "application/json"
NDJSON = "application/x-ndjson"

T = TypeVar("T")


class Frame(Utterance, kw_only=True):
    """An utterance on `/stream`, which serves many conversations."""

    conversation_id: Id


class Row(Struct, forbid_unknown_fields=True, gc=False):
    """An utterance in a batch. A blank or over-long one gets a `reason` in place of an act."""

    text: str
    speaker: Speaker = None


class WholeConversation(Struct, forbid_unknown_fields=True, gc=False):
    """A conversation in a batch."""

    utterances: list[Row]
    id: Id | None = None


class Batch(Struct, forbid_unknown_fields=True):
    """Conversations to label without storing them."""

    conversations: list[WholeConversation]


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


def json_response(reply: Struct) -> Response:
    return Response(encode(reply), media_type=JSON)


def error_response(error: TurntagError) -> Response:
    metrics.ERRORS.labels(error.code).inc()
    headers = {}
    if error.status == 503:
        headers["Retry-After"] = "1"
    if isinstance(error, UnauthorizedError):
        headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, RequestTimeoutError):
        headers["Connection"] = "close"
    return Response(encode(error.to_json()), error.status, headers, JSON)
