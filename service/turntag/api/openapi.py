"""The parts of the OpenAPI document that FastAPI cannot tell from a route's signature."""

from typing import Any

from msgspec import Raw, Struct
from msgspec.json import decode, schema_components

from turntag import replies
from turntag.api import wire
from turntag.api.access import is_public
from turntag.errors import error_kinds
from turntag.results import Alternative, Label
from turntag.serving.messages import MAX_NAME, Utterance
from turntag.transcripts import Reading, write_xlsx

DESCRIPTION = """\
Labels each utterance of a conversation with its dialog act, as it arrives.

There are also two WebSocket routes, which take `?model=` too. On `/conversations/{id}/stream`
each frame is an `Utterance`, and on `/stream` a `Frame`. Each gets a `Reply` or
`{"error": Error}`, in order, and frames may be pipelined.
"""

_SCHEMAS = "#/components/schemas/"
_DOCUMENTED: list[type] = [wire.Frame, wire.Row, wire.ChatMessage]
_ERROR = {
    "title": "Error",
    "type": "object",
    "required": ["code", "detail"],
    "properties": {
        "code": {"enum": sorted(error_kinds())},
        "detail": {"type": "string", "description": "A sentence that names the cause."},
        "index": {"type": "integer", "description": "Where a repeated `utterance_id` stands."},
        "next_index": {"type": "integer", "description": "What `expected_index` had to be."},
    },
}

_ID = {
    "name": "id",
    "in": "path",
    "required": True,
    "description": "Any name for the conversation, percent-encoded.",
    "schema": {"type": "string", "minLength": 1, "maxLength": MAX_NAME},
    "example": "42",
}
_MODEL = {
    "name": "model",
    "in": "query",
    "description": "Without it, the default model.",
    "schema": {"type": "string"},
}

_SAID = wire.WholeConversation(Raw(wire.encode([wire.Row("Shall I book it?", "bot")])), id="42")
_LABELLED = replies.ConversationLabels("42", [Label(0, "offer", 0.97)])
_REPLY = replies.Reply(
    "42", 7, "affirm", 0.94, 4, [Alternative("acknowledge", 0.05)], "chat", "3f9a1c", None, False
)
_CHAT = replies.ModelInfo(
    name="chat",
    version="3f9a1c",
    default=True,
    description="Chatbots, support chat and voice agents.",
    labels=[replies.ActInfo("greeting", "Opens the conversation.", ["greeting"])],
    d1=4,
    d2=0,
    scores={"test": {"accuracy": 0.9}},
    data="What it was trained on.",
    licence="The terms of that data.",
    provider="CPUExecutionProvider",
)
_ROW = {
    "conversation_id": "talk.txt",
    "index": 0,
    "speaker": "Ann",
    "text": "Shall I book it?",
    "act": "offer",
    "confidence": 0.97,
}
_READING = Reading(["text"], conversations=1, speakers=1, utterances=1)
_DESCRIBED = {
    "summary": " ".join(_READING.lines()),
    "reading": _READING.to_json(),
    "columns": [*_ROW, "reason"],
    "rows": [_ROW],
}
_BINARY = {"schema": {"type": "string", "format": "binary"}}


def _line(example: object) -> str:
    return f"{wire.encode(example).decode()}\n"


def _text(example: str) -> dict[str, Any]:
    return {"schema": {"type": "string"}, "example": example}


def _content(example: Struct, line: Struct | None) -> dict[str, Any]:
    """A body of the example's class or, if there is a `line`, NDJSON of such lines."""
    _DOCUMENTED.append(type(example))
    schema = {"$ref": _SCHEMAS + type(example).__name__}
    content: dict[str, Any] = {
        wire.JSON: {"schema": schema, "example": decode(wire.encode(example))}
    }
    if line:  # The schema allows any body, since a bad line is answered in its place.
        content[wire.NDJSON] = {"schema": {}, "example": _line(line)}
    return {"content": content}


def _takes(example: Struct, *, line: Struct | None = None) -> dict[str, Any]:
    return {"requestBody": {"required": True} | _content(example, line)}


def _gives(example: Struct, *, line: Struct | None = None) -> dict[str, Any]:
    return {"responses": {"200": _content(example, line)}}


def _exchanges_files(takes: dict[str, Any], gives: dict[str, Any]) -> dict[str, Any]:
    """Each is a body by its media type."""
    request = {"required": True, "content": takes}
    return {"requestBody": request, "responses": {"200": {"content": gives}}}


ADD_UTTERANCE = {"parameters": [_ID, _MODEL]} | _takes(Utterance("ok", "user")) | _gives(_REPLY)
DELETE_CONVERSATION = {"parameters": [_ID]}
GET_CONVERSATION = {"parameters": [_ID]} | _gives(
    replies.ConversationState("42", "chat", 8, 86_400)
)
BATCH = _takes(wire.Batch([_SAID]), line=_SAID) | _gives(
    replies.BatchLabels("chat", [_LABELLED]), line=_LABELLED
)
LIST_MODELS = _gives(replies.Models("chat", [_CHAT]))
GET_MODEL = _gives(_CHAT)
HEALTH = _gives(replies.Health())
LABEL_TRANSCRIPT = _exchanges_files(
    {"text/plain": _text("Ann: Shall I book it?\nBob: ok\n"), "application/octet-stream": _BINARY},
    {
        wire.NDJSON: _text(_line(_ROW)),
        wire.JSON: {"example": _DESCRIBED},
        "text/csv": _text(f"{','.join(_ROW)}\r\n{','.join(map(str, _ROW.values()))}\r\n"),
        write_xlsx.media_type: _BINARY,
    },
)
WRITE_WORKBOOK = _exchanges_files(
    {wire.NDJSON: _text(_line(["text", "act"]) + _line(["ok", "affirm"]))},
    {write_xlsx.media_type: _BINARY},
)


def errors(*statuses: int, public: bool = False) -> dict[int | str, dict[str, Any]]:
    """A route's error responses: these and, unless it is public, the gate's refusals."""
    return {
        status: _error(status) for status in sorted(statuses if public else (401, 403, *statuses))
    }


def _error(status: int) -> dict[str, Any]:
    kinds = {code: kind for code, kind in error_kinds().items() if kind.status == status}
    examples = {
        code: {"value": {"code": code, "detail": kind.__doc__}} for code, kind in kinds.items()
    }
    return {
        "description": ", ".join(f"`{code}`" for code in kinds),
        "content": {wire.JSON: {"schema": {"$ref": _SCHEMAS + "Error"}, "examples": examples}},
    }


def complete(document: dict[str, Any], *, keyed: bool) -> dict[str, Any]:
    """Add the schemas that routes refer to and, if there are API keys, where they are needed."""
    components = document.setdefault("components", {})
    _, schemas = schema_components(_DOCUMENTED, ref_template=_SCHEMAS + "{name}")
    components.setdefault("schemas", {}).update(schemas, Error=_ERROR)
    if keyed:
        components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        for path, operations in document["paths"].items():
            for method, operation in operations.items():
                if not is_public(method.upper(), path):
                    operation["security"] = [{"key": []}]
    return document
