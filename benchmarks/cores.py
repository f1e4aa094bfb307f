"""Keeping a benchmark to a number of cores."""

import os

CORES = sorted(os.sched_getaffinity(0))


def pin(count: int) -> None:
    """Confine every thread of this process, the rivals' pools too."""
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), CORES[-count:])
