"""Prometheus metrics. No label holds anything that a client chose.

There are no gauges, since a worker that is killed could not take back its share of one.
"""

import os
from functools import cache

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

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


def render() -> bytes:
    """The metrics of all workers, in Prometheus's text format."""
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(REGISTRY)
    registry = CollectorRegistry()
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)


@cache
def _series(route: str, status: int) -> tuple[Counter, Histogram]:
    return _REQUESTS.labels(route, status), _DURATION.labels(route)
