import asyncio
import inspect
from contextlib import ExitStack

import pytest

from turntag import AsyncClient, Client
from turntag.client import AsyncConversation


class Blocking:
    """Lets a test call an `AsyncClient` as it calls a `Client`."""

    def __init__(self, target, runner):
        self._target, self._runner = target, runner

    def __getattr__(self, name):
        return lambda *args, **kwargs: self._finish(getattr(self._target, name)(*args, **kwargs))

    def _finish(self, result):
        if isinstance(result, AsyncConversation):
            return Blocking(result, self._runner)
        if inspect.isasyncgen(result):
            return iter(lambda: self._runner.run(_next(result)), None)
        return self._runner.run(result)


async def _next(generator):
    return await anext(generator, None)


@pytest.fixture(params=[Client, AsyncClient])
def connect(request):
    """Makes a client of each kind in turn, and closes it after the test."""
    with ExitStack() as stack:

        def make(url, **options):
            client = request.param(url, **{"timeout_s": 90} | options)
            if isinstance(client, Client):
                return stack.enter_context(client)
            client = Blocking(client, stack.enter_context(asyncio.Runner()))
            stack.callback(client.aclose)
            return client

        yield make


@pytest.fixture
def client(connect, server):
    return connect(server.url)
