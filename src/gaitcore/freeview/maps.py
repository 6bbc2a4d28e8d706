"""The maps that the network sees in place of frames: a walk pooled over its cycle, pixel by pixel.

The paper's GEI (Eq. 4) is each pixel's mean. Its first harmonics, timed from the moment when the legs are
widest, also tell when in the cycle it is covered. Stored networks depend on every detail here.
"""

import numpy as np

from gaitcore import kernels
from gaitcore.freeview.segment import Segment

COLUMNS = slice(10, 54)  # a stride fits in these
SHAPE = (8, 64, 44)
HEAD_AND_SHOULDERS = slice(0, 22)
ROW_ABOVE = np.arange(64) - 1
# The first five maps are Fourier harmonics 0 to 2 of each pixel over the cycle: cosines, then sines.
HARMONICS, PHASE_SHIFTS = np.array([[0, 1, 1, 2, 2], [0, np.pi / 2, 0, np.pi / 2, 0]])[..., None]
IS_MEAN = HARMONICS == 0
# The phase follows changes of pace that are slower than this, in cycles.
SMOOTHING = 0.7
# Motion is taken over a share of the cycle, not over a frame, so that the frame rate does not show.
MOTION_LAG = 2 * np.pi / 8
# Head and shoulders hardly move. A frame where they differ by this many times the median has lost a part.
OUTLIER_RATIO = 2.2


def segment_maps(segment: Segment) -> np.ndarray:
    """The network's input for one segment.

    Parameters
    ----------
    segment
        One of a walk's `segments`.

    Returns
    -------
    numpy.ndarray
        (8, 64, 44) float32, as `pooled_maps` gives. A lone GEI leaves all but the first map empty, which
        training allows for.
    """
    if segment.bits is not None:
        return pooled_maps(*timed_frames(segment))
    maps = np.zeros(SHAPE, np.float32)
    maps[0] = segment.gei[:, COLUMNS]
    return maps


def timed_frames(segment: Segment) -> tuple[np.ndarray, np.ndarray]:
    """The packed frames (n, 64) that have not lost a part, and their phases (n,) in radians."""
    bits = segment.shapes
    times = np.arange(len(bits)) if segment.frames is None else segment.frames - segment.frames[0]
    usual = kernels.pack(kernels.pool(bits, np.ones((1, len(bits)))) > len(bits) / 2)
    differences = np.bitwise_count((bits ^ usual)[:, HEAD_AND_SHOULDERS]).sum(1)
    whole = differences <= OUTLIER_RATIO * np.sort(differences)[len(bits) // 2] + 5
    return bits[whole], kernels.gait_phases(bits, times, segment.period, SMOOTHING * segment.period)[whole]


def pooled_maps(bits: np.ndarray, phases: np.ndarray) -> np.ndarray:
    """SHAPE float32: the GEI, a cosine and a sine of the cycle and of the step, motion, and two contours."""
    basis = np.sin(HARMONICS * phases + PHASE_SHIFTS)
    weights = (2 * (basis - basis.sum(1, keepdims=True) / len(bits)) + IS_MEAN) / len(bits)
    later = np.interp(phases + MOTION_LAG, phases, np.arange(len(bits))).round().astype(int)
    neighbours = bits[later], bits << np.uint64(1), bits.take(ROW_ABOVE, 1)
    maps = [kernels.pool(bits, weights), *(kernels.pool(bits ^ other, weights[:1]) for other in neighbours)]
    return np.concatenate([part[..., COLUMNS] for part in maps]).clip(-1, 1)
