"""Run many small jobs on all cores, or on an executor of the caller's."""

import gc
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager, nullcontext
from functools import cache
from itertools import batched
from typing import Any

from threadpoolctl import ThreadpoolController, threadpool_limits

from gaitcore.base.errors import GaitError
from gaitcore.base.progress import on_progress, tracked
from gaitcore.base.threads import limit_this_thread, set_thread_count, thread_count

# Jobs travel in about this many batches, and never more than this many in one.
BATCH = 64

_cores_taken = threading.Lock()


def spread[Item, Outcome](
    job: Callable[[Item], Outcome], items: Sequence[Item], executor: Executor | None = None
) -> Iterator[tuple[Item, Outcome]]:
    """Yield (item, job(item)) as the jobs end. The job, the items and the outcomes must be picklable."""
    size = min(len(items) // BATCH + 1, BATCH)
    batches = list(batched(items, size, strict=False))
    workers = min(thread_count(), len(batches))
    if executor is None and workers <= 1:
        for batch in batches:
            yield from zip(batch, _run(job, batch), strict=True)
        return
    with nullcontext(executor) if executor else _local_pool(workers) as pool:
        with warnings.catch_warnings():
            # The first job forks. Python counts the libraries' idle threads too, which do not mind that.
            warnings.filterwarnings("ignore", ".*multi-threaded, use of fork", DeprecationWarning)
            futures = {pool.submit(_run, job, batch): batch for batch in batches}
        try:
            for future in as_completed(futures):
                yield from zip(futures.pop(future), future.result(), strict=True)
        except BrokenExecutor:
            raise GaitError("a worker was killed, perhaps for lack of memory; use fewer threads") from None
        finally:
            if executor is None:
                pool.shutdown(cancel_futures=True)
            for future in futures:
                future.cancel()


def map_in_threads[Item, Outcome](
    job: Callable[[Item], Outcome], items: Sequence[Item], task: str
) -> list[Outcome]:
    """`job(item)` for each item, in order, on all cores. It is for jobs that mostly release Python's lock."""
    with taking_cores() as are_free:
        if not are_free:
            return [_run(job, [item])[0] for item in tracked(items, task, len(items))]
        share = max(thread_count() // max(len(items), 1), 1)
        with ThreadPoolExecutor(thread_count(), initializer=limit_this_thread, initargs=(share,)) as pool:
            try:
                return list(tracked(pool.map(job, items), task, len(items)))
            finally:
                pool.shutdown(cancel_futures=True)


@contextmanager
def taking_cores() -> Iterator[bool]:
    """For work on threads of its own. Says whether there are several cores, which no such work has taken."""
    if thread_count() == 1 or not _cores_taken.acquire(blocking=False):
        yield False
        return
    try:
        # These libraries' threads would spin on those cores.
        with _libraries().limit(limits=1, user_api="blas"), _opencv_on_one_thread():
            yield True
    finally:
        _cores_taken.release()


@contextmanager
def _opencv_on_one_thread() -> Iterator[None]:
    import cv2

    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(before)


@cache
def _libraries() -> ThreadpoolController:
    """Those that are loaded by now, among them NumPy's BLAS. Finding them takes milliseconds."""
    return ThreadpoolController()


def _run[Item, Outcome](job: Callable[[Item], Outcome], batch: Sequence[Item]) -> list[Outcome]:
    with on_progress(lambda *_: None):  # the caller reports the whole, not each job
        return [job(item) for item in batch]


@contextmanager
def _local_pool(workers: int) -> Iterator[Executor]:
    """Forked processes where that is safe, else threads: spawning would run the user's script again.

    It is not safe beside another Python thread, whose locks a child would wait on for ever.
    """
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    if sys.platform != "linux" or threading.active_count() > 1 or multiprocessing.current_process().daemon:
        with ThreadPoolExecutor(workers) as threads:
            yield threads
        return
    # A child would wait for OpenCV's threads, which a fork leaves behind, and for a closed video decoder's,
    # if it collected that as garbage.
    gc.freeze()
    try:
        fork = multiprocessing.get_context("fork")
        with (
            _opencv_on_one_thread(),
            threadpool_limits(1),
            ProcessPoolExecutor(workers, fork, _start_worker) as pool,
        ):
            yield pool
    finally:
        gc.unfreeze()


def _start_worker() -> None:
    """One thread each; and end without a word on Ctrl-C, or when the parent is killed."""
    import multiprocessing

    def follow(parent: Any) -> None:
        parent.join()
        os._exit(1)

    set_thread_count(1)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=follow, args=[multiprocessing.parent_process()], daemon=True).start()
