"""Runs heavy work on the event loop, in slices so short that light messages hardly wait.

A thread would be worse. It would hold the GIL for milliseconds each time that the loop let go of
it, which is several times in every request. Only a long text goes to a thread, because the encoder
cannot pause within a text, and does not hold the GIL.
"""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterator
from itertools import chain
from time import monotonic, perf_counter, thread_time
from typing import Generic, TypeVar

from turntag.engine.pipeline import Steps

_SHORTEST_SLICE_S = 0.0004
_LONGEST_SLICE_S = 0.005
_SHORT_SLICES_FOR_S = 1.0  # After a light message.
_PAUSE_S = 0.002  # The loop counts whole milliseconds, so a pause of one can be none.
_CHARACTERS_PER_S = 12_000_000  # About what the encoder reads, to tell which steps fit a slice.
_FIRST_WEIGHT_PER_S = 400_000.0

T = TypeVar("T")
R = TypeVar("R")


class _Job(Generic[R]):
    """Steps that are being taken."""

    result: R

    def __init__(self, steps: Steps[R]) -> None:
        self._steps = steps
        self.next_characters = 0
        self.seconds = 0.0
        self.is_done = False

    def take_step(self) -> None:
        started = perf_counter()
        try:
            self.next_characters = next(self._steps)
        except StopIteration as end:
            self.result, self.is_done = end.value, True
        self.seconds += perf_counter() - started


class Pacer:
    """Gives heavy work the time that light messages leave, and at least a quarter of all.

    Tenants take slices in turn, however many jobs each has.
    """

    def __init__(self) -> None:
        self.light_groups = 0
        """How many groups of light messages are under way. The queues keep this up to date."""
        self.last_light = 0.0
        """When the last of them began, by `monotonic`."""
        self._turn = asyncio.Lock()
        self._tenants_turn: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._slice_s = _SHORTEST_SLICE_S
        self._used_s = _SHORTEST_SLICE_S

    def keeps_slices_short(self) -> bool:
        return monotonic() - self.last_light < _SHORT_SLICES_FOR_S

    async def run(self, tenant: str, steps: Steps[R]) -> R:
        """Take all the steps, and return their result."""
        job = _Job(steps)
        await self._work_on(tenant, job)
        return job.result

    async def map(
        self, tenant: str, work: Callable[[list[T]], Steps[R]], items: Iterator[tuple[int, T]]
    ) -> AsyncIterator[R]:
        """Do `work` on as many items at a time as fit a slice. Each item follows its weight."""
        weight_per_s = _FIRST_WEIGHT_PER_S

        def take_and_work(rest: Iterator[tuple[int, T]]) -> Steps[tuple[int, R]]:
            taken, total, allowed = list[T](), 0, self._slice_s * weight_per_s
            for weight, item in rest:
                taken.append(item)
                total += weight
                if total >= allowed:
                    break
            return total, (yield from work(taken))

        for first in items:
            job = _Job(take_and_work(chain([first], items)))
            await self._work_on(tenant, job)
            total, result = job.result
            # Rise slowly, since the next items may take much longer for their weight.
            weight_per_s = min(2 * weight_per_s, total / job.seconds)
            yield result

    async def _work_on(self, tenant: str, job: _Job[R]) -> None:
        while not job.is_done:
            async with self._tenants_turn[tenant], self._turn:
                if self._is_slice_over():
                    self._slice_s, self._used_s = await self._give_way(), 0.0
                while not (job.is_done or self._is_slice_over()):
                    before = job.seconds
                    if job.next_characters > self._slice_s * _CHARACTERS_PER_S:
                        await asyncio.to_thread(job.take_step)
                    else:
                        job.take_step()
                    self._used_s += job.seconds - before

    def _is_slice_over(self) -> bool:
        return self._used_s > self._slice_s / 2  # Another step would probably overrun it.

    async def _give_way(self) -> float:
        """Let others run, and return how many seconds the next slice may take."""
        await asyncio.sleep(0)
        # A client that has just had its answer may be sending again already.
        if self.light_groups or monotonic() - self.last_light < _PAUSE_S:
            before = thread_time()
            await asyncio.sleep(_PAUSE_S)
            light_s = thread_time() - before
            return min(max(light_s / 3, _SHORTEST_SLICE_S), _LONGEST_SLICE_S)
        return _SHORTEST_SLICE_S if self.keeps_slices_short() else _LONGEST_SLICE_S
