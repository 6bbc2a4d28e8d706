"""Estimate by how many frames each camera is out of step, from the epipolar tangents of recent frames."""

import math

import numpy as np

from gaitcore.volumetric.tangents import CameraPairs

# A miss costs log(1 + miss / NOISE_M), up to OUTLIER_M: a shadow or a bystander may put it anywhere.
NOISE_M, OUTLIER_M = 0.005, 0.3
FASTEST_FPS = 16  # of the frames that are compared at each lag; more add time and little evidence
# A camera that is out of place, or sees a shadow, misses by a nearly steady amount, which a lag can mimic.
# Only one that is out of step also misses in time with the feet. So its change over this long counts too.
CHANGE_S = 0.16
LEAST_SHARE = 0.25  # a lag with fewer misses than this share of a pair's most is not judged by them alone
FAR_LAG_COST = 0.3  # of a second's lag: among many far lags, one may fit by chance
# A camera's offset is doubted at the first fall in mean cost. It is changed at the second, if the cost of
# the misses' changes falls by the third.
DOUBTFUL_GAIN, CLEAR_GAIN, CLEAR_CHANGE_GAIN = 0.06, 0.16, 0.07
# With fewer misses for each pair than the first, those gains rise as their standard error does. With fewer
# than the second, as when someone only crosses a corner of the view, nothing is changed.
AMPLE_MISSES, FEWEST_MISSES = 64, 16


