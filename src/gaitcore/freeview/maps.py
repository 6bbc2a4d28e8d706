"""The maps that the network sees in place of frames: a walk pooled over its cycle, pixel by pixel.

The paper's GEI (Eq. 4) is each pixel's mean. Its first harmonics, timed from the moment when the legs are
widest, also tell when in the cycle it is covered. Stored networks depend on every detail here.
"""

from collections.abc import Sequence

import numpy as np

from gaitcore import kernels
from gaitcore.freeview.segment import Segment
from gaitcore.kernels.bits import maps_of_each

COLUMNS = slice(10, 54)  # a stride fits in these
SHAPE = (8, 64, 44)
# The phase follows changes of pace that are slower than this, in cycles.
SMOOTHING = 0.7


def segment_maps(segment: Segment) -> np.ndarray:
    """The network's input for one segment.

    Parameters
    ----------
    segment
        One of a walk's `segments`.

    Returns
    -------
    numpy.ndarray
        (8, 64, 44) float32, as `kernels.pooled_maps` gives. A lone GEI leaves all but the first map empty,
        which training allows for.
    """
    if segment.bits is not None:
        return kernels.pooled_maps(*timed_frames(segment))
    maps = np.zeros(SHAPE, np.float32)
    maps[0] = segment.gei[:, COLUMNS]
    return maps


def stacked_maps(segments: Sequence[Segment]) -> np.ndarray:
    """(n, 8, 64, 44): the `segment_maps` of each."""
    if any(segment.bits is None for segment in segments):
        return np.array([segment_maps(segment) for segment in segments])
    return maps_of_each([timed_frames(segment) for segment in segments])


def timed_frames(segment: Segment) -> tuple[np.ndarray, np.ndarray]:
    """The packed frames (n, 64) that have not lost a part, and their phases (n,) in radians."""
    bits = segment.shapes
    times = np.arange(len(bits)) if segment.frames is None else segment.frames - segment.frames[0]
    whole = kernels.whole_frames(bits)
    return bits[whole], kernels.gait_phases(bits, times, segment.period, SMOOTHING * segment.period)[whole]
