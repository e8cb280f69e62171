"""Each request that a client can make, as data, with the way to read its answer."""

import json
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, Generic, Protocol, TypeVar
from urllib.parse import quote

from msgspec import Struct
from msgspec.json import Decoder

from turntag.errors import InvalidInputError
from turntag.replies import ConversationState, ModelInfo, Models, Reply
from turntag.results import Label
from turntag.utterances import Speaker, Utterance, as_speaker, read_conversation, refuse_table

T = TypeVar("T")

# Enough to hide a request's own cost, and less than a server counts as a large upload.
_BATCH_BYTES = 512 * 1024


class Call(Struct, Generic[T], frozen=True):
    """A request that is safe to repeat."""

    method: str
    path: str
    parse: Callable[[bytearray], T]
    body: str = ""
    query: Mapping[str, Any] = {}


class _Named(Protocol):
    id: str


class _Labelled(Struct):
    labels: list[Label]


class _Batch(Struct):
    conversations: list[_Labelled]


_REPLY, _STATE = Decoder(Reply), Decoder(ConversationState)
_MODELS, _BATCH = Decoder(Models), Decoder(_Batch)


def add(
    self: _Named,
    text: str,
    speaker: Speaker = None,
    *,
    utterance_id: str | int | None = None,
    expected_index: int | None = None,
    commit: bool = True,
    split: bool = False,
    top_k: int = 3,
) -> Call[Reply]:
    """Label the next utterance. Without an `utterance_id` it gets a new one, for retries."""
    utterance = {
        "text": text,
        "speaker": as_speaker(speaker),
        "utterance_id": secrets.token_hex(16) if utterance_id is None and commit else utterance_id,
        "expected_index": expected_index,
        "commit": commit,
        "split": split,
        "top_k": top_k,
    }
    return Call("POST", f"{_path(self)}/utterances", _REPLY.decode, _json(utterance))


def get(self: _Named) -> Call[ConversationState]:
    """The next utterance's index, and when the conversation expires."""
    return Call("GET", _path(self), _STATE.decode)


def delete(self: _Named) -> Call[None]:
    """Forget the conversation. One that does not exist is no error."""
    return Call("DELETE", _path(self), lambda _: None)


def models(self: object) -> Call[list[ModelInfo]]:
    """The models that the server has loaded, the default first."""
    return Call("GET", "/models", lambda content: _MODELS.decode(content).models)


def label(
    self: object, utterances: Iterable[Utterance], *, split: bool = False, top_k: int = 1
) -> Call[list[Label]]:
    """One label for each utterance of a whole conversation. The server stores nothing."""
    [call] = batches([utterances], split=split, top_k=top_k)
    return Call(call.method, call.path, lambda body: call.parse(body)[0], call.body, call.query)


def batches(
    conversations: Iterable[Iterable[Utterance]], *, split: bool, top_k: int
) -> Iterator[Call[list[list[Label]]]]:
    """Gather whole conversations into requests of moderate size.

    The content of a message that is no part of its conversation is not sent.
    """

    def request(parts: list[str], reasons: list[dict[int, str]]) -> Call[list[list[Label]]]:
        body = f'{{"conversations":[{",".join(parts)}]}}'
        parse = partial(_read_batch, reasons)
        return Call("POST", "/batch", parse, body, {"split": split, "top_k": top_k})

    refuse_table(conversations)
    parts, reasons, size = list[str](), list[dict[int, str]](), 0
    for said in map(read_conversation, conversations):
        rows = zip(said.texts, said.speakers, strict=True)
        part = _json({"utterances": [{"text": text, "speaker": who} for text, who in rows]})
        if parts and size + len(part) > _BATCH_BYTES:
            yield request(parts, reasons)
            parts, reasons, size = [], [], 0
        parts.append(part)
        reasons.append(said.reasons)
        size += len(part)
    if parts:
        yield request(parts, reasons)


def _read_batch(reasons: list[dict[int, str]], content: bytearray) -> list[list[Label]]:
    conversations = [conversation.labels for conversation in _BATCH.decode(content).conversations]
    for labels, skipped in zip(conversations, reasons, strict=True):
        for at, reason in skipped.items():
            labels[at].reason = reason
    return conversations


def _json(value: object) -> str:
    try:
        return json.dumps(value)
    except TypeError as error:
        raise InvalidInputError(f"{error}.") from None


def as_id(conversation_id: object) -> str:
    """A missing id is refused, or all callers without one would share a history."""
    if conversation_id is None or conversation_id == "":
        raise InvalidInputError("The conversation id is empty.")
    return str(conversation_id)


def _path(conversation: _Named) -> str:
    # Dots are encoded too, or the ids "." and ".." would be taken for steps in the path.
    encoded = quote(conversation.id, safe="", errors="surrogatepass").replace(".", "%2E")
    return f"/conversations/{encoded}"
