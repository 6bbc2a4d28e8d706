"""Cut people out of a part of a frame: thresholds, shadow removal, morphology and hole filling.

The usual shadow test, darker with the same colour, takes every grey coat for a shadow, and in grey video
everything else too. So it only marks suspects. They go if they are faint beside the person, or have no edge.
"""

import cv2
import numpy as np

from gaitcore.kernels.contrast import Contrast
from gaitcore.scene.images import SQUARE, outlines

# In a smaller area, the least morphology there is would erase a neck or the gap under an arm.
SMOOTH_FROM_PX = 160
# A smooth patch is a shadow if more of its border than this lies open to the background.
OPEN_BORDER = 0.4
# A person has at least this many sharp pixels for each pixel of their box's width and height.
SHARP = 0.7
# Shadows at the feet go if they have less than this share of the legs' contrast.
UNDERFOOT = 0.5
# Shares of a person's height, from the top.
CROTCH, ANKLES = 0.55, 0.85


def outline(pixels: Contrast, person: tuple[int, int, int, int] | None = None) -> np.ndarray:
    """The foreground, 0 or 255, of an area that is about as tall as a person.

    If the left, top, width and height of the one `person` in it are known, only their shadow is removed.
    """
    mask = _without_soft_shadows(pixels.changed, pixels.soft)
    if len(mask) >= SMOOTH_FROM_PX:
        # Closing only upwards mends belts and collars, and keeps the legs apart.
        mask = cv2.medianBlur(
            cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((len(mask) // 25 | 1, 1), np.uint8)), 3
        )
    if person:
        _clear_floor(mask, pixels, *person)
    else:
        _tidy(mask, pixels)
    return mask


def _without_soft_shadows(mask: np.ndarray, soft: np.ndarray) -> np.ndarray:
    """Remove smooth patches that fade into the background. A plain coat is smooth too, but has a rim."""
    if cv2.countNonZero(soft) < len(mask) ** 2 / 100:
        return mask
    inside, shadows = cv2.erode(mask, SQUARE), np.zeros_like(mask)
    patches = cv2.morphologyEx(soft, cv2.MORPH_OPEN, SQUARE)
    for contour in outlines(patches, cv2.CHAIN_APPROX_NONE):
        x, y = contour[:, 0].T
        if len(x) > len(mask) / 4 and np.count_nonzero(inside[y, x]) < (1 - OPEN_BORDER) * len(x):
            cv2.drawContours(shadows, [contour], 0, 255, cv2.FILLED)
    return cv2.subtract(mask, cv2.dilate(cv2.min(shadows, patches), SQUARE))


def _tidy(mask: np.ndarray, pixels: Contrast) -> None:
    """Drop blobs that have no edge and shadows under feet, and fill holes, but not the gap between legs."""
    contours, tree = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    boxes, sharp = list(map(cv2.boundingRect, contours)), pixels.sharp & mask
    holes, blurs, people = [], [], []
    for contour, box, parent in zip(contours, boxes, tree[0, :, 3].tolist() if contours else (), strict=True):
        x, y, width, height = box
        if parent >= 0:
            _, top, _, tall = boxes[parent]
            if width < tall / 4 and (height < tall / 16 or y + height < top + CROTCH * tall):
                holes.append(contour)
        elif width * height < 4 or np.count_nonzero(sharp[y : y + height, x : x + width]) < SHARP * (
            width + height
        ):
            blurs.append(contour)
        elif height > max(len(mask) / 2, 16):
            people.append(box)
    for parts, level in (holes, 255), (blurs, 0):
        cv2.fillPoly(mask, parts, level)
    for person in people:
        _clear_floor(mask, pixels, *person)


def _clear_floor(mask: np.ndarray, pixels: Contrast, x: int, y: int, width: int, height: int) -> None:
    ankles, beyond = y + int(ANKLES * height), height // 8
    legs = np.s_[y + int(CROTCH * height) : ankles, x : x + width]
    floor = np.s_[ankles : y + height + beyond, max(x - beyond, 0) : x + width + beyond]
    faint = pixels.strength[floor] < int(UNDERFOOT * cv2.mean(pixels.strength[legs], mask[legs])[0])
    mask[floor] &= ~(pixels.shadowy[floor] * faint)
