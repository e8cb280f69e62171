"""Conversations in this process's memory. append.lua does the same in Redis."""

from collections import OrderedDict
from collections.abc import Sequence
from time import monotonic

from msgspec import Struct

from turntag.errors import StoreFullError, UnavailableError
from turntag.state.base import (
    DUPLICATE,
    MISMATCH,
    PLACED,
    REMEMBERED_IDS,
    REPLAYABLE_MESSAGES,
    REPLAYED,
    Entry,
    Placement,
)
from turntag.state.failure_log import FailureLog

_ID_SIZE, _INDEX_SIZE = 8, 6


class _Conversation(Struct, gc=False):
    expires: float = 0.0
    next_index: int = 0
    messages: int = 0
    ids: bytes = b""
    """Each remembered id, followed by its index."""
    recent: tuple[tuple[int, int, bytes], ...] = ()
    """The number, index and receipt of each message that can be replayed."""
    turns: dict[int, bytes] = {}

    def find_place(self, entry: Entry, history_length: int) -> Placement:
        if entry.receipt:
            _, seen, after = self.ids.partition(entry.receipt[:_ID_SIZE])
            if seen:
                for _, index, receipt in self.recent:
                    if receipt == entry.receipt:
                        return REPLAYED, index, self._history(index, history_length)
                return DUPLICATE, int.from_bytes(after[:_INDEX_SIZE]), []
        if entry.expected_index not in (None, self.next_index):
            return MISMATCH, self.next_index, []
        return PLACED, self.next_index, self._history(self.next_index, history_length)

    def add(self, entry: Entry, history_length: int) -> None:
        self.messages += 1
        if entry.receipt:
            record = entry.receipt[:_ID_SIZE] + self.next_index.to_bytes(_INDEX_SIZE)
            self.ids = (self.ids + record)[-REMEMBERED_IDS * len(record) :]
            self.recent += ((self.messages, self.next_index, entry.receipt),)
        if self.recent and self.recent[0][0] <= self.messages - REPLAYABLE_MESSAGES:
            self.recent = self.recent[1:]
        turns = self.turns
        turns.update(enumerate(entry.turns, self.next_index))
        self.next_index += len(entry.turns)
        self.turns = {
            before: turns[before]
            for index in [message[1] for message in self.recent] + [self.next_index]
            for before in range(index - history_length, index)
            if before in turns
        }

    def _history(self, index: int, length: int) -> list[bytes]:
        return [self.turns.get(before, b"") for before in range(index - length, index)]


class MemoryStore:
    """A `Store` for one worker. When full, it refuses new conversations and keeps the rest."""

    def __init__(self, ttl_s: int, max_conversations: int) -> None:
        self._ttl_s = ttl_s
        self.capacity = max_conversations
        self._failures = FailureLog()
        self._conversations: OrderedDict[str, _Conversation] = OrderedDict()  # By expiry.

    def count(self) -> int:
        """How many conversations it holds."""
        self._expire()
        return len(self._conversations)

    async def append(
        self, entries: Sequence[Entry], history_length: int
    ) -> list[Placement | UnavailableError]:
        expires = self._expire() + self._ttl_s
        return [self._append(entry, history_length, expires) for entry in entries]

    async def describe(self, key: str) -> tuple[int, int] | None:
        now = self._expire()
        found = self._conversations.get(key)
        return (found.next_index, round(found.expires - now)) if found else None

    async def delete(self, keys: Sequence[str]) -> None:
        for key in keys:
            self._conversations.pop(key, None)

    async def check(self) -> None:
        self._expire()

    async def aclose(self) -> None:
        self._conversations.clear()

    def _append(
        self, entry: Entry, history_length: int, expires: float
    ) -> Placement | UnavailableError:
        conversations = self._conversations
        conversation = conversations.get(entry.key) or _Conversation()
        placement = conversation.find_place(entry, history_length)
        if placement[0] == PLACED and entry.commit:
            if not conversation.messages and len(conversations) >= self.capacity:
                cause = (
                    f"The server already holds {self.capacity:,} conversations. Delete some, "
                    "raise TURNTAG_MAX_CONVERSATIONS, or use Redis."
                )
                self._failures.report("The memory store is full.", StoreFullError.code, cause)
                return StoreFullError(cause, one_conversation=True)
            conversation.add(entry, history_length)
            conversation.expires = expires
            conversations[entry.key] = conversation
            conversations.move_to_end(entry.key)
        return placement

    def _expire(self) -> float:
        """Drop the conversations whose time is up, and return the time."""
        now, conversations = monotonic(), self._conversations
        while conversations and next(iter(conversations.values())).expires <= now:
            conversations.popitem(last=False)
        return now
