"""The interface that both stores have."""

from collections.abc import Sequence
from functools import cache
from hashlib import blake2b
from typing import Final, Protocol
from urllib.parse import quote

from msgspec import Struct

from turntag.errors import UnavailableError

REMEMBERED_IDS: Final = 256
REPLAYABLE_MESSAGES: Final = 8

# What became of an entry. append.lua uses the same numbers.
PLACED: Final = 0
REPLAYED: Final = 1
DUPLICATE: Final = 2
MISMATCH: Final = 3

Placement = tuple[int, int, list[bytes]]
"""An entry's outcome, its index, and the turns before that index: oldest first, empty if missing.

For a mismatch, the index is the conversation's next.
"""


class Entry(Struct, gc=False):
    """One message to add to a conversation. It has several turns if it was split."""

    key: str
    turns: list[bytes]
    commit: bool = True
    expected_index: float | None = None
    receipt: bytes = b""
    """From `make_receipt`, if the message has an id."""


class Store(Protocol):
    """Holds each conversation's length, its last turns, and what retries need.

    A method that cannot do its work raises an `UnavailableError`.
    """

    async def append(
        self, entries: Sequence[Entry], history_length: int
    ) -> list[Placement | UnavailableError]:
        """Place each entry, in order. Those of one key fail together, and apart from the rest."""

    async def describe(self, key: str) -> tuple[int, int] | None:
        """A conversation's next index and the seconds until it expires, if it exists."""

    async def delete(self, keys: Sequence[str]) -> None:
        """Forget these conversations, if they exist."""

    async def check(self) -> None:
        """Return if the store would take a write."""

    async def aclose(self) -> None:
        """Let go of connections."""


def make_key(prefix: str, tenant: str, model: str, conversation_id: str) -> str:
    """The id is hashed, since it may name a person or hold braces, which pick a cluster slot."""
    hashed = blake2b(conversation_id.encode(), digest_size=16).hexdigest()
    return _key_space(prefix, tenant, model) + hashed


def make_receipt(utterance_id: str, content: bytes) -> bytes:
    """Eight bytes that stand for a message's id, then eight for what was said under that id."""
    hashed_id = blake2b(utterance_id.encode(), digest_size=8).digest()
    return hashed_id + blake2b(hashed_id + content, digest_size=8).digest()


@cache
def _key_space(prefix: str, tenant: str, model: str) -> str:
    return f"{prefix}:{quote(tenant, safe='')}:{quote(model, safe='')}:"
