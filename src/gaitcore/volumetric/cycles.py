"""Find the steps of an aligned walk, the leg that leads each (Eq. 2), and each frame's phase.

The paper's step width is the whole volume's span, which one stray voxel or a swinging hand changes. Here it
is the spread of the shins. Legs take quarters, so a run of steps votes once on which of them leads.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

STEP_S = (0.25, 1.1)  # from a jog to a stroll
FEWEST_FRAMES_A_STEP = 3.5
SMOOTHING_S = 0.06
PROMINENCE_M = 0.06  # a step opens the shins by 0.2 m or more; noise stays under this


@dataclass(frozen=True, eq=False)
class Steps:
    """The steps of one walk."""

    times_s: np.ndarray  # when each step is at its widest
    left_leads: np.ndarray
    halves_s: np.ndarray  # (2,): the mean duration of the left and of the right leg's subcycle
    phases: np.ndarray  # of each frame, in cycles from the left leg's widest step; NaN outside the walk


def step_width(shins: np.ndarray, places_m: np.ndarray) -> np.ndarray:
    """The distance between the shins along the heading, from their voxels (frames, places) in each column."""
    total = np.maximum(shins.sum(axis=1), 1)
    forward = places_m[:, 0].astype(np.float32)
    return 2 * np.sqrt(np.maximum(shins @ forward**2 / total - (shins @ forward / total) ** 2, 0))


def left_lead(shins: np.ndarray, places_m: np.ndarray) -> np.ndarray:
    """p(left) − p(right): front-left and rear-right voxels, less the others, about the legs' own centre."""
    places = places_m.astype(np.float32)
    total = np.maximum(shins.sum(axis=1), 1)
    middle = shins @ places / total[:, None]
    quadrants = np.sign((places[:, 0] - middle[:, :1]) * (places[:, 1] - middle[:, 1:]))
    return (shins * quadrants).sum(axis=1) / total


def find_steps(
    times_s: np.ndarray, widths_m: np.ndarray, leads: np.ndarray, usable: np.ndarray
) -> Steps | None:
    """The steps in the `usable` frames, or None if no stretch of them holds a whole cycle."""
    frame_s = np.median(np.diff(times_s))
    shortest_s = max(STEP_S[0], FEWEST_FRAMES_A_STEP * frame_s)
    times, widths, leads = times_s[usable], widths_m[usable], leads[usable]
    phases = np.full(len(times_s), np.nan)
    peaks, lefts = [], []
    halves: list[tuple[int, float]] = []
    for run in _runs(_extrema(times, widths, frame_s), times, shortest_s):
        moments, is_wide = run.T
        quarters = np.arange(len(run)) + (not is_wide[0])  # in quarter cycles; even at a widest step
        vote = np.interp(moments, times, leads) @ np.cos(quarters * np.pi / 2)
        quarters += 2 * (vote < 0)
        # Half a step on either side is still walked at the run's pace.
        quarter_s = np.diff(moments).mean()
        edges = np.r_[moments[0] - quarter_s, moments, moments[-1] + quarter_s]
        inside = usable & (times_s >= edges[0]) & (times_s <= edges[-1])
        phases[inside] = (
            np.interp(times_s[inside], edges, np.arange(quarters[0] - 1, quarters[-1] + 2) / 4) % 1
        )
        peaks += list(moments[quarters % 2 == 0])
        lefts += list(quarters[quarters % 2 == 0] % 4 == 0)
        halves += zip(quarters[1:-1] % 4, moments[2:] - moments[:-2], strict=True)
    if not peaks:
        return None
    quarter, seconds = np.array(halves).T
    means = [seconds[quarter == side].mean() if side in quarter else seconds.mean() for side in (0, 2)]
    return Steps(np.array(peaks), np.array(lefts), np.array(means), phases)


def _extrema(times_s: np.ndarray, widths_m: np.ndarray, frame_s: float) -> np.ndarray:
    """Rows of (time, is a maximum), alternating."""
    if len(times_s) < 3:
        return np.zeros((0, 2))
    fine_step_s = frame_s / 4
    fine_times_s = np.arange(times_s[0], times_s[-1], fine_step_s)
    radius = int(3 * SMOOTHING_S / fine_step_s)
    gaussian = np.exp(-0.5 * (np.arange(-radius, radius + 1) * fine_step_s / SMOOTHING_S) ** 2)
    curve = np.convolve(
        np.pad(np.interp(fine_times_s, times_s, widths_m), radius, "edge"), gaussian / gaussian.sum(), "valid"
    )
    rising = np.diff(curve) > 0
    kept: list[int] = []
    for i in (np.flatnonzero(rising[:-1] != rising[1:]) + 1).tolist():
        if kept and rising[kept[-1]] == rising[i]:
            if (curve[i] < curve[kept[-1]]) == rising[i]:
                kept[-1] = i
        elif not kept or abs(curve[i] - curve[kept[-1]]) >= PROMINENCE_M:
            kept.append(i)
    # At either end of the footage, noise passes for an extremum, and smoothing shifts a real one.
    kept = [i for i in kept if radius / 2 <= i < len(curve) - radius / 2]
    return np.c_[fine_times_s[kept], ~rising[kept]]


def _runs(extrema: np.ndarray, times_s: np.ndarray, shortest_s: float) -> list[np.ndarray]:
    """Stretches of extrema that follow one another at a steady pace, and span a cycle with their margins."""
    if len(extrema) < 4:
        return []
    gaps = np.diff(extrema[:, 0])
    usual = np.median(gaps[1:] + gaps[:-1]) / 2
    if not shortest_s <= 2 * usual <= STEP_S[1]:
        return []
    holes = np.diff(times_s, append=times_s[-1]) > usual
    unseen = np.diff(np.r_[0, holes.cumsum()][times_s.searchsorted(extrema[:, 0], "right") - 1]) > 0
    breaks = np.flatnonzero((gaps < 0.45 * usual) | (gaps > 1.7 * usual) | unseen) + 1
    return [extrema[start:stop] for start, stop in pairwise([0, *breaks, len(extrema)]) if stop - start >= 4]
