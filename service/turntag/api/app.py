"""Puts the routes, the gate and the loaded models together as one ASGI app."""

import asyncio
import logging
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.routing import compile_path

from turntag.api import batch, conversations, openapi, operations, playground, streams
from turntag.api.gate import Gate
from turntag.api.query import bad_parameter
from turntag.api.resources import settle_memory
from turntag.api.service import Service
from turntag.api.wire import error_response
from turntag.errors import MethodNotAllowedError, NotFoundError, UnavailableError
from turntag.settings import Settings

logger = logging.getLogger(__name__)


def create_app(settings: Settings) -> FastAPI:
    """Load and warm the models, and return the app that serves them."""
    service = Service(settings)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Service]]:
        settle_memory()
        # More threads would only compete with the event loop for the GIL.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(2))
        with suppress(UnavailableError):  # Redis may come up later. The store logs why it has not.
            await service.store.check()
        logger.info(
            "Ready.",
            {
                "models": list(service.models),
                "store": "redis" if settings.redis_url else "memory",
                "device": settings.device,
                "threads": service.threads,
            },
        )
        yield {"service": service}
        await service.store.aclose()
        logger.info("Stopped.")

    app = FastAPIOffline(
        title="turntag",
        version=version("turntag"),
        description=openapi.DESCRIPTION,
        lifespan=lifespan,
        redoc_url=None,
        static_url="/docs/assets",
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},
        exception_handlers={HTTPException: _no_route, RequestValidationError: _bad_parameter},
    )
    for module in (conversations, streams, batch, operations, playground):
        app.include_router(module.router)
    app.add_middleware(Gate)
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
        if route.path and compile_path(route.path)[0].match(request.scope["path"])
        for method in route.methods or ()
    }
    allowed = ", ".join(sorted(methods)) or "GET"
    response = error_response(MethodNotAllowedError(f"This path takes only {allowed}."))
    response.headers["Allow"] = allowed
    return response


async def _bad_parameter(_: Request, error: RequestValidationError) -> Response:
    raise bad_parameter(error.errors()[0])
