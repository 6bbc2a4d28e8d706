import pickle

import numpy as np
import pytest

from gaitcore.scene.cutout import Cutout


def random_mask(rng):
    mask, (top, left) = np.zeros((40, 50), np.uint8), rng.integers(0, 30, 2)
    part = mask[top : top + rng.integers(1, 30), left : left + rng.integers(1, 40)]
    part[:] = 255 * (rng.random(part.shape) < 0.6)
    part[0, 0] = 255
    return mask


@pytest.mark.parametrize("seed", range(20))
def test_a_cutout_measures_as_its_whole_mask_does(seed):
    rng = np.random.default_rng(seed)
    one, other = random_mask(rng), random_mask(rng)
    cutout = pickle.loads(pickle.dumps(Cutout.of(one)))
    assert cutout.count == np.count_nonzero(one)
    assert cutout.middle == pytest.approx(np.nonzero(one)[1].mean() + 0.5)
    assert cutout.shared(Cutout.of(other)) == np.count_nonzero(one & other)

    # Part of it lies outside the picture.
    painted = other[10:30, 10:35].copy()
    Cutout.of(one, -10, -10).paint(painted)
    np.testing.assert_array_equal(painted, (one | other)[10:30, 10:35])


def test_an_empty_cutout_shares_and_paints_nothing():
    empty, mask = Cutout.of(np.zeros((5, 5), np.uint8)), np.zeros((5, 5), np.uint8)
    empty.paint(mask)
    assert empty.count == empty.shared(Cutout.of(mask + 255)) == mask.sum() == 0
