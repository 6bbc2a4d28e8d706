"""Paint one prop, hair style, occlusion or camera fault onto aligned silhouettes of any walker."""

from dataclasses import replace

import cv2
import numpy as np

from gaitcore import kernels

# The figure is drawn twice as large, so that aligning it again leaves no blocky edges.
TOP, HEIGHT, MIDDLE = 48, 128, 64


def _middle(frame, first, last):
    """The mean column of the figure between two shares of its height."""
    columns = frame[TOP + int(first * HEIGHT) : TOP + int(last * HEIGHT)].sum(0, dtype=int)
    return int(columns @ np.arange(len(columns)) / columns.sum()) if columns.any() else MIDDLE


def _hedge(frame, _):
    frame[TOP + 96 :] = 0


def _kerb(frame, _):
    frame[TOP + 115 :] = 0


def _railing(frame, _):
    frame[TOP + 76 : TOP + 82] = 0


def _umbrella(frame, ahead):
    x = _middle(frame, 0, 0.12) + int(8 * ahead)
    cv2.ellipse(frame, (x, TOP - 2), (34, 16), 0, 180, 360, 255, -1)
    cv2.line(frame, (x, TOP - 2), (x, TOP + 40), 255, 2)


def _box(frame, ahead):
    x = _middle(frame, 0.3, 0.5) + int(18 * ahead)
    cv2.rectangle(frame, (x - 18, TOP + 40), (x + 18, TOP + 66), 255, -1)


def _rucksack(frame, ahead):
    cv2.ellipse(frame, (_middle(frame, 0.2, 0.45) - int(12 * ahead), TOP + 42), (13, 20), 0, 0, 360, 255, -1)


def _hair(frame, ahead):
    cv2.ellipse(frame, (_middle(frame, 0, 0.12) - int(4 * ahead), TOP + 18), (10, 18), 0, 0, 360, 255, -1)


def _bob(frame, ahead):
    cv2.ellipse(frame, (_middle(frame, 0, 0.12) - int(3 * ahead), TOP + 14), (8, 15), 0, 0, 360, 255, -1)


def _hat(frame, _):
    x = _middle(frame, 0, 0.12)
    cv2.ellipse(frame, (x, TOP + 5), (15, 2), 0, 0, 360, 255, -1)
    cv2.ellipse(frame, (x, TOP + 4), (8, 8), 0, 180, 360, 255, -1)


def _skirt(frame, _):
    rows = frame[TOP + 58 : TOP + 102]
    if rows.any():
        cv2.fillConvexPoly(rows, cv2.convexHull(cv2.findNonZero(rows)), 255)


def _shadow(frame, _):
    cv2.ellipse(frame, (MIDDLE + 8, TOP + HEIGHT - 2), (34, 6), 0, 0, 360, 255, -1)


def _thick(frame, _):
    frame[:] = cv2.dilate(frame, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)))


def _tilted(frame, _):
    """From above and a little askew: the head grows and the legs shrink."""
    corners = np.float32([[0, TOP], [128, TOP], [0, TOP + HEIGHT], [128, TOP + HEIGHT]])
    moved = corners + np.float32([[-8, 0], [20, 0], [4, 0], [-16, 0]])
    frame[:] = cv2.warpPerspective(frame, cv2.getPerspectiveTransform(corners, moved), frame.shape[::-1])


PROPS = {
    "hedge": _hedge,
    "kerb": _kerb,
    "railing": _railing,
    "umbrella": _umbrella,
    "box": _box,
    "rucksack": _rucksack,
    "long hair": _hair,
    "bob": _bob,
    "hat": _hat,
    "skirt": _skirt,
    "shadow": _shadow,
    "thick masks": _thick,
    "tilted camera": _tilted,
}


def painted(segment, prop):
    """`segment` with one of `PROPS`, aligned again. Everyone gets the very same prop, the hardest case."""
    masks = np.zeros((len(segment.bits), TOP + HEIGHT + 8, 2 * MIDDLE), np.uint8)
    ahead = -np.sin(np.radians(segment.folded_view))  # stored frames face left
    for frame, small in zip(masks, kernels.unpack(segment.bits), strict=True):
        frame[TOP : TOP + HEIGHT] = cv2.resize((small > 0) * np.uint8(255), (2 * MIDDLE, HEIGHT))
        PROPS[prop](frame, ahead)
    return replace(segment, bits=kernels.align_silhouettes(masks, 127).bits)
