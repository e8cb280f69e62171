"""Prometheus metrics. No label holds anything that a client chose.

Workers share no gauge, since one that is killed could not take back its part of it.
"""

import os
from collections.abc import Iterator
from functools import cache

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

from turntag.state.base import Store
from turntag.state.memory import MemoryStore

_REQUESTS = Counter("turntag_requests", "HTTP requests.", ["route", "status"])
_DURATION = Histogram(
    "turntag_request_duration_seconds",
    "Time from a request's headers to the end of its reply.",
    ["route"],
    buckets=[0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2, 10, 60],
)
ERRORS = Counter("turntag_errors", "Errors in replies, frames and batch lines.", ["code"])
UTTERANCES = Counter("turntag_utterances", "Utterances labelled.", ["model", "mode"])
GROUPS = Counter("turntag_groups", "Groups of live messages that shared model calls.", ["model"])
SOCKETS = Counter("turntag_websockets", "WebSockets opened and closed.", ["event"])


def count_request(route: str, status: int, seconds: float) -> None:
    requests, duration = _series(route, status)
    requests.inc()
    duration.observe(seconds)


def render(store: Store) -> bytes:
    """The metrics of all workers, in Prometheus's text format."""
    registry = CollectorRegistry()
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(REGISTRY)
    if isinstance(store, MemoryStore):
        registry.register(_MemoryStoreGauges(store))
    return generate_latest(registry)


class _MemoryStoreGauges:
    def __init__(self, store: MemoryStore) -> None:
        self._store = store

    def collect(self) -> Iterator[GaugeMetricFamily]:
        name = "turntag_memory_store"
        yield GaugeMetricFamily(f"{name}_conversations", "Conversations held.", self._store.count())
        yield GaugeMetricFamily(f"{name}_capacity", "The most that fit.", self._store.capacity)


@cache
def _series(route: str, status: int) -> tuple[Counter, Histogram]:
    return _REQUESTS.labels(route, status), _DURATION.labels(route)
