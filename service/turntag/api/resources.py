"""How much of the machine a worker takes."""

import ctypes
import gc
import os
import platform
from pathlib import Path

from turntag.api.wire import MEGABYTE

_MAX_THREADS = 4
_CGROUP = Path("/sys/fs/cgroup")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # From glibc's malloc.h.


def default_threads(workers: int, cgroup: Path = _CGROUP) -> int:
    """Half of a worker's share of the CPU limit. ONNX Runtime would take every core of the host."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        if (cgroup / files[0]).exists():
            quota, period = " ".join((cgroup / file).read_text() for file in files).split()
            if quota.isdigit():
                cpus = min(cpus, int(quota) // int(period))
    return max(1, min(_MAX_THREADS, cpus // workers // 2))


def settle_memory() -> None:
    """Call once the models are loaded, and before any thread starts."""
    gc.freeze()  # Or each full collection would walk every loaded module.
    if platform.libc_ver()[0] == "glibc":
        glibc = ctypes.CDLL(None)
        glibc.malloc_trim(0)  # It keeps what computing the models' tables took: a fifth of all.
        # Keep what a long text takes, once for all threads, and give back anything larger.
        glibc.mallopt(_M_ARENA_MAX, 1)
        glibc.mallopt(_M_MMAP_THRESHOLD, 10 * MEGABYTE)
        glibc.mallopt(_M_TRIM_THRESHOLD, 48 * MEGABYTE)
