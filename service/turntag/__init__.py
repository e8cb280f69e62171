"""Label each utterance of a conversation with its dialog act, as it arrives."""

from importlib import import_module
from typing import TYPE_CHECKING

from turntag.errors import TurntagError
from turntag.results import Alternative, Label, Segment

if TYPE_CHECKING:
    from turntag.api.app import create_app
    from turntag.client import AsyncClient, Client
    from turntag.replies import Reply
    from turntag.tagger import Tagger

__all__ = [
    "Alternative",
    "AsyncClient",
    "Client",
    "Label",
    "Reply",
    "Segment",
    "Tagger",
    "TurntagError",
    "create_app",
]

# Loaded on first use, so that a client loads no model library and a tagger no HTTP library.
_LAZY = {
    "AsyncClient": "client",
    "Client": "client",
    "Reply": "replies",
    "Tagger": "tagger",
    "create_app": "api.app",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
