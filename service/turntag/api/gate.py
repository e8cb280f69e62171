"""What every request passes: access, the one way that errors are reported, metrics and the log."""

import logging
from time import perf_counter

from starlette.requests import ClientDisconnect, Request
from starlette.routing import compile_path
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from turntag.api import metrics
from turntag.api.access import Access, is_public
from turntag.api.conversations import UTTERANCES, add_utterance
from turntag.api.wire import error_response
from turntag.errors import TurntagError
from turntag.settings import Settings

_UTTERANCES_PATH = compile_path(UTTERANCES)[0]
_CLIENT_LEFT = 499

logger = logging.getLogger(__name__)


class Gate:
    """ASGI middleware. A route needs an API key unless `is_public` says otherwise."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._access = Access(settings)
        self._access_log = settings.access_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        started, status = perf_counter(), 0
        method = scope.get("method")
        path = scope["path"] = scope["raw_path"].decode("latin-1")  # An id may hold %2F.
        hot = _UTTERANCES_PATH.match(path) if method == "POST" else None

        async def send_and_note(message: Message) -> None:
            nonlocal status
            status = status or message.get("status", 101)
            await send(message)

        try:
            if not is_public(method, path):
                scope["state"]["tenant"] = self._access.admit(scope)
            if hot:  # Routing and dependencies would cost this route more than its model does.
                scope["path_params"] = hot.groupdict()
                response = await add_utterance(Request(scope, receive))
                await response(scope, receive, send)
                status = response.status_code
            else:
                await self._app(scope, receive, send_and_note)
        except ClientDisconnect:
            status = _CLIENT_LEFT
        except Exception as error:  # noqa: BLE001 - `_report` logs what was not meant.
            report = _report(error)
            if not status:
                await error_response(report)(scope, receive, send_and_note)

        if method:
            route = UTTERANCES if hot else getattr(scope.get("route"), "path", "other")
            seconds = perf_counter() - started
            metrics.count_request(route, status, seconds)
            if self._access_log:
                fields = {"method": method, "route": route, "status": status}
                tenant = scope["state"].get("tenant")
                logger.info("Request.", fields | {"tenant": tenant, "seconds": round(seconds, 6)})
        return None


def _report(error: Exception) -> TurntagError:
    if not isinstance(error, TurntagError):
        logger.error("A request failed.", exc_info=error)
        error = TurntagError("The server failed. Its log has the cause.")
    metrics.ERRORS.labels(error.code).inc()
    return error
