import numpy as np
import pytest

from gaitcore.scene.mismatch import capped_difference


@pytest.mark.parametrize("width", [1, 15, 131])
def test_differences_are_capped_and_averaged(width):
    one, other = np.random.default_rng(0).integers(0, 256, (2, 20, 140), np.uint8)[:, 3:, 5 : 5 + width]
    expected = np.abs(one.astype(int) - other).clip(0, 90).mean()
    assert capped_difference(one, other, 90) == pytest.approx(expected)
