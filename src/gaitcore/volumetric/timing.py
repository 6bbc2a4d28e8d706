"""Find a camera that is still out of step after the offsets were corrected.

One that runs at another rate, freezes, or is further off than the search reaches has no offset that fits a
whole walk. In most short stretches, some other lag then fits its epipolar tangents better than none.
"""

from collections.abc import Sequence

import numpy as np

from gaitcore.volumetric.offsets import CHANGE_S, miss_costs
from gaitcore.volumetric.tangents import CameraPairs

STRETCH_S = 0.6  # in which a drifting camera's lag is about steady
# Lags up to the first do no harm. The second is enough to reach the same pose, a step earlier or later.
HARMLESS_S, REACH_S = 0.05, 0.4
# Other lags must lower the mean cost by this much. In step, they raise it, even with poor masks.
LEAST_GAIN = 0.03
# Misses that change by less than this show that every camera is in step, which spares the search.
STEADY_M = 0.009
FEWEST_MISSES = 64  # of a camera; fewer can favour a lag by chance


def out_of_step(rig: CameraPairs, outlines: Sequence[Sequence[np.ndarray]], fps: float) -> int | None:
    """The index of the camera that is most clearly out of step, if any is.

    Parameters
    ----------
    rig
        The cameras.
    outlines
        For each frame in which someone walks, and each camera, the mask's convex hull.
    fps
        Frames in a second.
    """
    reach, apart = max(round(REACH_S * fps), 2), max(round(CHANGE_S * fps), 1)
    if len(outlines) <= apart:
        return None
    roles = rig.pairs.T[:, None] == np.arange(rig.pairs.max() + 1)[:, None]  # (sides, cameras, pairs)
    changes = np.abs(np.diff(rig.misses_m(*np.moveaxis(rig.tangents(outlines[::apart]), 2, 0)), axis=0))
    unsteady = [
        camera
        for camera, own in enumerate(roles.any(0))
        if np.count_nonzero(changes[:, own] > STEADY_M) > np.count_nonzero(changes[:, own] <= STEADY_M)
    ]
    if not unsteady:
        return None

    tangents = np.pad(rig.tangents(outlines), [(reach, reach), *[(0, 0)] * 4], constant_values=np.nan)
    lags = np.arange(-reach, reach + 1)
    # For each frame and lag, each side's tangents: (frames, lags, pairs, planes, 2).
    first, second = np.moveaxis(tangents[reach + np.arange(len(outlines))[:, None] + lags], 3, 0)
    misses = np.array([rig.misses_m(first, second[:, [reach]]), rig.misses_m(first[:, [reach]], second)])
    # A camera that is out of place misses by a steady amount, so only the misses' changes count.
    costs = miss_costs(misses[:, apart:] - misses[:, :-apart])
    extra = np.nansum(costs - costs[:, :, [reach]], axis=-1)
    starts, harmless = (
        np.arange(0, extra.shape[1], max(round(STRETCH_S * fps), 2)),
        abs(lags) <= HARMLESS_S * fps,
    )
    stretches = np.einsum("stlp,scp->ctl", np.add.reduceat(extra, starts, 1), roles)
    counts = np.einsum("sp,scp->c", np.isfinite(costs[:, :, reach]).sum((1, 3)), roles)
    gains = (stretches[..., harmless].min(2) - stretches[..., ~harmless].min(2)).sum(1) / np.maximum(
        counts, 1
    )
    gains *= (counts >= FEWEST_MISSES) & np.isin(np.arange(len(gains)), unsteady)
    return int(gains.argmax()) if gains.max() >= LEAST_GAIN else None
