"""What a route can ask about its request: the service, the tenant, the model, the conversation."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from turntag.api.query import model_name
from turntag.errors import InvalidInputError
from turntag.serving.messages import MAX_NAME
from turntag.serving.service import Served, Service

# Keys in a request's scope, or in the state that the app leaves with the server.
ACCESS = "turntag.access"
SERVICE = "turntag.service"
TENANT = "turntag.tenant"

Connection = Mapping[str, Any]
"""A request, a WebSocket, or the ASGI scope of one."""


def service_of(connection: Connection) -> Service:
    service: Service = connection[SERVICE]
    return service


def tenant_of(connection: Connection) -> str:
    """Whose API key was seen. Empty on a server without keys."""
    tenant: str = connection[TENANT]
    return tenant


def model_of(connection: Connection) -> Served:
    """The model that `?model=` names, or the default."""
    query = connection["query_string"]
    return service_of(connection).model(model_name(query) if query else None)


def conversation_of(connection: Connection) -> str:
    """The id in the path. Routes match the encoded path, so that an id can hold a slash."""
    try:
        conversation_id = unquote(connection["path_params"]["id"], errors="strict")
    except UnicodeDecodeError:
        raise InvalidInputError("The conversation id is not percent-encoded UTF-8.") from None
    if len(conversation_id) > MAX_NAME:
        raise InvalidInputError(f"The conversation id is longer than {MAX_NAME} characters.")
    return conversation_id
