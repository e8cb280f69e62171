"""Runs bulk work on the event loop, in slices so short that live requests hardly wait.

A thread would be worse. It would hold the GIL for milliseconds each time that the loop let go of
it, which is several times in every request.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from time import monotonic, perf_counter, thread_time
from typing import TypeVar

from turntag.api.live import LiveLabeller

_LIVE_FOR_S = 1.0  # Slices stay short for this long after a live request.
_SHORTEST_SLICE_S = 0.0004
_LONGEST_SLICE_S = 0.005
_PAUSE_S = 0.002  # The loop counts whole milliseconds, so a pause of one can be none.
_FIRST_WEIGHT = 2000.0

T = TypeVar("T")
R = TypeVar("R")


class Pacer:
    """Gives bulk work the time that live traffic leaves, and at least a quarter of all."""

    def __init__(self, queues: list[LiveLabeller]) -> None:
        self._queues = queues
        self._turn = asyncio.Lock()

    async def map(
        self, work: Callable[[list[T]], R], items: Iterator[tuple[int, T]]
    ) -> AsyncIterator[R]:
        """Call `work` on one slice of the items after another. Each item follows its weight."""
        weight_per_s = _FIRST_WEIGHT / _LONGEST_SLICE_S
        while True:
            allowed = await self._wait_for_turn() * weight_per_s
            started, taken, total = perf_counter(), list[T](), 0
            for weight, item in items:
                taken.append(item)
                total += weight
                if total >= allowed:
                    break
            if not taken:
                return
            if total > 2 * _LONGEST_SLICE_S * weight_per_s:  # One item is too much for a slice.
                result = await asyncio.to_thread(work, taken)
            else:
                result = work(taken)
            # Rise slowly, since the next items may be much dearer for their weight.
            weight_per_s = min(2 * weight_per_s, total / (perf_counter() - started))
            yield result

    async def _wait_for_turn(self) -> float:
        """Let others run, and return how many seconds the next slice may take."""
        async with self._turn:
            await asyncio.sleep(0)
            quiet_s = monotonic() - max(queue.last_used for queue in self._queues)
            # A client that has just had its answer may be sending again already.
            if quiet_s < _PAUSE_S or any(queue.is_busy for queue in self._queues):
                before = thread_time()
                await asyncio.sleep(_PAUSE_S)
                live_s = thread_time() - before
                return min(max(live_s / 3, _SHORTEST_SLICE_S), _LONGEST_SLICE_S)
            return _SHORTEST_SLICE_S if quiet_s < _LIVE_FOR_S else _LONGEST_SLICE_S
