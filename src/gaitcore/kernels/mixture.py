"""A mixture of three Gaussians for each pixel (Zivkovic, 2004), as OpenCV's MOG2, but vectorised."""

import numpy as np
from numpy.typing import ArrayLike

from gaitcore.kernels._native import mixture as native
from gaitcore.kernels.arrays import contiguous

COMPONENTS, BLOCK_PIXELS = 3, 16


class Mixture:
    """The colours of so many `pixels`, which all start at the grey `level`.

    The heaviest components, up to the `share` of the time, are the background. A component's variance, over
    the three channels together, starts at `variance`, and may grow to four times that.
    """

    def __init__(self, pixels: int, level: int, share: float, variance: float) -> None:
        self._share, self._variance = share, variance
        self._state = np.zeros((-(-pixels // BLOCK_PIXELS), COMPONENTS, 5, BLOCK_PIXELS), np.float32)
        self._state[:, 0] = np.array([1, variance, level, level, level])[:, None]

    def update(self, picture: ArrayLike, rate: float) -> np.ndarray:
        """Learn a BGR `picture` at a `rate` of up to 0.5. Gives 255 where it was not background, else 0."""
        picture = contiguous(picture, np.uint8, "picture")
        return native.update(self._state, picture, rate, self._share, self._variance)
