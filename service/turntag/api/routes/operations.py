"""The routes that tell what is loaded, and how the server is doing."""

from typing import Annotated
from urllib.parse import unquote

import msgspec
from fastapi import APIRouter, Path, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from turntag.api import openapi
from turntag.api.context import service_of
from turntag.api.wire import json_response
from turntag.replies import Health, ModelInfo, Models
from turntag.serving import metrics
from turntag.serving.service import Served, Service

_ModelName = Annotated[str, Path(openapi_examples={"chat": {"value": "chat"}})]

router = APIRouter(tags=["operations"])


@router.get("/models", openapi_extra=openapi.LIST_MODELS, responses=openapi.errors())
async def list_models(request: Request) -> Response:
    """List the loaded models."""
    service = service_of(request)
    models = [_describe(served, service) for served in service.models.values()]
    return json_response(Models(models[0].name, models))


@router.get("/models/{name}", openapi_extra=openapi.GET_MODEL, responses=openapi.errors(404, 422))
async def get_model(request: Request, name: _ModelName) -> Response:
    """Describe a model: its acts, how much history it sees, its scores and its licence."""
    service = service_of(request)
    return json_response(_describe(service.model(unquote(name)), service))


@router.get("/healthz", openapi_extra=openapi.HEALTH)
async def check_liveness() -> Response:
    """Answer as long as the process does."""
    return json_response(Health())


@router.get("/readyz", openapi_extra=openapi.HEALTH, responses=openapi.errors(503, public=True))
async def check_readiness(request: Request) -> Response:
    """Answer 200 if the models are warm and Redis would take a write."""
    await service_of(request).store.check()
    return json_response(Health())


@router.get("/metrics", response_class=PlainTextResponse, responses=openapi.errors())
async def get_metrics(request: Request) -> Response:
    """Give the metrics of all workers, for Prometheus."""
    text = metrics.render(service_of(request).store)
    return PlainTextResponse(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _describe(served: Served, service: Service) -> ModelInfo:
    model = served.tagger.model
    loaded = {
        "name": model.name,
        "version": model.version,
        "default": served is service.default,
        "provider": model.provider,
    }
    return msgspec.convert(model.manifest.model_dump() | loaded, ModelInfo)
