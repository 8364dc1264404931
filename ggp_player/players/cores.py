"""Count the cores that this process may use."""

import contextlib
import os
from pathlib import Path

_CONTAINER_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def available_cores() -> int:
    """Heed `taskset`, and a container's quota of processor time."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # Without a quota the file is missing, or says "max".
    with contextlib.suppress(OSError, ValueError):
        quota, period = map(int, _CONTAINER_QUOTA.read_text().split())
        cores = min(cores or 1, quota // period)
    return max(cores or 1, 1)
