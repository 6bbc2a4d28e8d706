"""Body measures: where each side of the body and each arm is, at each height, through the gait cycle.

A hull is too thick where no camera looks along it, so its surface, which Radon coefficients follow, changes
with the walk's direction. Centroids hardly do. Heights are shares of stature, so soles move no measure much.
"""

from functools import cache

import numpy as np

from gaitcore.volumetric.posture import LAYERS, MIDDLE, REPEATABILITY
from gaitcore.volumetric.template import PHASES, SHAPE, VOXEL_SIZE_M

# Stored models depend on these constants.
BANDS = 12  # from the floor to the crown; each overlaps its neighbours
HARMONICS = 2  # of the cycle: limbs swing once, and the trunk rises twice
MEASURES = 2 * 7 * BANDS * (1 + 2 * HARMONICS)  # each side has four for its half and three for its arm
# In voxels from the middle: where an arm's region begins, and the width of a region's soft edge.
ARM_FROM, EDGE = 8, 4
# Voxels that are added at the middle of a region, so that an empty one has steady measures.
HALF_PRIOR, ARM_PRIOR = 2, 4


def body_measures(volume: np.ndarray, posture: np.ndarray) -> np.ndarray:
    """Measure a body.

    Parameters
    ----------
    volume : (up, forwards, left, phase) uint8
    posture : array
        Both as `upright` gives them.

    Returns
    -------
    (MEASURES,) float32
        Fourier coefficients over the cycle, in voxels. In each band, each half of the body gives its centroid
        and spread, and each arm its centroid and thickness.
    """
    stature_voxels = posture[0] * REPEATABILITY[0] / VOXEL_SIZE_M
    heights = (LAYERS + 0.5) / max(stature_voxels, BANDS) * BANDS
    bands = (1 - np.abs(heights - np.arange(BANDS)[:, None] - 0.5)).clip(0)
    bands /= 255 * bands.sum(axis=1, keepdims=True)
    used = np.flatnonzero(bands.any(axis=0))
    layers = [_moment_weights() @ volume[z].reshape(-1, PHASES).astype(np.float32) for z in used]
    moments = np.einsum("bz,zmp->mbp", bands[:, used], layers).reshape(2, -1, BANDS, PHASES)
    curves = []
    for half, arm in zip(moments[:, :5], moments[:, 5:], strict=True):
        centroid, squares = np.split(half[1:] / (half[0] + HALF_PRIOR), 2)
        area = arm[0] + ARM_PRIOR
        curves += [*centroid, *np.sqrt(squares - centroid**2 + 0.1), np.sqrt(area) / 2, *arm[1:] / area / 2]
    spectrum = np.fft.rfft(curves, norm="forward")
    waves = np.sqrt(2) * spectrum[..., 1 : HARMONICS + 1]
    return np.concatenate([spectrum[..., :1].real, waves.real, waves.imag], axis=-1, dtype=np.float32).ravel()


@cache
def _moment_weights() -> np.ndarray:
    """(moments, columns): for each side, five moments of its half and then three of its arm's region."""
    forwards, left = (np.indices(SHAPE[:2]).reshape(2, -1).T - MIDDLE).T
    powers = np.array([np.ones_like(left), forwards, left, forwards**2, left**2])
    rows = []
    for outwards in left, -left:
        rows += [*powers * (0.5 + outwards / EDGE).clip(0, 1)]
        rows += [*powers[:3] * ((outwards - ARM_FROM) / EDGE).clip(0, 1)]
    return np.array(rows, np.float32)
