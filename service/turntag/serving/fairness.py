"""Shares a queue's places between tenants, and decides whose messages have to give way.

Cost is counted in short messages. Heavy messages always give way to light ones, and so do the
light messages of a busy tenant while another tenant asks for little.
"""

from collections import defaultdict
from collections.abc import Sequence
from time import monotonic

from msgspec import Struct

from turntag.engine.sentences import estimate_sentences
from turntag.serving.messages import Message

_CHARACTERS_PER_PLACE = 256
_SENTENCES_PER_COST = 3
_HEAVY_MESSAGE = 8
# What a tenant's light messages under way may cost beyond one each. Any more count as heavy.
_MAX_SURPLUS = 64
# A tenant is busy if its light messages under way cost more than this, and else modest.
_BUSY_COST = 16
_BUSY_FOR_S = 1.0
_MODEST_FOR_S = 60.0


class _Account(Struct, gc=False):
    """What one tenant has under way: its light messages, or its heavy ones."""

    places: int = 0
    cost: int = 0
    messages: int = 0


class Ticket(Struct, gc=False):
    """Admits messages that were sent together."""

    account: _Account
    places: int
    cost: int
    messages: int
    gives_way: bool
    """Whether they run in the time that other messages leave."""


class Demand:
    """Which of a worker's tenants have lately been busy, and which modest."""

    def __init__(self) -> None:
        self._busy_until: defaultdict[str, float] = defaultdict(float)
        self._modest_until: dict[str, float] = {}
        self._anyone_modest_until = 0.0

    def crowds_others(self, tenant: str) -> bool:
        """Whether a tenant is busy while another is modest."""
        return monotonic() < min(self._busy_until[tenant], self._anyone_modest_until)

    def note(self, tenant: str, cost_under_way: int) -> bool:
        """Note what a tenant's light messages cost, and tell whether it `crowds_others`."""
        now = monotonic()
        if cost_under_way > _BUSY_COST:
            self._busy_until[tenant] = now + _BUSY_FOR_S
            if self._modest_until.pop(tenant, None):
                self._anyone_modest_until = max(self._modest_until.values(), default=0.0)
        elif now >= self._busy_until[tenant]:
            self._anyone_modest_until = self._modest_until[tenant] = now + _MODEST_FOR_S
            return False
        return now < self._anyone_modest_until


class Shares:
    """One queue's places. When it is full, it refuses only those who hold their share of it."""

    def __init__(self, places: int, demand: Demand) -> None:
        self._capacity = self._free = places
        self._demand = demand
        self._light: defaultdict[str, _Account] = defaultdict(_Account)
        self._heavy: defaultdict[str, _Account] = defaultdict(_Account)

    def admit(self, tenant: str, messages: Sequence[Message]) -> Ticket | None:
        """A ticket, which has to be released, or `None` if the messages are refused."""
        places, cost, is_heavy = _weigh(messages)
        count, account = len(messages), self._light[tenant]
        if cost > count and account.cost + cost - account.messages - count > _MAX_SURPLUS:
            is_heavy = True
        if is_heavy:
            account = self._heavy[tenant]
        if self._free <= 0 and self._holds_its_share(account):
            return None
        self._free -= places
        account.places += places
        account.cost += cost
        account.messages += count
        gives_way = is_heavy or self._demand.note(tenant, account.cost)
        return Ticket(account, places, cost, count, gives_way)

    def release(self, ticket: Ticket) -> None:
        self._free += ticket.places
        ticket.account.places -= ticket.places
        ticket.account.cost -= ticket.cost
        ticket.account.messages -= ticket.messages

    def _holds_its_share(self, account: _Account) -> bool:
        accounts = [*self._light.values(), *self._heavy.values()]
        return account.places * sum(other.places > 0 for other in accounts) >= self._capacity


def _weigh(messages: Sequence[Message]) -> tuple[int, int, bool]:
    """Their places in the queue, their cost in time, and whether any is heavy."""
    places = total = 0
    is_heavy = False
    for message in messages:
        utterance = message.utterance
        cost = 1 + len(utterance.text) // _CHARACTERS_PER_PLACE
        places += cost
        if utterance.split and cost <= _HEAVY_MESSAGE:
            cost += estimate_sentences(utterance.text) // _SENTENCES_PER_COST
        total += cost
        is_heavy = is_heavy or cost > _HEAVY_MESSAGE
    return places, total, is_heavy
