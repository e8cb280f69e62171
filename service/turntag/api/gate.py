"""What every request passes: access, the one way that errors are reported, metrics and the log."""

import logging
from time import perf_counter
from urllib.parse import quote

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from turntag.api.access import Access, is_public
from turntag.api.context import SERVICE, TENANT, service_of
from turntag.api.wire import error_response
from turntag.serving import metrics
from turntag.serving.logs import as_reported
from turntag.serving.service import Services

_CLIENT_LEFT = 499

logger = logging.getLogger(__name__)


class Gate:
    """ASGI middleware. A route needs an API key unless `is_public` says otherwise."""

    def __init__(self, app: ASGIApp, services: Services, access: Access) -> None:
        self._app = app
        self._services = services
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        started, status = perf_counter(), 0
        path = _encoded_path(scope)
        scope = {
            **scope,
            "path": scope.get("root_path", "") + path,
            SERVICE: self._services.current(),
        }

        async def send_and_note(message: Message) -> None:
            nonlocal status
            status = status or message.get("status", 101)
            await send(message)

        try:
            if not is_public(scope.get("method"), path):
                scope[TENANT] = self._access.admit(scope)
            await self._app(scope, receive, send_and_note)
        except ClientDisconnect:
            status = _CLIENT_LEFT
        except Exception as error:  # noqa: BLE001 - `as_reported` logs what was not meant.
            response = error_response(as_reported(error))
            if not status:
                await response(scope, receive, send_and_note)
        if scope["type"] == "http":
            record(scope, getattr(scope.get("route"), "path", "other"), status, started)


def route_path(scope: Scope) -> str:
    """The path below the prefix that the app is mounted at."""
    path: str = scope["path"]
    prefix = scope.get("root_path", "")
    return path.removeprefix(prefix) if path.startswith(f"{prefix}/") else path


def _encoded_path(scope: Scope) -> str:
    """`route_path`, percent-encoded as it was sent. Routes match this, so an id may hold %2F."""
    path = route_path(scope)
    sent: str = (scope.get("raw_path") or b"").decode("latin-1")
    if "%" not in sent:
        return quote(path)
    prefix_segments = scope["path"].count("/") - path.count("/")
    return "/" + sent.split("/", prefix_segments + 1)[-1]


def record(scope: Scope, route: str, status: int, started: float) -> None:
    """Count an answered request, and log it if that is wanted."""
    seconds = perf_counter() - started
    metrics.count_request(route, status, seconds)
    if service_of(scope).settings.access_log:
        fields = {"method": scope["method"], "route": route, "status": status}
        tenant = scope.get(TENANT)
        logger.info("Request.", fields | {"tenant": tenant, "seconds": round(seconds, 6)})
