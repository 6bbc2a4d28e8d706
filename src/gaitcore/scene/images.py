"""Small operations on whole pictures."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from gaitcore.base.errors import ArrayError
from gaitcore.base.limits import check_image_size
from gaitcore.kernels.resampling import shrunk

SQUARE = np.ones((3, 3), np.uint8)


def as_bgr(picture: ArrayLike) -> np.ndarray:
    """A BGR, BGRA or grey picture, or a mask of booleans or of 0 and 1, as contiguous BGR."""
    image = np.asarray(picture)
    channels = image.shape[2] if image.ndim == 3 else 1
    if (
        image.dtype not in (np.uint8, bool)
        or image.ndim not in (2, 3)
        or channels not in (1, 3, 4)
        or min(image.shape[:2]) < 8
    ):
        raise ArrayError(
            f"a picture is {image.dtype} of shape {image.shape}; give (height, width, 3) uint8 BGR, or grey"
        )
    check_image_size(image.shape[1], image.shape[0], "a picture")
    image = np.ascontiguousarray(image).view(np.uint8)
    if channels > 1:
        return image if channels == 3 else cv2.cvtColor(image, cv2.COLOR_BGRA2BGR)
    return mask_as_frame(image) if image.max() <= 1 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)


def halve(image: np.ndarray, times: int) -> np.ndarray:
    """Average blocks of 2 × 2 pixels, so many times."""
    if times and image.shape[2:] == (3,):  # OpenCV is fast only with one channel
        return halve(shrunk(image, min(times, 4)), max(times - 4, 0))
    for _ in range(times):
        height, width = image.shape[0] // 2, image.shape[1] // 2
        image = cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
    return image


def halvings(shape: Sequence[int], pixels: int) -> int:
    """How often to halve an image until it has at most `pixels`."""
    times = 0
    while shape[0] * shape[1] > pixels * 4**times and min(shape[:2]) >> times >= 32:
        times += 1
    return times


def enlarge(image: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """By repeating pixels. Whole rows are copied, which OpenCV would look up pixel by pixel."""
    wide = cv2.resize(image, (shape[1], len(image)), interpolation=cv2.INTER_NEAREST)
    return wide.take(np.arange(shape[0]) * len(image) // shape[0], 0)


def grey(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def mask_as_frame(mask: np.ndarray) -> np.ndarray:
    """White where a uint8 mask is not zero, on black."""
    return cv2.cvtColor(cv2.threshold(mask, 0, 255, cv2.THRESH_BINARY)[1], cv2.COLOR_GRAY2BGR)


def scaled(image: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """A BGR picture with each channel times its gain; the picture itself if no level would change."""
    gains = gain.tolist()
    return image if min(gains) > 0.996 and max(gains) < 1.004 else cv2.transform(image, np.diag(gain))


def outlines(mask: np.ndarray, method: int = cv2.CHAIN_APPROX_SIMPLE) -> Sequence[np.ndarray]:
    """The outer contour of each connected component."""
    x, y, width, height = cv2.boundingRect(mask)  # far cheaper than searching the empty rest
    return (
        cv2.findContours(mask[y : y + height, x : x + width], cv2.RETR_EXTERNAL, method, offset=(x, y))[0]
        if width
        else ()
    )
