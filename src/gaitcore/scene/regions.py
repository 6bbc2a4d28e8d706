"""The regions of a picture in which nobody is tracked."""

import os

import cv2
import numpy as np

from gaitcore.base.errors import ArrayError
from gaitcore.io.images import read_image
from gaitcore.io.levels import one_channel
from gaitcore.scene.boxes import Box
from gaitcore.scene.framing import Framing
from gaitcore.scene.images import halve, halvings
from gaitcore.scene.person import Person
from gaitcore.scene.plate import COARSE_PIXELS

# A mask picture may be drawn at another size, but its shape must be the video's to within this share.
SHAPE_TOLERANCE = 0.02


class IgnoredRegions:
    """`regions` are those of `VideoSettings.ignore`, in the pixels of the frames that `framing` cuts."""

    def __init__(self, regions: object, framing: Framing) -> None:
        self._ignored = framing.working(ignored_pixels(regions, framing.size))
        self._coarse = halve(self._ignored, halvings(self._ignored.shape, COARSE_PIXELS)) == 255

    def hold(self, person: Person) -> bool:
        """Whether the person's middle is in a region."""
        x, y = np.clip(Box(*person.box).centre, 0, np.subtract(person.shape[::-1], 1)).astype(int)
        return bool(self._ignored[y, x] > 127)

    def clear(self, changed: np.ndarray) -> None:
        """Remove the regions from a background's `changed`, so that nobody is searched for there."""
        changed[self._coarse] = 0


def ignored_pixels(regions: object, size: tuple[int, int]) -> np.ndarray:
    """(height, width) uint8 for frames of `size`: 255 in the `regions`."""
    ignored = np.zeros(size[::-1], np.uint8)
    for region in regions if isinstance(regions, list | tuple | np.ndarray) else [regions]:
        if isinstance(region, str | os.PathLike):
            ignored |= _from_picture(region, size)
        else:
            cv2.fillPoly(ignored, [_corners(region, size)], 255)
    if ignored.all():
        raise ArrayError("the ignored regions cover the whole picture; mark only where nobody is wanted")
    return ignored


def _corners(polygon: object, size: tuple[int, int]) -> np.ndarray:
    try:
        corners = np.array(polygon, float)
    except TypeError, ValueError:
        corners = np.empty(0)
    if corners.shape[1:] != (2,) or len(corners) < 3 or not (abs(corners) < 1e6).all():
        raise ArrayError(
            f"a region to ignore is {polygon!r:.60}; give a list of polygons, each of three or more (x, y)"
        )
    if corners.max() <= 1 or (corners.min(0) >= size).any() or (corners.max(0) < 0).any():
        raise ArrayError(
            f"the region {polygon!r:.60} covers nothing of a {size[0]}×{size[1]} picture; give it in pixels"
        )
    return np.rint(corners).astype(np.int32)


def _from_picture(path: str | os.PathLike[str], size: tuple[int, int]) -> np.ndarray:
    image = read_image(path)
    levels = one_channel(image) if image.ndim == 3 else image
    height, width = levels.shape
    if abs(width * size[1] / (height * size[0]) - 1) > SHAPE_TOLERANCE:
        raise ArrayError(
            f"{path}: it is {width}×{height} and the video is {size[0]}×{size[1]}; draw on one of its frames"
        )
    return cv2.resize((levels > levels.max() / 2) * np.uint8(255), size, interpolation=cv2.INTER_NEAREST)
