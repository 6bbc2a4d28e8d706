import numpy as np
import pytest

from gaitcore import GaitError
from gaitcore.kernels.mesh import rasterise, skin


@pytest.mark.parametrize("count", [0, 1, 50])
def test_skinning_is_the_weighted_sum_of_each_bones_move(instruction_set, count):
    rng = np.random.default_rng(count)
    poses, vertices = rng.normal(size=(5, 3, 4)), rng.normal(size=(count, 3))
    bones, weights = rng.integers(0, 5, (count, 3)), rng.dirichlet([1, 1, 1], count)
    expected = np.einsum("nk,nkij,nj->ni", weights, poses[bones], np.c_[vertices, np.ones(count)])
    np.testing.assert_allclose(skin(poses, vertices, bones, weights), expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_each_pixel_shows_its_nearest_triangle(instruction_set, seed):
    rng = np.random.default_rng(seed)
    pixels, depths = rng.uniform(-8, 30, (18, 2)), rng.uniform(1, 5, 18)
    triangles = np.arange(18).reshape(6, 3)
    found = rasterise((24, 20), np.c_[pixels, np.ones(18)] * depths[:, None], triangles, barycentric=True)
    for y, x in np.ndindex(20, 24):
        weights = np.array([np.linalg.solve(np.c_[pixels[t], [1, 1, 1]].T, [x, y, 1]) for t in triangles])
        nearness = (weights / depths[triangles]).sum(1) * (weights >= 0).all(1)
        assert found.faces[y, x] == (nearness.argmax() if nearness.any() else -1)
        assert found.nearness[y, x] == pytest.approx(nearness.max(), abs=1e-4)
        if nearness.any():
            assert found.barycentric[y, x] == pytest.approx(weights[nearness.argmax(), 1:], abs=1e-3)


@pytest.mark.parametrize("corner", [(0, 0, -1), (np.nan, 0, 1), (np.inf, 0, 1), (9, 0, 1)])
def test_triangles_behind_the_camera_or_without_area_are_left_out(instruction_set, corner):
    assert (rasterise((8, 8), [corner, (9, 0, 1), (0, 9, 1)], [(0, 1, 2)]).faces == -1).all()


def test_indices_out_of_range_are_refused():
    with pytest.raises(GaitError, match="no vertex"):
        rasterise((8, 8), np.ones((3, 3)), [(0, 1, -1)])
    with pytest.raises(GaitError, match="no pose"):
        skin(np.ones((2, 3, 4)), np.ones((1, 3)), [(0, 1, 2)], np.ones((1, 3)))
