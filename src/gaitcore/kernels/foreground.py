"""From the pixels that differ from the empty scene to a person's mask. Masks are uint8, 0 or 255."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gaitcore.kernels._native import foreground as native
from gaitcore.kernels.arrays import contiguous
from gaitcore.kernels.contrast import Contrast


class Merged(NamedTuple):
    """A mask, and four areas in pixels."""

    mask: np.ndarray
    drawn: int
    subtracted: int
    near: int  # subtracted, and within reach of what was drawn
    shared: int


def solid_mask(pixels: Contrast) -> np.ndarray:
    """What has changed, less soft shadows. In an area 160 pixels tall or more, it is also smoothed."""
    changed, soft = contiguous(pixels.changed, np.uint8, "changed"), contiguous(pixels.soft, np.uint8, "soft")
    return native.solid_mask(changed, soft)


def clear_floor(mask: np.ndarray, pixels: Contrast, person: Sequence[int]) -> None:
    """Erase from `mask` the faint shadow at the feet of a person's left, top, width and height."""
    strength = contiguous(pixels.strength, np.uint8, "strength")
    native.clear_floor(mask, strength, contiguous(pixels.shadowy, np.uint8, "shadowy"), person)


def merge_edges(subtracted: ArrayLike, drawn: ArrayLike, left: int, top: int, reach: int) -> Merged:
    """What is `subtracted` within `reach` pixels of the mask `drawn` at (left, top), and its core."""
    subtracted, drawn = contiguous(subtracted, np.uint8, "subtracted"), contiguous(drawn, np.uint8, "drawn")
    return Merged(*native.merge_edges(subtracted, drawn, left, top, reach))
