import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaitcore.base.errors import ArrayError
from gaitcore.kernels.planes import radon, weave

slopes = st.integers(-60, 60)


def naive(template, stacks):
    places = np.indices(template.shape).reshape(4, -1).T
    sums = [[]]
    for *normal, start, width, count in stacks:
        slab = (places @ normal - start) // width
        inside = (slab >= 0) & (slab < count)
        sums.append(np.bincount(slab[inside], template.ravel()[inside], count))
    return np.concatenate(sums)


def blobs(rng, shape):
    return (
        rng.integers(0, 256, shape, np.uint8)
        * (rng.random((*shape[:3], 1)) < 0.97)
        * (rng.random((*shape[:2], 1, 1)) < 0.7)
    )


@given(
    a=slopes,
    b=slopes,
    c=st.integers(1, 60),
    d=st.integers(-999, 999),
    shape=st.tuples(*[st.integers(0, 40)] * 2),
)
def test_weaving_equals_the_formula(instruction_set, a, b, c, d, shape):
    x, y = np.indices(shape)
    assert np.array_equal(weave(a, b, c, d, shape), (a * x + b * y + d) // c)


@given(seed=st.integers(0, 10**6), phases=st.sampled_from([1, 5, 16, 19]))
def test_many_slabs_equal_bincount(instruction_set, seed, phases):
    rng = np.random.default_rng(seed)
    template = blobs(rng, (*rng.integers(1, 9, 3), phases))
    normals = np.c_[rng.integers(-9, 10, (4, 3)).repeat(2, axis=0), rng.integers(-9, 10, 8)]
    stacks = np.c_[normals, rng.integers(-150, 50, 8), rng.integers(1, 30, 8), rng.integers(0, 25, 8)]
    assert np.array_equal(radon(template, stacks), naive(template, stacks))


@given(seed=st.integers(0, 10**6), time=st.integers(-3, 3))
def test_a_lone_slab_is_woven_to_the_same_sum(instruction_set, seed, time):
    rng = np.random.default_rng(seed)
    template = blobs(rng, (3, 4, 300, 17))
    template[:, :, 100:, 0] = template[:, :, 100:, 16] = 1
    stacks = [
        [*rng.integers(-30, 30, 2), rng.integers(1, 9), time, rng.integers(-99, 400), rng.integers(1, 99), 1]
    ]
    assert np.array_equal(radon(template, stacks), naive(template, stacks))


def test_each_direction_conserves_mass(relaid, three_threads):
    template = blobs(np.random.default_rng(0), (6, 5, 9, 4))
    stacks = np.array([[3, -2, 5, 1, -99, 7, 40], [0, 0, 0, 1, 0, 1, 40], [1, 0, 0, 0, 0, 2, 40]])
    sums = radon(relaid(template), relaid(stacks)).reshape(3, 40)
    assert sums.sum(axis=1).tolist() == [template.sum()] * 3
    assert np.array_equal(sums[1, :4], template.sum(axis=(0, 1, 2)))


def test_empty_arrays():
    assert radon(np.zeros((0, 2, 2, 2), np.uint8), [[1, 1, 1, 1, 0, 1, 2]]).tolist() == [0, 0]
    assert radon(np.ones((2, 2, 2, 2), np.uint8), np.zeros((0, 7), int)).size == 0


@pytest.mark.parametrize(
    "stack",
    [
        [1, 1, 1, 1, 0, 0, 1],
        [1, 1, 1, 1, 0, 1, -1],
        [10**7, 1, 1, 1, 0, 1, 1],
        [1, 1, 1, 1, 2**40, 1, 1],
        [1, 1],
    ],
)
def test_refuses_bad_stacks(stack):
    with pytest.raises(ArrayError):
        radon(np.ones((2, 2, 2, 2), np.uint8), [stack])
