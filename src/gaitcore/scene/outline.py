"""Cut people out of a part of a frame: thresholds, shadow removal, morphology and hole filling.

The usual shadow test, darker with the same colour, takes every grey coat for a shadow, and in grey video
everything else too. So it only marks suspects. They go if they are faint beside the person, or have no edge.
"""

import cv2
import numpy as np

from gaitcore.kernels.contrast import Contrast
from gaitcore.kernels.foreground import clear_floor, solid_mask

# A person has at least this many sharp pixels for each pixel of their box's width and height.
SHARP = 0.7
# A hole that ends above this share of a person's height, from the top, is not the gap between their legs.
CROTCH = 0.55


def outline(pixels: Contrast, person: tuple[int, int, int, int] | None = None) -> np.ndarray:
    """The foreground, 0 or 255, of an area that is about as tall as a person.

    If the left, top, width and height of the one `person` in it are known, only their shadow is removed.
    """
    mask = solid_mask(pixels)
    if person:
        clear_floor(mask, pixels, person)
    else:
        _tidy(mask, pixels)
    return mask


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
        clear_floor(mask, pixels, person)
