"""Reads a server's answer, and decides whether and when to ask again."""

import json
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

from msgspec import DecodeError

from turntag.client.calls import Call
from turntag.client.response import Response
from turntag.errors import TurntagError, UnavailableError

T = TypeVar("T")

_FIRST_PAUSE_S = 0.25
_LONGEST_PAUSE_S = 10.0
# What a proxy or a load balancer answers while no replica can.
_TRANSIENT_STATUSES = {429, 502, 503, 504}


class Attempts(Generic[T]):
    """The attempts at one call. Every call is safe to repeat."""

    def __init__(self, call: Call[T], retries: int) -> None:
        self._call = call
        self._retries_left = retries
        self._backoff_s = _FIRST_PAUSE_S
        self._retry_after_s = 0.0

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Swallow an error that another attempt may mend, as long as retries are left."""
        self._retry_after_s = 0
        try:
            try:
                yield
            except OSError as error:
                raise UnavailableError(f"The server did not answer: {error!r}.") from error
        except UnavailableError:
            if self._retries_left <= 0:
                raise
            self._retries_left -= 1

    def read(self, response: Response) -> T:
        """The call's result, or else the server's error, raised."""
        if not response.is_success:
            retry_after = response.headers.get(b"retry-after", b"")
            self._retry_after_s = float(retry_after) if retry_after.isdigit() else 0
            raise _error(response)
        try:
            return self._call.parse(response.body)
        except DecodeError as error:
            raise TurntagError(_foreign(response)) from error

    def pause(self) -> float:
        """Seconds until the next attempt. Chance keeps many clients from returning together."""
        pause_s = self._retry_after_s + self._backoff_s * random.uniform(0.5, 1)
        self._backoff_s = min(2 * self._backoff_s, _LONGEST_PAUSE_S)
        return min(pause_s, _LONGEST_PAUSE_S)


def _error(response: Response) -> TurntagError:
    try:
        report = json.loads(response.body)
    except ValueError:
        report = None
    match report:
        case {"code": str(), "detail": str()}:
            return TurntagError.from_json(report)
    kind = UnavailableError if response.status in _TRANSIENT_STATUSES else TurntagError
    return kind(_foreign(response))


def _foreign(response: Response) -> str:
    return f"The answer (HTTP {response.status}) is not from a turntag server."
