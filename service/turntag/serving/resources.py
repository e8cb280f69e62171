"""How much of the machine a worker takes."""

import ctypes
import gc
import os
import platform
import sys
from contextlib import suppress
from pathlib import Path

if sys.platform != "win32":
    import resource

_MEGABYTE = 1024 * 1024
_MAX_THREADS = 4
_MAX_OPEN_FILES = 65_536
_CGROUP = Path("/sys/fs/cgroup")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # From glibc's malloc.h.


def default_threads(workers: int, cgroup: Path = _CGROUP) -> int:
    """Half of a worker's share of the CPU limit. ONNX Runtime would take every core of the host."""
    return max(1, min(_MAX_THREADS, usable_cpus(cgroup) // workers // 2))


def usable_cpus(cgroup: Path = _CGROUP) -> int:
    """The cores that this process may use, within its container's limit."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        if (cgroup / files[0]).exists():
            quota, period = " ".join((cgroup / file).read_text() for file in files).split()
            if quota.isdigit():
                cpus = min(cpus, int(quota) // int(period))
    return max(1, cpus)


def allow_more_open_files() -> None:
    """Each connection is an open file, and the usual limit of 1,024 is only a default."""
    if sys.platform != "win32":
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _MAX_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _MAX_OPEN_FILES)
        with suppress(ValueError):  # macOS may allow fewer than its hard limit says.
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def open_file_limit() -> int:
    if sys.platform == "win32":
        return _MAX_OPEN_FILES
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]


def settle_memory() -> None:
    """Call once the models are loaded, and before any request."""
    gc.freeze()  # Or each full collection would walk every loaded module.
    if platform.libc_ver()[0] == "glibc":
        glibc = ctypes.CDLL(None)
        glibc.malloc_trim(0)  # Give back the memory that loading the models needed.
        # Keep enough memory for one long text, shared by all threads. Give back anything more.
        glibc.mallopt(_M_ARENA_MAX, 1)
        glibc.mallopt(_M_MMAP_THRESHOLD, 10 * _MEGABYTE)
        glibc.mallopt(_M_TRIM_THRESHOLD, 48 * _MEGABYTE)
