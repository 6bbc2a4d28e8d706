import numpy as np
import pytest

from gaitcore import kernels
from gaitcore.base.errors import ArrayError
from gaitcore.walks.outline_series import NEAREST_FRAMES, row_statistics


def naive(frames, at, step):
    filled = frames.any(2)
    left, right = (
        np.where(filled, edge, 32) for edge in (frames.argmax(2), 64 - frames[..., ::-1].argmax(2))
    )
    changed = (frames != frames[[1, *range(len(frames) - 1)]]).sum(2)
    runs = (np.diff(frames.astype(int), prepend=0) == 1).sum(2)
    series = np.array([left, right, frames.sum(2), changed, 3 * runs], float)
    means = series[:3].mean(1)
    series[:3] -= means[:, None]
    before, after = series[:, :at], series[:, at:]
    slots = [
        series.take(range(at - NEAREST_FRAMES, at + NEAREST_FRAMES), 1, mode="clip"),
        *(2 * part.mean(1, keepdims=True) for part in (before, after, before[:, -step:], after[:, :step])),
        *(part.std(1, keepdims=True) for part in (before, after)),
    ]
    return np.concatenate(slots, 1).reshape(-1, 64), means


@pytest.mark.parametrize("count, at, step", [(2, 1, 1), (9, 8, 4), (30, 2, 14), (56, 28, 14)])
def test_row_statistics_match_a_naive_reference(count, at, step):
    rng = np.random.default_rng(count)
    frames = rng.random((count, 64, 64)) < rng.random((count, 64, 1)) ** 4
    for ours, expected in zip(
        row_statistics(kernels.pack(frames), at, step), naive(frames, at, step), strict=True
    ):
        np.testing.assert_allclose(ours, expected, atol=1e-3)


@pytest.mark.parametrize("at", [0, 4])
def test_a_frame_with_no_neighbour_on_one_side_is_refused(at):
    with pytest.raises(ArrayError):
        row_statistics(np.zeros((4, 64), np.uint64), at, 1)
