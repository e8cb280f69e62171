"""Logs as JSON lines. A mapping after the message gives fields: `log.info("Up.", {"port": 1})`."""

import json
import logging
import traceback
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from turntag.errors import TurntagError

logger = logging.getLogger(__name__)


def as_reported(error: BaseException) -> TurntagError:
    """What a client is told. An error that was not meant is logged, and its words kept back."""
    if isinstance(error, TurntagError):
        return error
    logger.error("A request failed.", exc_info=error)
    return TurntagError("The server failed. Its log has the cause.")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "pid": record.process,
            "message": record.getMessage().strip(),
        }
        if isinstance(record.args, Mapping):
            line |= record.args
        if record.exc_info and (error := record.exc_info[1]):
            # Not the exception's message, which could quote an utterance.
            line["exception"] = type(error).__name__
            line["traceback"] = traceback.format_tb(error.__traceback__)
        return json.dumps(line)


def add_default_handler() -> None:
    """Write the `turntag` logger's lines as `turntag serve` does, unless it has a handler."""
    own = logging.getLogger("turntag")
    if not own.handlers:
        handler = logging.StreamHandler()
        handler.setFormatter(JsonFormatter())
        own.addHandler(handler)
        own.setLevel(own.level or logging.INFO)
        own.propagate = False


# Below warnings, uvicorn logs paths, which hold conversation ids, and at its lowest, frames.
CONFIG = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": JsonFormatter}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"turntag": {"level": "INFO"}, "uvicorn.error": {"level": "WARNING"}},
}
