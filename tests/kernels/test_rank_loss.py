import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaitcore.base.errors import ArrayError
from gaitcore.kernels.rank_loss import rank_loss


def problem(walks, dims, own=4, group=19):
    rng = np.random.default_rng(walks)
    queries = []
    for row in range(walks):
        begin, end = row // group * group, min(row // group * group + group, walks)
        person = row - (row - begin) % own
        queries.append([begin, person, row, min(person + own, end), end])
    features, weights = rng.standard_normal((walks, dims), np.float32), rng.normal(0.3, 1, dims)
    return features, np.array(queries, int).reshape(-1, 5), weights.astype(np.float32)


def naive(features, queries, weights):
    loss, gradient, costly = 0, np.zeros(len(weights)), []
    for begin, first, row, last, end in queries:
        gaps = np.abs(features.astype(float) - features[row])
        for match in set(range(first, last)) - {row}:
            for rival in [*range(begin, first), *range(last, end)]:
                if (cost := 1 + weights @ (gaps[match] - gaps[rival])) > 0:
                    loss, gradient = loss + cost**2, gradient + 2 * cost * (gaps[match] - gaps[rival])
                    costly.append([row, match, rival, 1])
    return loss, gradient, sorted(costly)


@given(walks=st.integers(0, 30), dims=st.integers(1, 40), own=st.integers(1, 7))
def test_matches_a_loop_over_all_pairs(instruction_set, three_threads, walks, dims, own):
    arguments = problem(walks, dims, own)
    loss, gradient, sample = rank_loss(*arguments, sample_size=100_000)
    wanted = naive(*arguments)
    assert loss == pytest.approx(wanted[0], rel=1e-4)
    np.testing.assert_allclose(gradient, wanted[1], atol=1e-4 * np.abs(wanted[1]).max())
    assert sorted(sample.tolist()) == wanted[2]


def test_a_small_sample_stands_for_all_costly_pairs():
    arguments = problem(150, 5, group=50)
    costly, sample = naive(*arguments)[2], rank_loss(*arguments, sample_size=600)[2]
    assert len(sample) < 650 < len(costly) / 10
    assert sample[:, 3].sum() == pytest.approx(len(costly), rel=0.05)
    assert {tuple(pair[:3]) for pair in sample} <= {tuple(pair[:3]) for pair in costly}


def test_any_layout_gives_the_same(relaid):
    arguments = problem(20, 6)
    np.testing.assert_equal(rank_loss(*map(relaid, arguments)), rank_loss(*arguments))


@pytest.mark.parametrize("query", [[-1, 0, 0, 1, 2], [0, 1, 0, 2, 3], [0, 0, 1, 1, 3], [0, 0, 0, 1, 4]])
def test_rows_out_of_order_are_refused(query):
    with pytest.raises(ArrayError, match="out of order"):
        rank_loss(np.ones((3, 2)), [query], np.ones(2))
