import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaitcore.base.errors import ArrayError
from gaitcore.kernels import jgm

ALPHAS = np.linspace(0, 1, 21)


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def distance_at(alphas, probe, left, right):
    alphas = np.reshape(alphas, (-1, 1))
    return np.abs(probe - (alphas * left + (1 - alphas) * right)).sum(axis=1)


@given(people=st.integers(0, 40), dims=st.integers(1, 70), seed=st.integers(0, 99))
def test_matches_trying_every_alpha(instruction_set, people, dims, seed):
    probe, (left, right) = normal(dims, seed=seed), normal(2, people, dims, seed=seed + 1)
    distances, alphas = jgm.search(probe, left, right)
    least = np.min([distance_at(alpha, probe, left, right) for alpha in ALPHAS], axis=0)
    np.testing.assert_allclose(distances, least, rtol=1e-5, atol=1e-6)
    np.testing.assert_allclose(distance_at(alphas, probe, left, right), least, rtol=1e-5, atol=1e-6)


def test_finds_each_alpha_and_stops_at_the_ends(instruction_set):
    left, right = normal(2, 1, 33)
    blends = np.array([-1, *ALPHAS, 1.3])[:, None]
    _, alphas = jgm.search(blends * left + (1 - blends) * right, left, right)
    np.testing.assert_allclose(alphas, blends.clip(0, 1), atol=1e-6)


@pytest.mark.parametrize(("probes", "people"), [(0, 3), (3, 0), (1, 1), (3, 21), (7, 1301)])
def test_rows_give_what_their_features_give(instruction_set, three_threads, probes, people):
    features, probes = normal(60, 19), normal(probes, 19, seed=1)
    left, right = np.random.default_rng(0).integers(60, size=(2, len(probes), people))
    found = np.array(jgm.search_rows(probes, features, left, right))
    assert found.shape == (2, len(probes), people)
    for at, probe in enumerate(probes):
        np.testing.assert_array_equal(
            found[:, at], jgm.search(probe, features[left[at]], features[right[at]])
        )


def test_any_layout_gives_the_same(relaid):
    arrays = normal(3, 5, 20)
    np.testing.assert_array_equal(jgm.search(*map(relaid, arrays)), jgm.search(*arrays))


def test_bad_arrays_are_refused():
    with pytest.raises(ArrayError, match="right has shape"):
        jgm.search(normal(3), normal(4, 3), normal(5, 3))
    for row in -1, 4:
        with pytest.raises(ArrayError, match="outside"):
            jgm.search_rows(normal(1, 3), normal(4, 3), [[0]], [[row]])
