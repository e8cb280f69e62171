"""The Python clients, against a server over Redis."""

import asyncio
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from benchmarks.bench import Bench
from benchmarks.jobs import rate
from benchmarks.report import Report, ratios, spread
from benchmarks.workload import Message
from turntag import AsyncClient, Client

_TASKS = 64
_HTTPX = "httpx alone, one at a time"
_CLIENT = "`Client`, one at a time"
_ASYNC_CLIENT = f"`AsyncClient`, {_TASKS} tasks"


def run(bench: Bench, report: Report) -> None:
    few, some, many = (bench.size(count) for count in (3_000, 15_000, 30_000))
    messages = list(bench.workload.spread(some, 2 * _TASKS))
    conversations = bench.workload.repeated(many)
    with ExitStack() as stack:
        start = stack.enter_context
        server = start(bench.server(start(bench.redis())))
        client = start(Client(server.url))
        bulk_client = start(Client(start(bench.server()).url))  # No live traffic paces this one.
        loop, async_client = start(asyncio.Runner()), AsyncClient(server.url)
        stack.callback(lambda: loop.run(async_client.aclose()))
        jobs: dict[str, tuple[int, Callable[[], object]]] = {
            _HTTPX: (few, lambda: [server.say(at, **row) for at, row in messages[:few]]),
            _CLIENT: (few, partial(_add, client, messages[:few])),
            _ASYNC_CLIENT: (some, lambda: loop.run(_add_in_tasks(async_client, messages))),
            "`Client.label_many`": (many, lambda: list(bulk_client.label_many(conversations))),
        }
        rates = bench.take_turns({name: partial(rate, *job) for name, job in jobs.items()})
    for name, limit in {_CLIENT: 2, _ASYNC_CLIENT: 5}.items():
        against_httpx = ratios(rates[name], rates[_HTTPX])
        report.target(f"{name}, against httpx alone", against_httpx, "at least", limit)
    rows = ([name, spread(values)] for name, values in rates.items())
    report.table("Python clients", ["Client", "Utterances a second"], rows)


def _add(client: Client, messages: list[Message]) -> None:
    for conversation_id, utterance in messages:
        client.conversation(conversation_id).add(**utterance)


async def _add_in_tasks(client: AsyncClient, messages: list[Message]) -> None:
    async def add(share: list[Message]) -> None:
        for conversation_id, utterance in share:
            await client.conversation(conversation_id).add(**utterance)

    await asyncio.gather(*(add(messages[at::_TASKS]) for at in range(_TASKS)))
