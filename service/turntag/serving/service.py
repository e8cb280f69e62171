"""What the requests of one worker share: the loaded models, the store and the queues."""

import asyncio
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from turntag.engine.bundle import Bundle, shipped_models
from turntag.engine.runtime import Model
from turntag.errors import BundleError, InvalidInputError, UnknownModelError
from turntag.serving.fairness import Demand, Shares
from turntag.serving.live import LiveLabeller
from turntag.serving.messages import MAX_NAME
from turntag.serving.pacing import Pacer
from turntag.serving.queue import LiveQueue
from turntag.serving.resources import default_threads
from turntag.settings import Settings
from turntag.state import open_store
from turntag.state.base import Store
from turntag.tagger import Tagger


@dataclass(frozen=True)
class Served:
    """A loaded model. `tagger` labels whole conversations, and `queue` feeds `live` stored ones."""

    tagger: Tagger
    live: LiveLabeller
    queue: LiveQueue


class Service:
    """The loaded models with their queues, and the store. It belongs to one event loop."""

    def __init__(self, settings: Settings, models: list[Model], store: Store) -> None:
        self.settings = settings
        self.store = store
        self.pacer = Pacer()
        self.models: dict[str, Served] = {}
        self.demand = Demand()
        for model in models:
            live = LiveLabeller(model, store, settings.redis_prefix)
            queue = LiveQueue(live, self.pacer, Shares(settings.max_queue, self.demand))
            self.models[model.name] = Served(Tagger(model), live, queue)
        self.default = self.models[models[0].name]

    def model(self, name: str | None) -> Served:
        """The model of this name, or the default."""
        if name is None:
            return self.default
        if name not in self.models:
            raise UnknownModelError(
                f"No model is named {name[:MAX_NAME]!r}. Loaded: {', '.join(self.models)}."
            )
        return self.models[name]


class Services:
    """Loads the models once, and gives each event loop its own `Service`.

    A server has one loop, but a test client may start one for each request. Nor can this rely on
    start-up and shut-down events, since an app that is mounted in another gets none.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.threads = settings.threads or default_threads(settings.workers)
        self._first_store = open_store(settings)  # Now, so that a bad URL is refused at once.
        self._models = [
            self._load(name, source)
            for name, source in _named_sources(settings.model or tuple(shipped_models())).items()
        ]
        self._running: dict[asyncio.AbstractEventLoop, tuple[Service, asyncio.Task[None]]] = {}

    def current(self) -> Service:
        """The running loop's service. It is closed when that loop ends, if not before."""
        loop = asyncio.get_running_loop()
        if loop not in self._running:
            # Connections to Redis belong to their loop. The memory store has to outlast it.
            store = open_store(self.settings) if self.settings.redis_url else self._first_store
            closer = loop.create_task(self._close_when_cancelled(store))
            self._running[loop] = Service(self.settings, self._models, store), closer
        return self._running[loop][0]

    async def aclose(self) -> None:
        """Close the running loop's service."""
        _, closer = self._running[asyncio.get_running_loop()]
        await asyncio.sleep(0)  # A task that is cancelled before it starts never runs.
        closer.cancel()
        with suppress(asyncio.CancelledError):
            await closer

    async def _close_when_cancelled(self, store: Store) -> None:
        loop = asyncio.get_running_loop()
        try:
            await loop.create_future()
        except asyncio.CancelledError:
            del self._running[loop]
            if store is not self._first_store:
                await store.aclose()
            raise

    def _load(self, name: str, source: str) -> Model:
        model = Model(replace(Bundle.open(source), name=name), self.settings.device, self.threads)
        Tagger(model).label(["Warm up."], split=True)
        return model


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
