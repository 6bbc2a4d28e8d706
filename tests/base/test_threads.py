"""One limit reaches every library, and workers are forked only where that is safe."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest

from gaitcore.base import threads
from gaitcore.base.workers import map_in_threads, spread

LIMITED = """
import gaitcore, threadpoolctl
{}
assert {{pool["num_threads"] for pool in threadpoolctl.threadpool_info()}} == {{1}}
assert cv2.getNumThreads() == gaitcore.kernels.thread_count() == 1
assert "torch" not in dir() or torch.get_num_threads() == 1
"""


@pytest.mark.parametrize("order", [1, -1])
def test_the_limit_holds_for_libraries_imported_before_or_after(order):
    steps = ["import cv2, scipy.linalg" + ", torch" * bool(find_spec("torch")), "gaitcore.set_threads(1)"]
    environment = os.environ | dict.fromkeys(threads.VARIABLES, "2")
    subprocess.run(
        [sys.executable, "-c", LIMITED.format("\n".join(steps[::order]))], env=environment, check=True
    )


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_workers_are_forked_without_a_warning_beside_the_libraries_threads():
    script = """
import os, numpy, gaitcore
from gaitcore.base.workers import spread
def process(_): return os.getpid()
gaitcore.set_threads(2)
gaitcore.kernels.l1_search.distances(numpy.zeros((5000, 8)), numpy.zeros(8))
for _ in range(2):
    assert os.getpid() not in dict(spread(process, range(4))).values()
"""
    done = subprocess.run([sys.executable, "-W", "always", "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_nothing_is_forked_beside_another_python_thread(monkeypatch):
    monkeypatch.setattr(threads, "_count", 2)
    (other := threading.Timer(60, print)).start()
    try:
        assert set(dict(spread(lambda _: os.getpid(), range(4))).values()) == {os.getpid()}
    finally:
        other.cancel()
        other.join()


def test_threads_keep_the_order_nest_and_pass_errors_on(monkeypatch):
    monkeypatch.setattr(threads, "_count", 2)
    with pytest.raises(ZeroDivisionError):
        map_in_threads(lambda n: 1 / n, [1, 0, 2], "dividing")
    assert map_in_threads(lambda n: sum(map_in_threads(abs, range(n), "")), range(5), "") == [0, 0, 1, 3, 6]


def test_a_limit_for_one_thread_leaves_the_others_alone():
    before = threads.thread_count()
    threads.set_thread_count(4)
    try:
        with ThreadPoolExecutor(1, initializer=threads.limit_this_thread, initargs=(2,)) as pool:
            assert (pool.submit(threads.thread_count).result(), threads.thread_count()) == (2, 4)
    finally:
        threads.set_thread_count(before)
