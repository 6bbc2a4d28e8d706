import numpy as np
import pytest

from gaitcore.base.threads import set_thread_count, thread_count

LAYOUTS = {
    "strided": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    "fortran": np.asfortranarray,
    "byte-swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "unaligned": lambda array: np.frombuffer(b"." + array.tobytes(), array.dtype, offset=1).reshape(
        array.shape
    ),
}


@pytest.fixture(params=LAYOUTS.values(), ids=LAYOUTS)
def relaid(request):
    """A function that gives an array's values in another memory layout."""
    return request.param


@pytest.fixture
def three_threads():
    """Share work among threads, unevenly, however many cores there are."""
    before = thread_count()
    set_thread_count(3)
    yield
    set_thread_count(before)
