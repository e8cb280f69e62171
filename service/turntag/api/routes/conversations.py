"""The routes that add to a stored conversation, describe it and forget it."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from msgspec.json import Decoder
from pydantic import Field

from turntag.api import openapi
from turntag.api.context import Connection, conversation_of, model_of, service_of, tenant_of
from turntag.api.query import ModelQuery
from turntag.api.uploads import read_body
from turntag.api.wire import MAX_MESSAGE_BYTES, decode, json_response
from turntag.errors import TurntagError, UnknownConversationError
from turntag.replies import ConversationState
from turntag.serving.messages import Message, Utterance
from turntag.serving.queue import LiveQueue

UTTERANCES = "/conversations/{id}/utterances"

_UTTERANCE = Decoder(Utterance)

router = APIRouter(tags=["conversations"])


class _DeleteQuery(ModelQuery):
    model: str | None = Field(None, description="Without it, every loaded model.")


def read_utterance(request: Connection, body: bytes | bytearray) -> tuple[LiveQueue, Message]:
    """Validate a request. This gives its message, and the queue of the model that it is for."""
    served, conversation_id = model_of(request), conversation_of(request)
    utterance = decode(_UTTERANCE, body)
    return served.queue, served.live.message(tenant_of(request), conversation_id, utterance)


@router.post(
    UTTERANCES,
    openapi_extra=openapi.ADD_UTTERANCE,
    responses=openapi.errors(404, 408, 409, 413, 422, 503),
)
async def add_utterance(request: Request) -> Response:
    """Label the next utterance of a conversation, and add it to the history."""
    # `server.fast_post` answers most of these requests before they get here, by the same steps.
    queue, message = read_utterance(request, await read_body(request, MAX_MESSAGE_BYTES))
    [result] = await queue.label(tenant_of(request), [message])
    if isinstance(result, TurntagError):
        raise result
    return json_response(result)


@router.get(
    "/conversations/{id}",
    openapi_extra=openapi.GET_CONVERSATION,
    responses=openapi.errors(404, 422, 503),
)
async def get_conversation(request: Request, query: Annotated[ModelQuery, Query()]) -> Response:
    """Tell the next utterance's index, and when the conversation expires."""
    served, conversation_id = service_of(request).model(query.model), conversation_of(request)
    key = served.live.key(tenant_of(request), conversation_id)
    found = await service_of(request).store.describe(key)
    if found is None:
        raise UnknownConversationError("The conversation never began, expired or was deleted.")
    return json_response(ConversationState(conversation_id, served.tagger.model.name, *found))


@router.delete(
    "/conversations/{id}",
    status_code=204,
    openapi_extra=openapi.DELETE_CONVERSATION,
    responses=openapi.errors(404, 422, 503),
)
async def delete_conversation(request: Request, query: Annotated[_DeleteQuery, Query()]) -> None:
    """Forget a conversation. One that does not exist is no error."""
    service, tenant, conversation_id = (
        service_of(request),
        tenant_of(request),
        conversation_of(request),
    )
    chosen = service.models.values() if query.model is None else [service.model(query.model)]
    await service.store.delete([served.live.key(tenant, conversation_id) for served in chosen])
