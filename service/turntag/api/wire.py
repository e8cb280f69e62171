"""What requests look like, and how JSON is read and written. `turntag.replies` has the replies."""

from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import UNSET, Meta, Raw, Struct, UnsetType
from starlette.responses import Response

from turntag.errors import InvalidInputError, RequestTimeoutError, TurntagError, UnauthorizedError
from turntag.serving import metrics
from turntag.serving.messages import MAX_NAME, Id, Speaker, Utterance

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


class _Part(Struct, gc=False):
    text: str | None = None


class _Called(Struct, gc=False):
    name: Any = None


class ChatMessage(Struct, omit_defaults=True, gc=False):
    """An OpenAI-style message in a batch. Fields that are not listed here are ignored."""

    role: Annotated[str, Meta(max_length=MAX_NAME)] | UnsetType = UNSET
    content: str | list[str | _Part] | None = None
    tool_calls: list[_Called] | None = None
    function_call: _Called | None = None
    text: str | UnsetType = UNSET
    speaker: Speaker = None

    def __post_init__(self) -> None:
        if self.role is UNSET and self.text is UNSET:
            raise ValueError("An utterance needs `text`, or `role` and `content`")


_ROW = {"$ref": "#/components/schemas/Row"}
_MESSAGE = {"$ref": "#/components/schemas/ChatMessage", "required": ["role"]}
_LIST = {"type": "array", "items": {"anyOf": [_ROW, _MESSAGE]}}
_EITHER = {"oneOf": [{"required": ["utterances"]}, {"required": ["messages"]}]}


class WholeConversation(Struct, forbid_unknown_fields=True, gc=False):
    """A conversation in a batch. Its list may have either name."""

    # A list is still JSON here, which takes far less memory.
    utterances: Annotated[Raw, Meta(extra_json_schema=_LIST)] | UnsetType = UNSET
    messages: Annotated[Raw, Meta(extra_json_schema=_LIST)] | UnsetType = UNSET
    id: Id | None = None

    def __post_init__(self) -> None:
        if bool(self.utterances) == bool(self.messages):
            raise ValueError("A conversation needs either `utterances` or `messages`")

    @property
    def unread(self) -> Raw:
        return self.utterances or self.messages or Raw()

    def rows(self, root: str = "$") -> list[Row] | list[ChatMessage]:
        """`root` is where the conversation stands in a larger document."""
        root += ".utterances" if self.utterances else ".messages"
        try:
            return decode(_ROWS, self.unread, root)
        except InvalidInputError:
            messages = decode(_MESSAGES, self.unread, root)
            if all(message.role is UNSET for message in messages):
                raise  # Only among messages is an unknown field no mistake.
            return messages


class Batch(Struct, forbid_unknown_fields=True):
    """Conversations to label without storing them."""

    conversations: list[Annotated[WholeConversation, Meta(extra_json_schema=_EITHER)]]


encode = msgspec.json.Encoder().encode
_ROWS, _MESSAGES = msgspec.json.Decoder(list[Row]), msgspec.json.Decoder(list[ChatMessage])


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
