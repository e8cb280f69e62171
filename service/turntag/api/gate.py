"""What every request passes: access, the one way that errors are reported, metrics and the log."""

import logging
from time import perf_counter

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from turntag.api import metrics
from turntag.api.access import is_public
from turntag.api.logs import as_reported
from turntag.api.service import service_of
from turntag.api.wire import error_response

_CLIENT_LEFT = 499

logger = logging.getLogger(__name__)


class Gate:
    """ASGI middleware. A route needs an API key unless `is_public` says otherwise."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        started, status = perf_counter(), 0
        scope["path"] = scope["raw_path"].decode("latin-1")  # An id may hold %2F.

        async def send_and_note(message: Message) -> None:
            nonlocal status
            status = status or message.get("status", 101)
            await send(message)

        try:
            if not is_public(scope.get("method"), scope["path"]):
                admit(scope)
            await self._app(scope, receive, send_and_note)
        except ClientDisconnect:
            status = _CLIENT_LEFT
        except Exception as error:  # noqa: BLE001 - `as_reported` logs what was not meant.
            response = error_response(as_reported(error))
            if not status:
                await response(scope, receive, send_and_note)
        if scope["type"] == "http":
            record(scope, getattr(scope.get("route"), "path", "other"), status, started)


def admit(scope: Scope) -> None:
    """Note the caller's tenant, or refuse the caller."""
    state = scope["state"]
    state["tenant"] = state["service"].access.admit(scope)


def record(scope: Scope, route: str, status: int, started: float) -> None:
    """Count an answered request, and log it if that is wanted."""
    seconds = perf_counter() - started
    metrics.count_request(route, status, seconds)
    if service_of(scope).settings.access_log:
        fields = {"method": scope["method"], "route": route, "status": status}
        tenant = scope["state"].get("tenant")
        logger.info("Request.", fields | {"tenant": tenant, "seconds": round(seconds, 6)})
