"""Register a frame with the plate, so that the plate follows a trembling camera."""

import cv2
import numpy as np

from gaitcore.scene.images import grey
from gaitcore.scene.mismatch import capped_difference

# Differences are capped at this many grey levels, so that people count for little beside the scene.
CAP = 12
# A step must lower the mismatch by this share. Along a plain wall none does, so the camera is still.
GAIN = 0.03
# A fraction of a pixel can be told only where a whole one raises the mismatch by this share.
SHARP_TIP = 0.2
# Many cameras leave a dark line at the picture's edge, which does not move with the scene.
BORDER = 2
# A shift must improve most of this many upright strips of the picture.
STRIPS = 8
STEPS = [(x * size, y * size) for size in (1, 3) for x, y in ((-1, 0), (1, 0), (0, -1), (0, 1))]


def detail(image: np.ndarray) -> np.ndarray:
    """A BGR picture in grey, less its smooth light and shade, which move without the camera."""
    levels = grey(image)
    return cv2.addWeighted(levels, 1, cv2.blur(levels, (11, 11)), -1, 128)


def measure_shift(before: np.ndarray, after: np.ndarray, scale: int) -> tuple[int, int]:
    """How far the scene moved between two pictures' `detail`, in pixels `scale` times as fine."""
    height, width = before.shape
    reach = min(height, width) // 8
    middle = before[reach : height - reach, reach : width - reach]

    known: dict[tuple[int, int], float] = {}

    def moved(x: int, y: int) -> np.ndarray:
        return after[reach + y : height - reach + y, reach + x : width - reach + x]

    def mismatch(x: int, y: int) -> float:
        if (x, y) not in known:
            is_near = max(abs(x), abs(y)) <= reach
            known[x, y] = capped_difference(middle, moved(x, y), CAP) + 0.5 if is_near else CAP + 1
        return known[x, y]

    def refine(low: float, centre: float, high: float) -> float:
        """Where a V through three mismatches has its tip."""
        rise = max(low, high) - centre
        return (low - high) / (2 * rise) if min(low, high) > centre and rise > SHARP_TIP * centre else 0

    x = y = 0
    while True:
        least, *best = min((mismatch(x + i, y + j), x + i, y + j) for i, j in STEPS)
        if least >= (1 - GAIN) * mismatch(x, y):
            break
        x, y = best
    if x or y:
        # A walker's shadow can drag the search along, but it improves only its own part of the picture.
        still, better = (
            cv2.resize(
                cv2.absdiff(middle, other).clip(0, CAP).astype(np.float32),
                (STRIPS, 1),
                interpolation=cv2.INTER_AREA,
            )
            for other in (moved(0, 0), moved(x, y))
        )
        if np.count_nonzero(better < (1 - GAIN) * still) < 0.75 * STRIPS:
            return 0, 0
    across = x + refine(*(mismatch(x + i, y) for i in (-1, 0, 1)))
    down = y + refine(*(mismatch(x, y + j) for j in (-1, 0, 1)))
    return round(across * scale), round(down * scale)


def shifted(image: np.ndarray, x: int, y: int, behind: np.ndarray) -> np.ndarray:
    """`image` moved by whole pixels, with `behind` showing in the strips that it leaves."""
    if x == y == 0:
        return image
    left, top = BORDER + max(x, 0), BORDER + max(y, 0)
    right, bottom = image.shape[1] - BORDER + min(x, 0), image.shape[0] - BORDER + min(y, 0)
    result = behind.copy()
    result[top:bottom, left:right] = image[top - y : bottom - y, left - x : right - x]
    return result
