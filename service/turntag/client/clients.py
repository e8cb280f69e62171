"""The blocking client and the asyncio one. Both take their methods from `calls`."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator
from functools import cached_property, wraps
from ssl import SSLContext
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

import httpx

from turntag.client import calls
from turntag.client.attempts import Attempts
from turntag.client.calls import Call
from turntag.errors import InvalidInputError
from turntag.results import Label
from turntag.utterances import Utterance

P = ParamSpec("P")
T = TypeVar("T")
Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)

# httpx walks its whole queue for each request, so tasks beyond this many wait outside it.
_REQUESTS_UNDER_WAY = 16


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


class _BaseClient(Generic[Http]):
    _http_class: type[Http]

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
        if not re.match(r"https?://[^/\s]", url, re.IGNORECASE):
            raise InvalidInputError("The URL must be like http://host:port or https://host.")
        headers = {"Content-Type": "application/json"}
        if api_key is not None:
            if not re.fullmatch("[!-~]+", api_key):  # Or httpx would quote the key in its error.
                raise InvalidInputError("An API key is ASCII, with no space or line break.")
            headers["Authorization"] = f"Bearer {api_key}"
        self._retries = retries
        self._query = {} if model is None else {"model": model}
        self._http: Http = self._http_class(
            base_url=url,
            headers=headers,
            timeout=httpx.Timeout(timeout_s, pool=None),
            verify=verify,
        )

    def _request(self, call: Call[Any]) -> httpx.Request:
        query = {**self._query, **call.query} or None
        return self._http.build_request(call.method, call.path, content=call.body, params=query)


class Client(_BaseClient[httpx.Client]):
    """Labels on a turntag server, and retries safely. Threads may share one."""

    _http_class = httpx.Client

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
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, call: Call[T]) -> T:
        request, attempts = self._request(call), Attempts(call, self._retries)
        while True:
            with attempts.attempt():
                return attempts.read(self._http.send(request))
            time.sleep(attempts.pause())


class Conversation:
    """A conversation that the server keeps."""

    add = _blocking(calls.add)
    get = _blocking(calls.get)
    delete = _blocking(calls.delete)

    def __init__(self, client: Client, conversation_id: str | int) -> None:
        self.id = calls.as_id(conversation_id)
        self._send = client._send


class AsyncClient(_BaseClient[httpx.AsyncClient]):
    """`Client` for asyncio."""

    _http_class = httpx.AsyncClient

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
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def _send(self, call: Call[T]) -> T:
        request, attempts = self._request(call), Attempts(call, self._retries)
        while True:
            with attempts.attempt():
                async with self._places:
                    return attempts.read(await self._http.send(request))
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
