"""Live messages wait here. Those that arrive together share model calls and a trip to the store."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from time import monotonic

from msgspec import Struct

from turntag.engine.pipeline import complete
from turntag.errors import OverloadedError
from turntag.replies import Reply
from turntag.serving import metrics
from turntag.serving.fairness import Shares, Ticket
from turntag.serving.live import LiveLabeller, Result
from turntag.serving.logs import as_reported
from turntag.serving.messages import Message
from turntag.serving.pacing import Pacer

# Past this, messages start another group, which is encoded while the first is in Redis.
_GROUP_SIZE = 48
_COST_OF_A_SHORT_SLICE = 12
# Clients that ask again the moment that they are refused would otherwise take all the time.
_REFUSAL_DELAY_S = 0.05

Deliver = Callable[[list[Result]], None]


class _Group(Struct):
    """Messages that are labelled together, and who gets how many of their results."""

    paced_tenant: str | None
    """Whose messages these are, if they give way. The light ones of all tenants go together."""
    messages: list[Message] = []
    senders: list[tuple[int, Ticket, Deliver]] = []
    cost: int = 0


class LiveQueue:
    """One model's queue. There is no timer: a group takes in messages until its work begins."""

    def __init__(self, labeller: LiveLabeller, pacer: Pacer, shares: Shares) -> None:
        self._labeller = labeller
        self._pacer = pacer
        self._shares = shares
        self._forming: dict[str | None, _Group] = {}
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._encoding: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._groups = metrics.GROUPS.labels(labeller.model.name)
        self._labelled = metrics.UTTERANCES.labels(labeller.model.name, "live")

    def submit(self, tenant: str, messages: Sequence[Message], deliver: Deliver) -> None:
        """Append the messages in order, and later pass the reply or error of each to `deliver`."""
        ticket = self._shares.admit(tenant, messages)
        if not ticket:
            refusals: list[Result] = [OverloadedError("Too many utterances are waiting.")]
            loop = asyncio.get_running_loop()
            loop.call_later(_REFUSAL_DELAY_S, deliver, refusals * len(messages))
            return
        paced_tenant = tenant if ticket.gives_way else None
        group = self._forming.get(paced_tenant)
        if not (group and self._has_room(group, ticket)):
            group = self._forming[paced_tenant] = _Group(paced_tenant)
            if not ticket.gives_way:
                self._pacer.light_groups += 1
                self._pacer.last_light = monotonic()
            # A group has its own task, so that no client's fate can interrupt it.
            self._tasks[id(group)] = asyncio.create_task(self._run(group))
        group.cost += ticket.cost
        group.messages += messages
        group.senders.append((len(messages), ticket, deliver))

    async def label(self, tenant: str, messages: Sequence[Message]) -> list[Result]:
        """`submit`, for a coroutine."""
        results: asyncio.Queue[list[Result]] = asyncio.Queue()
        self.submit(tenant, messages, results.put_nowait)
        return await results.get()

    def _has_room(self, group: _Group, ticket: Ticket) -> bool:
        if not ticket.gives_way:
            return len(group.messages) < _GROUP_SIZE
        limit = _COST_OF_A_SHORT_SLICE if self._pacer.keeps_slices_short() else _GROUP_SIZE
        return group.cost + ticket.cost <= limit

    async def _run(self, group: _Group) -> None:
        try:
            if group.paced_tenant is None:
                results = await self._label_at_once(group)
            else:
                results = await self._label_paced(group, group.paced_tenant)
        except (asyncio.CancelledError, KeyboardInterrupt, SystemExit, GeneratorExit):
            raise
        except BaseException as error:  # noqa: BLE001 - Every sender must get an answer.
            results = [as_reported(error)] * len(group.messages)
        del self._tasks[id(group)]
        start = 0
        for count, ticket, deliver in group.senders:
            self._shares.release(ticket)
            try:
                deliver(results[start : start + count])
            except Exception as error:  # noqa: BLE001 - So must the senders after this one.
                as_reported(error)
            start += count
        self._groups.inc()
        self._labelled.inc(
            sum([len(one.segments) or 1 for one in results if isinstance(one, Reply)])
        )

    async def _label_at_once(self, group: _Group) -> list[Result]:
        labeller, messages = self._labeller, self._close(group)
        try:
            turns = complete(labeller.prepare(messages))
            placements = await labeller.append(messages, turns)
            return complete(labeller.answer(messages, turns, placements))
        finally:
            self._pacer.light_groups -= 1

    async def _label_paced(self, group: _Group, tenant: str) -> list[Result]:
        labeller, pacer = self._labeller, self._pacer
        async with self._encoding[tenant]:  # One group after another, so the first ends first.
            messages = self._close(group)
            turns = await pacer.run(tenant, labeller.prepare(messages))
        placements = await labeller.append(messages, turns)
        return await pacer.run(tenant, labeller.answer(messages, turns, placements))

    def _close(self, group: _Group) -> list[Message]:
        """Let no more messages join the group, and return those that it has."""
        if self._forming.get(group.paced_tenant) is group:
            del self._forming[group.paced_tenant]
        return group.messages
