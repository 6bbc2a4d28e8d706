"""Between a frame and a network's crop of it.

A window is the left and the top of a crop in the frame, and how many of the frame's pixels one of its own
spans.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from gaitcore.kernels._native import resampling as native
from gaitcore.kernels.arrays import contiguous

Window = tuple[float, float, float]


def crops(
    frame: ArrayLike,
    windows: Sequence[Window],
    size: tuple[int, int],
    beyond: int,
    gains: Sequence[float] = (1, 1, 1),
) -> np.ndarray:
    """(n, height, width, 3) uint8: `windows` of a BGR `frame`, at a `size` of width and height.

    Blocks of a power of two pixels are averaged, and interpolated linearly. Each channel is multiplied by its
    gain, and what lies outside the frame has the grey level `beyond`.
    """
    return native.crops(contiguous(frame, np.uint8, "frame"), windows, *size, gains, beyond)


def frame_mask(logits: ArrayLike, window: Window, shape: Sequence[int]) -> tuple[np.ndarray, int, int]:
    """Where a crop's interpolated `logits` are above 0, in a frame of this height and width.

    Gives a mask of 0 and 255 that is cut tightly around its pixels, and its left and its top.
    """
    return native.frame_mask(contiguous(logits, np.float32, "logits"), window, *shape)


def shrunk(picture: np.ndarray, times: int) -> np.ndarray:
    """The rounded means of a BGR `picture`'s blocks of 2, 4, 8 or 16 pixels a side, for `times` 1 to 4.

    Pixels that fill no block are left out. A part of a larger picture is read in place.
    """
    in_place = picture.dtype == np.uint8 and picture.strides[1:] == (3, 1)
    return native.shrunk(picture if in_place else contiguous(picture, np.uint8, "picture"), times)
