"""How much memory a process holds. A megabyte is 2**20 bytes, as in the server's limits."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import psutil

MEGABYTE = 2**20

_SAMPLE_S = 0.01


def megabytes(pid: int) -> float:
    return psutil.Process(pid).memory_info().rss / MEGABYTE


def peak_megabytes(pid: int, work: Callable[[], object]) -> float:
    """The most that the process was seen to hold while `work` ran."""
    peak = megabytes(pid)
    with ThreadPoolExecutor() as pool:
        working = pool.submit(work)
        while not wait([working], _SAMPLE_S).done:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, megabytes(pid))
    working.result()
    return peak