class LagCosts:
    """How badly each pair's tangents meet at each lag.

    Offsets are (cameras,) int: what to add to a frame's number to find each camera's mask of it.

    Parameters
    ----------
    rig : CameraPairs
    tangents : array
        `rig.tangents` of consecutive frames, NaN for any that is missing. The first `reach` of them are not
        judged, and serve only as partners of later ones.
    reach : int
        The largest lag between two cameras, in frames.
    fps : float
    current : offsets
        Those in use.
    """

    def __init__(
        self, rig: CameraPairs, tangents: np.ndarray, reach: int, fps: float, current: np.ndarray
    ) -> None:
        self._pairs, self._reach, self._current = rig.pairs, reach, current
        stride = math.ceil(fps / FASTEST_FPS)
        # The later frame of each comparison is one that is judged.
        later, lags = np.arange(reach, len(tangents), stride)[:, None], np.arange(-reach, reach + 1)
        first, second = np.ascontiguousarray(np.moveaxis(tangents, 2, 0))
        misses = rig.misses_m(first[later - np.maximum(lags, 0)], second[later + np.minimum(lags, 0)])
        apart = max(round(CHANGE_S * fps / stride), 1)
        self._miss_costs, self._weights = _mean_costs(misses)
        self._change_costs = _mean_costs(misses[apart:] - misses[:-apart])[0]
        far_s = np.abs(lags[:, None] + reach - self._lags(current)) / fps
        self._costs = (self._miss_costs + self._change_costs) / 2 + FAR_LAG_COST * far_s
        self._best = current
        # No offsets can gain more than the pair that gains most, so the search is seldom needed.
        if (self._at(self._costs, current) - self._costs.min(axis=0))[self._weights > 0].max(
            initial=0
        ) >= DOUBTFUL_GAIN:
            self._best = _about_majority(_cheapest(self._costs * self._weights, rig.pairs, current), current)

    @property
    def is_doubtful(self) -> bool:
        """Whether other offsets may fit better than the current ones."""
        return self._gain(self._costs, self._current, self._best) >= DOUBTFUL_GAIN

    def offsets(self) -> np.ndarray:
        """The offsets that fit best, with each camera left at its current one unless it clearly gains."""
        best = self._best
        for camera in np.flatnonzero(best != self._current):
            undone = np.where(np.arange(len(best)) == camera, self._current, best)
            best = best if self._is_clearly_better(undone, best) else undone
        return best if self._is_clearly_better(self._current, best) else self._current

    def miss_m(self, offsets: np.ndarray) -> float:
        """The typical miss of the camera that fits worst."""
        costs, weights = (
            np.bincount(self._pairs.ravel(), values.repeat(2))
            for values in (self._at(self._miss_costs, offsets) * self._weights, self._weights)
        )
        return NOISE_M * float(np.expm1((costs / np.maximum(weights, 1)).max()))

    def _is_clearly_better(self, old: np.ndarray, new: np.ndarray) -> bool:
        gain, change_gain = (self._gain(costs, old, new) for costs in (self._costs, self._change_costs))
        counts = self._weights[self._lags(old) != self._lags(new)]
        count = counts.sum() / max(len(counts), 1)
        evidence = math.sqrt(min(count / AMPLE_MISSES, 1)) * (count >= FEWEST_MISSES)
        return evidence * gain >= CLEAR_GAIN and evidence * change_gain >= CLEAR_CHANGE_GAIN

    def _gain(self, costs: np.ndarray, old: np.ndarray, new: np.ndarray) -> float:
        """The fall in mean cost from the `old` offsets to the `new`, over the pairs whose lag changes."""
        weights = self._weights * (self._lags(old) != self._lags(new))
        return float((self._at(costs, old) - self._at(costs, new)) @ weights / max(weights.sum(), 1))

    def _lags(self, offsets: np.ndarray) -> np.ndarray:
        """Each pair's lag, as a row of the costs."""
        return (offsets[self._pairs] @ [-1, 1]).clip(-self._reach, self._reach) + self._reach

    def _at(self, costs: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        return costs[self._lags(offsets), np.arange(len(self._pairs))]


def miss_costs(misses: np.ndarray) -> np.ndarray:
    """The cost of each miss, which is in metres."""
    return np.log1p(np.minimum(np.abs(misses), OUTLIER_M) / NOISE_M)


def _mean_costs(misses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The costs (lags, pairs) of `misses` (frames, lags, pairs, planes), and each pair's count of them."""
    costs = miss_costs(misses)
    sums, counts = np.fmax(costs, 0).sum(axis=0).sum(axis=-1), (costs >= 0).sum(axis=0).sum(axis=-1)
    # Where a lag has little evidence, the rest is filled with the pair's mean cost over all lags.
    lacking = np.maximum(LEAST_SHARE * counts.max(axis=0) - counts, 1e-6)
    means = sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    return (sums + lacking * means) / (counts + lacking), counts.max(axis=0)


def _cheapest(costs: np.ndarray, pairs: np.ndarray, current: np.ndarray) -> np.ndarray:
    """The offsets of least total cost, given each pair's `costs` (lags, pairs).

    Coordinate descent, from the current offsets and from those that each camera's own pairs suggest.
    """
    reach, count = len(costs) // 2, len(current)
    # Row 2 * reach is lag 0. A lag out of reach costs more than any other choice.
    table = np.pad(costs, ((reach, reach), (0, 0)), constant_values=costs.sum() + 1)
    rows, steps = np.arange(len(pairs)), np.arange(-reach, reach + 1)[:, None]
    signs = (pairs[:, 1] == np.arange(count)[:, None]).astype(int) - (
        pairs[:, 0] == np.arange(count)[:, None]
    )

    def totals(lags: np.ndarray) -> np.ndarray:
        return table[(lags + 2 * reach).clip(0, 4 * reach), rows].sum(axis=-1)

    starts, suggested = [current], costs.argmin(axis=0) - reach
    for camera, own in enumerate(signs):
        starts.append(current.copy())
        starts[-1][pairs[own != 0].sum(axis=1) - camera] = current[camera] - (own * suggested)[own != 0]
    results = []
    for offsets in map(np.array, dict.fromkeys(map(tuple, starts))):
        while True:
            moves = totals(offsets @ signs + steps * signs[:, None])
            camera, step = divmod(int(moves.argmin()), len(steps))
            if moves[camera, step] >= moves[camera, reach]:
                break
            offsets[camera] += step - reach
        results.append((moves[camera, reach], offsets))
    return min(results, key=lambda result: result[0])[1]


def _about_majority(offsets: np.ndarray, current: np.ndarray) -> np.ndarray:
    """Shift all `offsets` alike, so that as many cameras as can keep their `current` one."""
    changes = (offsets - current).tolist()
    return offsets - max(changes, key=changes.count)
