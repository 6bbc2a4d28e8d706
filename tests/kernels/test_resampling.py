import numpy as np
import pytest

from gaitcore.base.errors import ArrayError
from gaitcore.kernels.resampling import crops, frame_mask, shrunk

WINDOWS = [
    (10.3, 7.6, 0.4), (-5.5, -3.2, 1.3), (40.2, 30.9, 1.9), (8.4, 4.5, 2.6), (-30.1, -20.7, 4.5), (500, 0, 1),
    (-900, 5, 3), (-1e9, -1e9, 1e9),
]  # fmt: skip


def interpolation(places, count):
    """(places, count) weights, where pixel i lies at i + 0.5."""
    return (1 - np.abs(places[:, None] - np.arange(count) - 0.5)).clip(0)


def axis_weights(start, step, count, limit):
    size = 1 << max(int(np.log2(min(step, limit))), 0)
    first = int(np.clip(start, 0, limit))
    first -= size * (first >= size)
    blocks, weights = (limit - first) // size, np.zeros((count, limit))
    places = (start + (np.arange(count) + 0.5) * step - first) / size
    weights[:, first : first + blocks * size] = interpolation(places, blocks).repeat(size, 1) / size
    return weights


@pytest.mark.parametrize("window", WINDOWS)
def test_crops_average_blocks_and_interpolate(instruction_set, relaid, window):
    frame, gains = np.random.default_rng(0).integers(0, 256, (61, 75, 3), np.uint8), (1, 0.5, 1.7)
    left, top, step = window
    down, across = axis_weights(top, step, 20, 61), axis_weights(left, step, 23, 75)
    expected = np.einsum("yi,xj,ijc->yxc", down, across, frame * gains - 128, optimize=True) + 128
    [found] = crops(relaid(frame), [window], (23, 20), 128, gains)
    assert np.abs(found - expected.clip(0, 255)).max() < 0.51


@pytest.mark.parametrize("window", WINDOWS[:-1])
def test_masks_are_interpolated_and_cut_tightly(instruction_set, window):
    logits = np.full((20, 23), -2.0)
    logits[3:, 5:18] = np.random.default_rng(0).normal(0, 3, (17, 13))
    down, across = (
        interpolation((np.arange(limit) + 0.5 - start) / window[2], count)
        for limit, start, count in ((61, window[1], 20), (75, window[0], 23))
    )
    pixels, left, top = frame_mask(logits, window, (61, 75))
    found = np.zeros((61, 75), np.uint8)
    found[top : top + len(pixels), left : left + pixels.shape[1]] = pixels
    assert np.array_equal(found, 255 * (down @ (logits + 4) @ across.T > 4))
    assert pixels.shape == (0, 0) or all(edge.any() for edge in (*pixels[[0, -1]], *pixels.T[[0, -1]]))


def test_empty_pictures_and_impossible_windows():
    assert frame_mask(-np.ones((4, 4)), (0, 0, 1), (9, 9))[0].shape == (0, 0)
    assert (crops(np.zeros((0, 0, 3), np.uint8), [(0, 0, 1)], (4, 4), 7) == 7).all()
    for window in (np.nan, 0, 1), (0, 0, 0):
        with pytest.raises(ArrayError, match="window"):
            crops(np.zeros((4, 4, 3), np.uint8), [window], (4, 4), 0)


@pytest.mark.parametrize("times", [1, 2, 3, 4])
def test_shrinking_gives_the_means_of_blocks(instruction_set, relaid, times):
    whole, size = np.random.default_rng(0).integers(0, 256, (70, 150, 3), np.uint8), 1 << times
    whole[:20] = 255
    for picture in relaid(whole), whole[3:, 7:-9], whole[::-1], whole[:9, :9]:
        height, width = len(picture) // size, picture.shape[1] // size
        blocks = picture[: height * size, : width * size].reshape(height, size, width, size, 3)
        assert np.array_equal(shrunk(picture, times), np.floor(blocks.mean((1, 3)) + 0.5))
