"""One limit on threads, for every library that gaitcore computes with."""

import os
import sys
import threading
from collections.abc import Callable

from gaitcore.base.errors import ArrayError

# A library that is loaded later reads its limit from one of these.
VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")

_count = os.process_cpu_count() or 1
_listeners: list[Callable[[int], None]] = []
_limit_listeners: list[Callable[[int], None]] = []
_this_thread = threading.local()


def thread_count() -> int:
    """How many threads gaitcore uses: by default, one for each core this process may run on."""
    return min(_count, getattr(_this_thread, "most", _count))


def limit_this_thread(count: int) -> None:
    """Let the calling thread start no more than `count`, as one of several that share the cores."""
    _this_thread.most = count
    for listener in _limit_listeners:
        listener(count)


def on_thread_limit(listener: Callable[[int], None]) -> None:
    """Call `listener` on each thread that limits itself from now on, with that limit."""
    _limit_listeners.append(listener)


def on_thread_count(listener: Callable[[int], None]) -> None:
    """Call `listener` with the thread count now, and whenever it changes."""
    _listeners.append(listener)
    listener(_count)


def set_thread_count(count: int) -> None:
    """Limit gaitcore's own threads; `set_threads` limits the libraries too."""
    global _count
    if not 1 <= count <= 1024:
        raise ArrayError(f"the thread count is {count}; it must be from 1 to 1024")
    _count = int(count)
    for listener in _listeners:
        listener(_count)


def set_threads(count: int) -> None:
    """Use at most `count` threads or worker processes. The default is one for each core.

    It holds for the kernels, batch work, video decoding, OpenCV, BLAS and PyTorch, whether they are imported
    before or after. To that end it sets OMP_NUM_THREADS and its like, which child processes inherit.

    Parameters
    ----------
    count
        From 1 to 1024.

    Raises
    ------
    GaitError
        If it is outside that range.

    Examples
    --------
    >>> cores = thread_count()
    >>> set_threads(1)
    >>> thread_count()
    1
    >>> set_threads(cores)
    """
    set_thread_count(count)
    os.environ.update(dict.fromkeys(VARIABLES, str(_count)))
    import cv2
    from threadpoolctl import threadpool_limits

    cv2.setNumThreads(_count)
    threadpool_limits(_count)
    if (torch := sys.modules.get("torch")) is not None:
        torch.set_num_threads(_count)
