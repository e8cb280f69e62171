"""Puts the routes, the gate and the loaded models together as one ASGI app."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.routing import compile_path

from turntag.api import openapi
from turntag.api.access import Access
from turntag.api.context import ACCESS, SERVICE
from turntag.api.gate import Gate, route_path
from turntag.api.query import bad_parameter
from turntag.api.routes import batch, conversations, operations, playground, streams, transcripts
from turntag.api.wire import error_response
from turntag.errors import MethodNotAllowedError, NotFoundError, UnavailableError
from turntag.serving import logs
from turntag.serving.service import Services
from turntag.settings import Settings

logger = logging.getLogger(__name__)


def create_app(**settings: Any) -> FastAPI:
    """The service as a FastAPI app, for any ASGI server, to mount or to give middleware.

    It reads the `TURNTAG_*` variables. A keyword overrides one: `ttl_s=60` is `TURNTAG_TTL_S=60`.
    """
    logs.add_default_handler()
    return build_app(Settings.from_keywords(**settings))


def build_app(settings: Settings) -> FastAPI:
    """Load and warm the models, and return the app that serves them."""
    services, access = Services(settings), Access(settings)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Any]]:
        service = services.current()
        with suppress(UnavailableError):  # Redis may come up later. The store logs why it has not.
            await service.store.check()
        logger.info(
            "Ready.",
            {
                "models": list(service.models),
                "store": "redis" if settings.redis_url else "memory",
                "device": settings.device,
                "threads": services.threads,
            },
        )
        yield {SERVICE: service, ACCESS: access}  # For `server.fast_post`, which bypasses the app.
        await services.aclose()
        logger.info("Stopped.")

    app = FastAPIOffline(
        title="turntag",
        version=version("turntag"),
        description=openapi.DESCRIPTION,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        static_url="/docs/assets",
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},
        exception_handlers={HTTPException: _no_route, RequestValidationError: _bad_parameter},
    )
    for module in (conversations, streams, batch, operations, playground, transcripts):
        app.include_router(module.router)
    app.add_middleware(Gate, services=services, access=access)
    generate = app.openapi
    app.openapi = lambda: openapi.complete(generate(), keyed=bool(settings.api_keys))  # type: ignore[method-assign]
    return app


async def _no_route(request: Request, error: HTTPException) -> Response:
    if error.status_code != MethodNotAllowedError.status:
        raise NotFoundError("Nothing has this path. /docs lists the routes.")
    # Starlette names the methods of one route only, and several can share a path.
    methods = {
        method
        for route in iter_route_contexts(request.app.routes)
        if route.path and compile_path(route.path)[0].match(route_path(request.scope))
        for method in route.methods or ()
    }
    allowed = ", ".join(sorted(methods)) or "GET"
    response = error_response(MethodNotAllowedError(f"This path takes only {allowed}."))
    response.headers["Allow"] = allowed
    return response


async def _bad_parameter(_: Request, error: RequestValidationError) -> Response:
    raise bad_parameter(error.errors()[0])
