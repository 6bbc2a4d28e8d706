"""The space that both engines' templates are compared in: the unit sphere.

The searches use L1 (Eq. 9), which undervalues the first axes, where LDA crowds the variance. A rotation
spreads it evenly, so that L1 is nearly a fixed multiple of the chord and 8-bit codes waste no range. The
chord itself makes the final ranking: the little that is left between the two costs two points of rank-1.
"""

from functools import cache

import numpy as np


def place(points: np.ndarray) -> np.ndarray:
    """Rotate `points` (n, dims), and put them on the sphere."""
    return normalised(points @ _rotation(points.shape[1]))


def normalised(points: np.ndarray) -> np.ndarray:
    """Scale `points` (..., dims) to length 1. Zero stays zero."""
    return points / (np.sqrt(np.vecdot(points, points))[..., None] + 1e-20)


def chords(cosines: np.ndarray) -> np.ndarray:
    """The distances between points with these dot products: 0 for equals and 1.4 for the unrelated."""
    return np.sqrt(np.maximum(2 - 2 * cosines, 0))


@cache
def _rotation(dims: int) -> np.ndarray:
    """The DCT-IV: it is orthonormal, and the same on every machine and in every release."""
    halves = np.arange(dims) + 0.5
    return (np.sqrt(2 / dims) * np.cos(np.pi / dims * np.outer(halves, halves))).astype(np.float32)
