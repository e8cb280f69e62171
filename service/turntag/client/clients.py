"""The blocking client and the asyncio one. Both take their methods from `calls`."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator
from functools import cached_property, wraps
from ssl import SSLContext
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

from turntag.client import calls
from turntag.client.attempts import Attempts
from turntag.client.calls import Call
from turntag.client.pools import AsyncPool, Pool
from turntag.client.route import Route
from turntag.results import Label
from turntag.utterances import Utterance

P = ParamSpec("P")
T = TypeVar("T")
AnyPool = TypeVar("AnyPool", Pool, AsyncPool)

# Each takes a connection. More would not keep a server any busier.
_REQUESTS_UNDER_WAY = 64


def _blocking(build: Callable[Concatenate[Any, P], Call[T]]) -> Callable[Concatenate[Any, P], T]:
    """A method that sends the call that `build` makes, and returns its result."""

    @wraps(build)
    def method(self: "Client | Conversation", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._send(build(self, *args, **kwargs))

    return method


def _awaited(
    build: Callable[Concatenate[Any, P], Call[T]],
) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]:
    """Like `_blocking`, as a coroutine."""

    @wraps(build)
    async def method(
        self: "AsyncClient | AsyncConversation", /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self._send(build(self, *args, **kwargs))

    return method


class _BaseClient(Generic[AnyPool]):
    _pool_class: type[AnyPool]

    def __init__(
        self,
        url: str = "http://localhost:8000",
        *,
        api_key: str | None = None,
        model: str | None = None,
        timeout_s: float = 10,
        retries: int = 5,
        verify: SSLContext | bool = True,
    ) -> None:
        """`timeout_s` holds for each attempt. Without `model`, the server's default labels."""
        self._retries = retries
        self._route = Route(url, api_key=api_key, model=model, verify=verify)
        self._pool: AnyPool = self._pool_class(self._route, timeout_s)


class Client(_BaseClient[Pool]):
    """Labels on a turntag server, and retries safely. Threads may share one."""

    _pool_class = Pool

    label = _blocking(calls.label)
    models = _blocking(calls.models)

    def conversation(self, conversation_id: str | int) -> "Conversation":
        """The conversation of this id, which begins with its first utterance."""
        return Conversation(self, conversation_id)

    def label_many(
        self, conversations: Iterable[Iterable[Utterance]], *, split: bool = False, top_k: int = 1
    ) -> Iterator[list[Label]]:
        """Like `label` for each conversation: lazy, with many conversations in each request."""
        for call in calls.batches(conversations, split=split, top_k=top_k):
            yield from self._send(call)

    def close(self) -> None:
        self._pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, call: Call[T]) -> T:
        request, attempts = self._route.request(call), Attempts(call, self._retries)
        while True:
            with attempts.attempt():
                return attempts.read(self._pool.send(request))
            time.sleep(attempts.pause())


class Conversation:
    """A conversation that the server keeps."""

    add = _blocking(calls.add)
    get = _blocking(calls.get)
    delete = _blocking(calls.delete)

    def __init__(self, client: Client, conversation_id: str | int) -> None:
        self.id = calls.as_id(conversation_id)
        self._send = client._send


class AsyncClient(_BaseClient[AsyncPool]):
    """`Client` for asyncio."""

    _pool_class = AsyncPool

    label = _awaited(calls.label)
    models = _awaited(calls.models)

    def conversation(self, conversation_id: str | int) -> "AsyncConversation":
        """As `Client.conversation`."""
        return AsyncConversation(self, conversation_id)

    async def label_many(
        self, conversations: Iterable[Iterable[Utterance]], *, split: bool = False, top_k: int = 1
    ) -> AsyncIterator[list[Label]]:
        """As `Client.label_many`."""
        for call in calls.batches(conversations, split=split, top_k=top_k):
            for labels in await self._send(call):
                yield labels

    async def aclose(self) -> None:
        self._pool.close()
        await asyncio.sleep(0)  # The loop closes the sockets in its next round.

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def _send(self, call: Call[T]) -> T:
        request, attempts = self._route.request(call), Attempts(call, self._retries)
        while True:
            with attempts.attempt():
                async with self._places:
                    return attempts.read(await self._pool.send(request))
            await asyncio.sleep(attempts.pause())

    @cached_property
    def _places(self) -> asyncio.Semaphore:
        return asyncio.Semaphore(_REQUESTS_UNDER_WAY)


class AsyncConversation:
    """`Conversation` for asyncio."""

    add = _awaited(calls.add)
    get = _awaited(calls.get)
    delete = _awaited(calls.delete)

    def __init__(self, client: AsyncClient, conversation_id: str | int) -> None:
        self.id = calls.as_id(conversation_id)
        self._send = client._send
