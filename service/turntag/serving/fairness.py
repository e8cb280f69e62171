"""Shares one model's queue between tenants, and decides whose messages have to give way."""

from collections import defaultdict
from collections.abc import Sequence
from time import monotonic

from msgspec import Struct

from turntag.engine.sentences import estimate_sentences
from turntag.serving.messages import Message

# A message takes one place in the queue, and one more for each this many characters. Its cost in
# time is the same number, plus half of its sentences if it is split.
_CHARACTERS_PER_PLACE = 256
# A message that costs more than this is heavy, and so are messages sent together that cost more.
_HEAVY_MESSAGE = 16
_HEAVY_TOGETHER = 192
# A tenant is busy while its light messages under way cost more than this, and for a while after.
_BUSY_COST = 16
_REMEMBERED_S = 1.0


class _Account(Struct, gc=False):
    """What one tenant has under way: its light messages, or its heavy ones."""

    places: int = 0
    cost: int = 0
    busy_until: float = 0.0


class Ticket(Struct, gc=False):
    """Admits messages that were sent together."""

    account: _Account
    places: int
    cost: int
    gives_way: bool
    """Whether they run in the time that other messages leave."""


class Shares:
    """A full queue refuses only those who hold their share of it already."""

    def __init__(self, places: int) -> None:
        self._capacity = self._free = places
        self._accounts: defaultdict[tuple[str, bool], _Account] = defaultdict(_Account)
        self._modest_tenant = ""  # The last that sent a light message and was not busy.
        self._modest_until = 0.0

    def admit(self, tenant: str, messages: Sequence[Message]) -> Ticket | None:
        """A ticket, which has to be released, or `None` if the messages are refused."""
        places, cost, is_heavy = _weigh(messages)
        account = self._accounts[tenant, is_heavy]
        if self._free <= 0:
            holders = sum(other.places > 0 for other in self._accounts.values())
            if account.places * holders >= self._capacity:
                return None
        self._free -= places
        account.places += places
        account.cost += cost
        return Ticket(account, places, cost, is_heavy or self._crowds_others(tenant, account))

    def release(self, ticket: Ticket) -> None:
        self._free += ticket.places
        ticket.account.places -= ticket.places
        ticket.account.cost -= ticket.cost

    def _crowds_others(self, tenant: str, account: _Account) -> bool:
        """Whether this tenant is busy, while another asks for little."""
        now = monotonic()
        if account.cost > _BUSY_COST:
            account.busy_until = now + _REMEMBERED_S
        if now < account.busy_until:
            return now < self._modest_until and tenant != self._modest_tenant
        self._modest_tenant, self._modest_until = tenant, now + _REMEMBERED_S
        return False


def _weigh(messages: Sequence[Message]) -> tuple[int, int, bool]:
    """Their places, their cost, and whether they are heavy."""
    places = total = 0
    is_heavy = False
    for message in messages:
        utterance = message.utterance
        cost = 1 + len(utterance.text) // _CHARACTERS_PER_PLACE
        places += cost
        if utterance.split and cost <= _HEAVY_MESSAGE:
            cost += estimate_sentences(utterance.text) // 2
        total += cost
        is_heavy = is_heavy or cost > _HEAVY_MESSAGE
    return places, total, is_heavy or total > _HEAVY_TOGETHER
