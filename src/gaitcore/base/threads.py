"""One limit on threads, for every library that gaitcore computes with."""

import os
from collections.abc import Callable

from gaitcore.base.errors import ArrayError

_count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_listeners: list[Callable[[int], None]] = []


def thread_count() -> int:
    """How many threads gaitcore uses: by default, one for each core this process may run on."""
    return _count


def on_thread_count(listener: Callable[[int], None]) -> None:
    """Call `listener` with the thread count now, and whenever it changes."""
    _listeners.append(listener)
    listener(_count)


def set_thread_count(count: int) -> None:
    """Limit gaitcore's own threads; `set_threads` limits OpenCV and BLAS too."""
    global _count
    if not 1 <= count <= 1024:
        raise ArrayError(f"the thread count is {count}; it must be from 1 to 1024")
    _count = int(count)
    for listener in _listeners:
        listener(_count)


def set_threads(count: int) -> None:
    """Use at most `count` threads or worker processes: in the kernels, OpenCV, BLAS and batch reading."""
    import cv2
    from threadpoolctl import threadpool_limits

    set_thread_count(count)
    cv2.setNumThreads(_count)
    threadpool_limits(_count)
