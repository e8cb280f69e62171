"""What the routes of one worker share, and how a route gets at it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from turntag.api.access import Access
from turntag.api.live import LiveLabeller
from turntag.api.pacing import Pacer
from turntag.api.query import model_name
from turntag.api.resources import default_threads
from turntag.api.wire import MAX_NAME
from turntag.engine.bundle import Bundle, shipped_models
from turntag.engine.runtime import Model
from turntag.errors import BundleError, InvalidInputError, UnknownModelError
from turntag.settings import Settings
from turntag.state import open_store
from turntag.tagger import Tagger


@dataclass(frozen=True)
class Served:
    """A loaded model: `tagger` labels whole conversations, and `live` stored ones."""

    tagger: Tagger
    live: LiveLabeller


class Service:
    """The loaded models and the store."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.access = Access(settings)
        self.store = open_store(settings)
        self.threads = settings.threads or default_threads(settings.workers)
        self.models: dict[str, Served] = {}
        for name, source in _named_sources(settings.model or tuple(shipped_models())).items():
            bundle = Bundle.open(source)
            model = Model(
                Bundle(name, bundle.manifest, bundle.files), settings.device, self.threads
            )
            tagger = Tagger(model)
            tagger.label(["Warm up."], split=True)
            self.models[name] = Served(tagger, LiveLabeller(model, self.store, settings))
        self.default = next(iter(self.models.values()))
        self.pacer = Pacer([served.live for served in self.models.values()])

    def model(self, name: str | None) -> Served:
        """The model of this name, or the default."""
        if name is None:
            return self.default
        if name not in self.models:
            raise UnknownModelError(
                f"No model is named {name[:MAX_NAME]!r}. Loaded: {', '.join(self.models)}."
            )
        return self.models[name]


Connection = Mapping[str, Any]
"""A request, a WebSocket, or the ASGI scope of one."""


def service_of(connection: Connection) -> Service:
    service: Service = connection["state"]["service"]
    return service


def tenant_of(connection: Connection) -> str:
    """Whose API key was seen. Empty on a server without keys."""
    tenant: str = connection["state"]["tenant"]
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


def _named_sources(options: tuple[str, ...]) -> dict[str, str]:
    """Read each `NAME`, `DIR` or `NAME=DIR`."""
    sources: dict[str, str] = {}
    for option in options:
        name, equals, source = option.partition("=")
        if not (name and equals) or Path(option).is_dir():
            name, source = Path(os.path.abspath(option)).name, option  # noqa: PTH100 - Keeps links.
        if name in sources:
            raise InvalidInputError(f"Two models are named {name!r}. Rename one with NAME=DIR.")
        sources[name] = source
    if not sources:
        raise BundleError("This installation has no shipped model. Name a folder with --model.")
    return sources
