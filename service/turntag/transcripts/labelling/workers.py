"""Spreads a labeller's two steps over processes. Batches are the same for any number of them."""

import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import cache, partial
from threading import Thread
from typing import Any, TypeVar

from turntag.engine.bundle import Bundle
from turntag.errors import SetupError
from turntag.transcripts.labelling.batches import Batch
from turntag.transcripts.labelling.labeller import Encoded, Labeller, Starts, load_labeller
from turntag.transcripts.shape import Labelled, Shape

T = TypeVar("T")

# A forked worker shares the loaded model and starts at once. Elsewhere, forking is not safe.
_FORKS = sys.platform == "linux"
# The work that is done in the time that workers take to start, in characters of text.
_SMALL_INPUT = 600_000 if _FORKS else 6_000_000
_CHARACTERS_PER_ROW = 30
_MAX_BYTES_SENT_BACK = 64 << 20
# The pool's threads need the GIL for each piece of a batch, and a worker waits as long as they do.
_GIL_WAIT_S = 0.0003

_labeller: Labeller
"""A worker's own."""


class Workers:
    """Without a pool, or until the input proves large, the work is done in this process."""

    def __init__(
        self, load: Callable[[], Labeller], pool: ProcessPoolExecutor | None = None, count: int = 1
    ) -> None:
        self._load = load
        self._count = count
        self._pool_if_large = pool
        self._pool: ProcessPoolExecutor | None = None

    @property
    def labeller(self) -> Labeller:
        return self._load()

    def encode_ahead(self, batches: Iterable[Batch]) -> Iterator[Batch | Encoded]:
        """While the input is read, encode as much of it as the other cores have time for."""
        waiting: deque[Batch | Encoded | Future[Encoded]] = deque()
        work = 0
        for batch in batches:
            work += batch.characters + batch.rows * _CHARACTERS_PER_ROW
            if work > _SMALL_INPUT and self._pool_if_large:
                self._load()  # Before the first task forks the workers, so that they share it.
                self._pool = self._pool_if_large
            has_room = sum(map(_is_running, waiting)) < self._count
            waiting.append(self._pool.submit(_encode, batch) if self._pool and has_room else batch)
            while waiting and not _is_running(waiting[0]):
                yield _result(waiting.popleft())
        yield from map(_result, waiting)

    def encode(self, batches: Iterable[Batch | Encoded]) -> Iterator[Encoded]:
        def start(batch: Batch | Encoded) -> Encoded | Future[Encoded]:
            if isinstance(batch, Encoded):
                return batch
            return self._pool.submit(_encode, batch) if self._pool else self.labeller.encode(batch)

        return self._in_order(map(start, batches))

    def label(
        self,
        batches: Iterable[tuple[Encoded, Starts]],
        shape: Shape,
        render: Callable[[list[Labelled]], T],
    ) -> Iterator[Iterable[T]]:
        """For each batch, what `render` makes of its rows."""

        def start(encoded: Encoded, starts: Starts) -> Iterable[T] | Future[Iterable[T]]:
            if self._pool and encoded.most_bytes <= _MAX_BYTES_SENT_BACK:
                return self._pool.submit(_label, encoded, starts, shape, render)
            return map(render, self.labeller.label(encoded, starts, shape))

        return self._in_order(start(*batch) for batch in batches)

    def _in_order(self, started: Iterable[T | Future[T]]) -> Iterator[T]:
        """Keeps enough work under way that no worker waits."""
        waiting: deque[T | Future[T]] = deque()
        for work in started:
            waiting.append(work)
            if len(waiting) > (self._count if self._pool else 0):
                yield _result(waiting.popleft())
        yield from map(_result, waiting)


@contextmanager
def start_workers(bundle: Bundle, count: int, *, split: bool, top_k: int) -> Iterator[Workers]:
    """Nothing is loaded or started before there is work. The caller must have no other threads."""
    load = partial(load_labeller, bundle, split, top_k)
    load_once = cache(load)
    if count == 1:
        yield Workers(load_once)
        return
    context = multiprocessing.get_context("fork" if _FORKS else "spawn")
    pool = ProcessPoolExecutor(count, context, _become_worker, (load_once if _FORKS else load,))
    usual_wait_s = sys.getswitchinterval()
    sys.setswitchinterval(_GIL_WAIT_S)
    try:
        yield Workers(load_once, pool, count)
    except BrokenProcessPool as error:
        cause = "A worker was killed, perhaps for lack of memory. Try fewer --workers."
        raise SetupError(cause) from error
    finally:
        pool.shutdown(cancel_futures=True)
        sys.setswitchinterval(usual_wait_s)


def _is_running(work: object) -> bool:
    return isinstance(work, Future) and not work.done()


def _result(work: Any) -> Any:
    """Work is either done in this process, or a future."""
    return work.result() if isinstance(work, Future) else work


def _become_worker(load: Callable[[], Labeller]) -> None:
    global _labeller
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent winds the work up.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    Thread(target=_exit_with_parent, daemon=True).start()
    _labeller = load()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _encode(batch: Batch) -> Encoded:
    return _labeller.encode(batch)


def _label(
    encoded: Encoded, starts: Starts, shape: Shape, render: Callable[[list[Labelled]], Any]
) -> Iterable[Any]:
    return list(map(render, _labeller.label(encoded, starts, shape)))
