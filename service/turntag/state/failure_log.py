"""Logs a store's failures without a line for every request that they fail."""

import logging
from time import monotonic

_INTERVAL_S = 5.0

logger = logging.getLogger(__name__)


class FailureLog:
    """Each kind of failure is logged at once, and then every few seconds while it lasts."""

    def __init__(self) -> None:
        self._quiet_until: dict[str, float] = {}

    def report(self, message: str, kind: str, cause: str) -> None:
        now = monotonic()
        if now >= self._quiet_until.get(kind, now):
            self._quiet_until[kind] = now + _INTERVAL_S
            logger.warning(message, {"cause": f"{kind}: {cause}"})
