import numpy as np
import pytest

from gaitcore import GaitError, kernels
from gaitcore.freeview import cues as columns
from gaitcore.kernels.changes import VIEW_DRIFTS, change_features

SHAPE, VIEW = slice(14, 30), slice(30, 40)


def naive_series(masks, cues, row, lag):
    previous, earlier = abs(row - 1), max(min(row - lag // 2, len(masks) - 1 - lag), 0)
    later = min(earlier + lag, len(masks) - 1)
    moved, jump = masks[earlier] != masks[later], cues[row] - cues[previous]
    counts = [
        part.sum() for mask in (masks[row] != masks[previous], moved) for part in np.split(mask, [12, 43])
    ]
    counts += [(moved[43:, 1:] & moved[43:, :-1]).sum()]
    counts += [np.sum(jump[part] ** 2) for part in (columns.SHAPE, columns.VIEW)]
    phases = np.array([cues[:, part] @ [1, 1j] for part in (columns.STEP, columns.SWAY)]).T
    before, after = phases[row] - phases[earlier], phases[later] - phases[row]
    motions = np.sqrt(counts), 10 * (after * before.conj()).imag, 5 * abs(before + after)
    return np.r_[*motions, cues[row, columns.STANDING], cues[row, columns.SHAPE], cues[row, columns.VIEW]]


def naive_features(masks, times, cues, fps):
    series = np.array([naive_series(masks, cues, row, max(round(fps / 4), 2)) for row in range(len(masks))])
    widths = [max(round(seconds * fps), 1) for seconds in (0.1, 0.54, 1.6)]
    for row in range(len(masks)):
        after = [series[row : row + width] for width in widths]
        before = [series[max(row - width, 0) : row] for width in widths] if row else after
        means = np.array([[window.mean(0) for window in side] for side in (before, after)])
        jumps = means[1] - means[0]
        pairs = [(jumps[a], jumps[b]) for a, b in ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2))]
        pairs += [(drift, drift) for drift in means[:, 1] - means[:, 2]]
        yield np.r_[
            series[row, :14],
            means[:, 1:, :14].ravel(),
            [2 * np.arcsinh(a[part] @ b[part]) for a, b in pairs for part in (SHAPE, VIEW)],
            5 * min((abs(times[row] - times[abs(row - 1)]) - 1) / fps, 2) ** 0.5,
            3 * np.array([len(before[2]) / fps, len(after[2]) / fps, np.log(min(fps, 30))]),
        ]


@pytest.mark.parametrize(("count", "fps"), [(2, 25), (5, 4), (40, 12.5), (33, 39)])
def test_features_match_a_naive_reference(count, fps, instruction_set):
    rng = np.random.default_rng(count)
    masks, times = rng.random((count, 64, 64)) < 0.3, rng.choice([1, 1, 3, 90], count).cumsum()
    cues = np.asfortranarray(rng.normal(size=(count, columns.OUTPUTS)), np.float32)
    expected = list(naive_features(masks, times, cues.astype(float), fps))
    assert np.allclose(change_features(kernels.pack(masks), times, cues, fps), expected, atol=1e-3)


def test_only_a_changing_view_drifts():
    cues = np.zeros((60, columns.OUTPUTS), np.float32)
    cues[:, columns.VIEW.start] = np.arange(60)
    features = change_features(np.ones((60, 64), np.uint64), np.arange(60), cues, 10)
    assert features[30, VIEW_DRIFTS] == pytest.approx([2 * np.arcsinh(5.5**2)] * 2)


@pytest.mark.parametrize(
    ("count", "times", "fps"), [(1, [0], 25), (2, [0], 25), (2, [1, 0], 25), (2, [0, 1], np.nan)]
)
def test_bad_arguments_are_refused(count, times, fps):
    with pytest.raises(GaitError):
        change_features(np.ones((count, 64), np.uint64), times, np.zeros((count, 40), np.float32), fps)
