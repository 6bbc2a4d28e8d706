import numpy as np
import pytest

from gaitcore.tracks.sizes import clear_of_edges, usual_in_size


@pytest.mark.parametrize("count", [0, 1, 4, 200])
def test_figures_are_compared_with_their_neighbours_median(count):
    rng = np.random.default_rng(0)
    heights, fills = rng.normal(100, 12, count), rng.uniform(0.05, 0.3, count)
    sizes = np.array([heights, fills])
    usual = np.median(sizes[:, (np.arange(count)[:, None] + np.arange(-5, 6)).clip(0, count - 1)], 2)
    expected = (np.abs(sizes - usual) <= [[0.15], [0.5]] * usual).all(0)
    assert np.array_equal(usual_in_size(heights, fills * heights**2), expected)


def test_a_box_on_any_edge_is_not_clear():
    boxes = np.array([1.0, 1, 19, 9]) + np.r_[np.diag([-1, -1, 1, 1]), np.zeros((1, 4))]
    assert clear_of_edges(boxes, np.tile([20, 10], (5, 1))).tolist() == [False] * 4 + [True]
