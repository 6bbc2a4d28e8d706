import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from gaitcore.base.errors import ArrayError
from gaitcore.base.threads import set_thread_count
from gaitcore.kernels import runtime
from gaitcore.kernels.l1_search import distances

GALLERY = np.random.default_rng(0).random((5000, 8), np.float32)


def threaded_work(_=None):
    return distances(GALLERY, GALLERY[:4])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_kernels_work_after_a_fork_from_a_busy_process(three_threads):
    wanted = threaded_work()
    with ThreadPoolExecutor(1) as busy:
        busy.map(threaded_work, range(200))
        with multiprocessing.get_context("fork").Pool(2) as children:
            found = children.map_async(threaded_work, range(4)).get(timeout=60)
    np.testing.assert_array_equal(found, [wanted] * 4)


def test_several_threads_may_call_at_once(three_threads):
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(threaded_work, range(40))), [threaded_work()] * 40)


def test_the_chosen_instruction_set_is_reported(instruction_set):
    assert runtime.instruction_set() == instruction_set


def test_impossible_settings_are_refused():
    with pytest.raises(ArrayError, match="baseline"):
        runtime.set_instruction_set("mmx")
    with pytest.raises(ArrayError, match="from 1"):
        set_thread_count(0)
