"""The gait period, from the normalised autocorrelation (NAC) of aligned silhouettes (Eq. 1).

The paper takes the curve's second peak, but seen from the front there is one peak a cycle, not two.
Here the mean silhouette is subtracted, and each plausible lag scores by how far it stands above the
curve a quarter of a cycle to either side, plus the same for the step at half that lag.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gaitcore import kernels
from gaitcore.freeview.peaks import best_peak

# From a near run to a shuffle.
BRISKEST_S, TYPICAL_S, LONGEST_S = 0.6, 1.08, 2.0
# How far, on a log scale, the score lets a cycle stray from the typical one before it prefers another peak.
SPREAD = 0.28
# A lag with less overlap than this compares too few frames.
OVERLAP_S = 0.2
# A peak at half the lag may be the cycle itself if it is at least this share as high.
SIMILAR_PEAKS = 0.5
# The periods that are tried lie 0.76% apart.
CANDIDATES = 160


class Period(NamedTuple):
    period: float  # frames per cycle of two steps
    strength: float  # the peak's score; 0 if none was found, and the period is the typical one
    curve: np.ndarray  # NAC at lags of 0, 1, 2... frames


def find_period(bits: np.ndarray, frames: np.ndarray, fps: float) -> Period:
    """Find the period of a steady walk.

    Parameters
    ----------
    bits, frames
        Aligned frames (n, 64), and their rising numbers, which may have gaps.
    fps
        Frames in a second.

    Returns
    -------
    Period
        From `BRISKEST_S` to `LONGEST_S`; the typical one, with no strength, if the curve has no peak.
    """
    reach = int(1.25 * LONGEST_S * fps) + 1
    if frames[-1] - frames[0] >= len(bits):
        # Gaps become empty frames, and need be no longer than the longest lag.
        places = np.concatenate([[0], np.minimum(np.diff(frames), reach + 1).cumsum()])
        spaced = np.zeros((places[-1] + 1, bits.shape[1]), bits.dtype)
        spaced[places] = bits
        bits = spaced
    curve = kernels.nac(bits, max(min(reach, len(bits) - 1 - int(OVERLAP_S * fps)), 0))
    if not (peak := best_peak(curve, *_candidates(fps))):
        return Period(TYPICAL_S * fps, 0.0, curve)
    period, step, cycle, score = peak
    may_be_half = step > SIMILAR_PEAKS * cycle and period >= 2 * BRISKEST_S * fps
    if may_be_half and _mirrored_after(bits, round(period / 4)):
        period /= 2
    return Period(period, score, curve)


def _mirrored_after(bits: np.ndarray, lag: int) -> bool:
    """Whether frames turn into their mirror images after `lag`, as they do in one step towards the camera.

    A brisk cycle from the front has the same curve as a slow step from the side, and this tells them apart.
    """
    pairs = np.flatnonzero(bits[:-lag].any(1) & bits[lag:].any(1))
    early, late = bits[pairs], bits[pairs + lag]
    # Each frame's distance from its own mirror image is the baseline: it holds the person's asymmetry.
    return bool(
        2 * _mirror_distance(early, late) < _mirror_distance(early, early) + _mirror_distance(late, late)
    )


def _mirror_distance(bits: np.ndarray, to_mirror: np.ndarray) -> int:
    return int(np.bitwise_count(bits ^ kernels.mirror(to_mirror)).sum())


@lru_cache(8)
def _candidates(fps: float) -> tuple[np.ndarray, np.ndarray]:
    """The periods to try, and each one's prior."""
    seconds = np.geomspace(BRISKEST_S, LONGEST_S, CANDIDATES)
    prior = np.exp(-0.5 * (np.log(seconds / TYPICAL_S) / SPREAD) ** 2)
    return seconds * fps, prior
