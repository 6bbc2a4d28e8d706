from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaitcore.base.errors import ArrayError
from gaitcore.kernels.l1_search import L1Index, distances, top_k


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def naive_distances(gallery, probes):
    return np.abs(probes[:, None].astype(float) - gallery).sum(axis=2)


def indexed(gallery, block=700):
    index = L1Index(gallery.shape[1])
    for start in range(0, len(gallery), block):
        index.add(gallery[start : start + block])
    return index


def assert_exact(gallery, probes, k):
    every = distances(gallery, probes)
    order = np.argsort(every, axis=1, kind="stable")[:, :k]
    index = indexed(gallery)
    index.search(gallery[:8], 1)  # so that it makes its codes
    for found, rows in top_k(gallery, probes, k), index.search(probes, k):
        np.testing.assert_array_equal(rows, order)
        np.testing.assert_array_equal(found, np.take_along_axis(every, order, axis=1))


@given(rows=st.integers(0, 70), probes=st.integers(0, 5), dims=st.integers(1, 70))
def test_distances_match_the_naive_sum(instruction_set, rows, probes, dims):
    gallery, probes = normal(rows, dims), normal(probes, dims, seed=1)
    np.testing.assert_allclose(distances(gallery, probes), naive_distances(gallery, probes), rtol=1e-5)


@given(rows=st.integers(0, 3500), probes=st.integers(0, 11), dims=st.integers(1, 70), k=st.integers(0, 40))
def test_search_finds_what_sorting_finds(instruction_set, rows, probes, dims, k):
    assert_exact(normal(rows, dims), normal(probes, dims, seed=1), k)


AWKWARD = {
    "ties": lambda x: x.round(),
    "constant": np.zeros_like,
    "drifting": lambda x: x * np.geomspace(1e-3, 1e3, len(x), dtype=np.float32)[:, None],
    "heavy tails": lambda x: x**7,
    "far from zero": lambda x: x + 1e6,
    "tiny": lambda x: x * 1e-32,
    "overflowing": lambda x: x * 3e37,
    "closer than a step": lambda x: np.sign(x[:, :1]) + 1e-2 * x,
}


@pytest.mark.parametrize("distort", AWKWARD.values(), ids=AWKWARD)
@pytest.mark.parametrize("dims", [2, 30])
def test_search_stays_exact_on_awkward_values(instruction_set, distort, dims):
    values = distort(normal(3200, dims))
    assert_exact(values[:-5], np.concatenate([values[-5:], values[::700], -values[::900]]), 7)


@pytest.mark.parametrize(("rows", "probes", "k"), [(20_000, 3, 1000), (5000, 140, 3), (1100, 300, 2)])
def test_work_shared_among_threads(instruction_set, three_threads, rows, probes, k):
    gallery, probes = normal(rows, 40), normal(probes, 40, seed=1)
    np.testing.assert_allclose(
        distances(gallery, probes)[-2:], naive_distances(gallery, probes[-2:]), rtol=1e-5
    )
    assert_exact(gallery, probes, k)


def test_any_layout_gives_the_same(relaid):
    gallery, probes = normal(50, 20), normal(3, 20, seed=1)
    np.testing.assert_array_equal(top_k(relaid(gallery), relaid(probes), 4), top_k(gallery, probes, 4))


def test_one_probe_gives_flat_results():
    found, rows = top_k([[0, 0], [3, 4], [1, 1]], [3, 3], 2)
    assert (found.tolist(), rows.tolist()) == ([1, 4], [1, 2])
    assert distances([[0, 0], [3, 4]], [3, 3]).tolist() == [6, 1]


def test_a_row_with_nan_comes_last(instruction_set):
    gallery = normal(200, 9)
    gallery[0, 3] = np.nan
    assert top_k(gallery, gallery[1:11], 1)[1].ravel().tolist() == list(range(1, 11))
    found, rows = top_k(gallery, gallery[1], 200)
    assert (found[-1], rows[-1]) == (np.inf, 0)


def test_index_returns_its_rows():
    gallery = normal(5000, 6)
    index = indexed(gallery)
    index.reserve(50_000)
    assert len(index) == 5000
    for wanted in [[4999, 0], [1024, 1023]], [3], 2500, []:
        np.testing.assert_array_equal(index.rows(wanted), gallery[wanted])


def test_searching_while_another_thread_adds():
    gallery = normal(6000, 16)
    index = indexed(gallery[:10])
    with ThreadPoolExecutor(1) as pool:
        adding = pool.map(index.add, np.array_split(gallery[10:], 300))
        for _ in range(300):
            last = len(index) - 1
            assert index.search(gallery[last], 1)[1] == last
        list(adding)
    assert len(index) == 6000


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: top_k(normal(5, 3), normal(2, 4), 1), r"probes has shape \(2, 4\)"),
        (lambda: top_k(normal(5), normal(5), 1), "gallery has shape"),
        (lambda: top_k(normal(5, 0), normal(0), 1), "dimensions"),
        (lambda: top_k(normal(5, 3), normal(3), -1), "negative"),
        (lambda: top_k(normal(5, 2), [0, np.nan], 1), "NaN"),
        (lambda: L1Index(0), "dimensions"),
        (lambda: L1Index(2).add([[np.inf, 0]]), "infinity"),
        (lambda: L1Index(2).add(normal(4, 3)), r"must be \(n, 2\)"),
        (lambda: L1Index(2).rows([0]), "0 rows"),
    ],
)
def test_bad_arrays_are_refused(call, message):
    with pytest.raises(ArrayError, match=message):
        call()


def test_codes_are_made_once_they_pay_and_erased_rows_come_last(instruction_set):
    gallery, erased = normal(5000, 20), [0, 64, 1500, 4999]
    index = indexed(gallery)
    index.search(gallery[0], 1)
    assert not index._coded
    index.search(gallery[:8], 1)
    assert index._coded
    index.erase(erased)
    kept = np.delete(np.arange(5000), erased)
    expected = kept[top_k(gallery[kept], gallery[erased], 5)[1]]
    np.testing.assert_array_equal(index.search(gallery[erased], 5)[1], expected)
    assert not np.isin(index.rows(erased), gallery).any()
