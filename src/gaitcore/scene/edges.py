"""Let contrast with the empty scene place a mask's edge, where that is clear.

A small network draws a slightly average person. Subtraction draws the very one, but also their shadow, and it
loses whatever has the background's colour. So its edge is taken only close to the network's, and only if the
two mostly agree.
"""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from gaitcore.scene.background import Background
from gaitcore.scene.person import Cutout, Person

# In shares of the person's height: how far the edge may move outwards, and how much around them is compared.
REACH, MARGIN = 0.04, 0.125
# The least intersection over union of the two masks.
AGREEMENT = 0.6


def sharpened(person: Person, frame: np.ndarray, background: Background) -> Person:
    pixels, left, top = person.cutout
    height, width = pixels.shape
    margin, reach = int(MARGIN * height) + 2, max(round(REACH * height), 1)
    x, y = max(left - margin, 0), max(top - margin, 0)
    subtracted = background.outline(frame, np.s_[y : top + height + margin, x : left + width + margin])
    drawn = np.zeros_like(subtracted)
    drawn[top - y : top - y + height, left - x : left - x + width] = pixels
    subtracted &= cv2.dilate(drawn, _disc(reach))
    if cv2.countNonZero(subtracted & drawn) < AGREEMENT * cv2.countNonZero(subtracted | drawn):
        return person
    return replace(person, cutout=Cutout.of(subtracted | cv2.erode(drawn, _disc(max(reach // 3, 1))), x, y))


@cache
def _disc(radius: int) -> np.ndarray:
    # OpenCV's time grows with the area of a disc, and only with the side of a square.
    return cv2.getStructuringElement(
        cv2.MORPH_ELLIPSE if radius < 5 else cv2.MORPH_RECT, (2 * radius + 1,) * 2
    )
