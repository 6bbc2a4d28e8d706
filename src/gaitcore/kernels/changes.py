"""Measures of motion and shape around each frame, from which pauses and swaps are found."""

import numpy as np
from numpy.typing import ArrayLike

from gaitcore.kernels._native import changes as native
from gaitcore.kernels.arrays import contiguous

# The columns that say how much the view drifts in the cycle before a frame, and in the cycle after it.
VIEW_DRIFTS = slice(83, 86, 2)


def change_features(bits: ArrayLike, times: ArrayLike, cues: ArrayLike, fps: float) -> np.ndarray:
    """Describe each frame's surroundings.

    Parameters
    ----------
    bits, times, cues
        Two or more aligned frames (n, 64), their numbers, which rise from 0, and their cues (n, 40).
    fps
        Frames in a second, which set the lengths of the windows.

    Returns
    -------
    numpy.ndarray
        (n, 90) float32: 14 measures of motion; their means over a step and over 1.6 s, before the frame and
        after it; how shape and view jump between those windows, and drift within them; the gap before the
        frame; and the windows' lengths.
    """
    bits, times = contiguous(bits, np.uint64, "bits"), contiguous(times, np.int64, "times")
    return native.features(bits, times, contiguous(cues, np.float32, "cues"), fps)
