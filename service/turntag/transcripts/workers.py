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
from functools import partial
from threading import Thread
from typing import Any, TypeVar

from turntag.engine.bundle import Bundle
from turntag.errors import SetupError
from turntag.transcripts.batches import Batch
from turntag.transcripts.labeller import Encoded, Labeller, Starts, load_labeller
from turntag.transcripts.shape import Labelled, Shape

T = TypeVar("T")

# A forked worker shares the loaded model and starts at once. Elsewhere, forking is not safe.
_FORKS = sys.platform == "linux"
_BATCHES_OF_A_SMALL_FILE = 3 if _FORKS else 25
_MAX_BYTES_SENT_BACK = 64 << 20

_labeller: Labeller
"""A worker's own."""


class Workers:
    """Without a pool, or until the input proves large, the work is done in this process."""

    def __init__(
        self, labeller: Labeller, pool: ProcessPoolExecutor | None = None, count: int = 1
    ) -> None:
        self.labeller = labeller
        self._count = count
        self._pool_if_large = pool
        self._pool: ProcessPoolExecutor | None = None

    def encode_ahead(self, batches: Iterable[Batch]) -> Iterator[Batch | Encoded]:
        """While the input is read, encode as much of it as the other cores have time for."""
        waiting: deque[Batch | Encoded | Future[Encoded]] = deque()
        for number, batch in enumerate(batches):
            if number == _BATCHES_OF_A_SMALL_FILE:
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
    """No process starts before there is work for it. The caller must have no other threads."""
    load = partial(load_labeller, bundle, split, top_k)
    labeller = load()
    if count == 1:
        yield Workers(labeller)
        return
    context = multiprocessing.get_context("fork" if _FORKS else "spawn")
    inherited = (lambda: labeller) if _FORKS else load
    pool = ProcessPoolExecutor(count, context, _become_worker, (inherited,))
    try:
        yield Workers(labeller, pool, count)
    except BrokenProcessPool as error:
        cause = "A worker was killed, perhaps for lack of memory. Try fewer --workers."
        raise SetupError(cause) from error
    finally:
        pool.shutdown(cancel_futures=True)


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
