"""Find people among the foreground's connected components, with no model but their being upright."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import cv2
import numpy as np

from gaitcore.scene.boxes import Box
from gaitcore.scene.images import outlines

# All lengths here are shares of a person's height.
# Clothes of the background's colour, or a railing, cut a person in parts at most this far apart.
GAP = 0.3
# The widths that one person can have. Parts that would make a slimmer one are people behind each other.
SLIMMEST, WIDEST = 0.14, 0.7
# What is flatter than this and lies beside the feet is a shadow on the ground.
FLAT = 0.16
# Feet and hands reach this far beyond a person's upright parts.
REACH = 0.11
# Two heads are at least this far apart, with a notch this deep between them.
HEAD_SPACING, NOTCH = 0.15, 0.09
# A head has this much foreground under it, which a raised hand has not.
BODY = 0.45


@dataclass(frozen=True)
class Blob:
    """Foreground that hangs together. `pixels` fills `box`; `people` are the boxes of those it may hold."""

    box: Box
    pixels: np.ndarray
    people: list[Box]


def find_blobs(
    mask: np.ndarray, min_height: float, expected: Sequence[Box] = (), earlier: np.ndarray | None = None
) -> list[Blob]:
    """The blobs of a mask. Parts that lie where one person is `expected` count as one.

    What has not moved since an `earlier` mask is kept apart from what has.
    """

    def keeps_still(box: Box) -> bool:
        area = np.s_[int(box.top) : int(box.bottom), int(box.left) : int(box.right)]
        return earlier is not None and cv2.mean(earlier[area], mask[area])[0] > 0.9 * 255

    parts = []
    for contour in outlines(mask):
        x, y, width, height = cv2.boundingRect(contour)
        if width * height >= 16:
            parts.append((Box(x, y, x + width, y + height), contour))
    blobs = []
    for box, members in _join(parts, partial(_belongs, expected=expected, keeps_still=keeps_still)):
        if box.height >= min_height / 2:
            left, top, right, bottom = map(int, box)
            pixels = np.zeros((bottom - top, right - left), np.uint8)
            cv2.fillPoly(pixels, members, 255, offset=(-left, -top))
            pixels = _without_ground_shadow(pixels & mask[top:bottom, left:right])
            x, y, width, height = cv2.boundingRect(pixels)
            if height >= min_height / 2:
                pixels, left, top = pixels[y : y + height, x : x + width], left + x, top + y
                people = [Box(left + a, top + b, left + c, top + d) for a, b, c, d in _people(pixels)]
                blobs.append(Blob(Box(left, top, left + width, top + height), pixels, people))
    return blobs


def _join(
    parts: list[tuple[Box, np.ndarray]], belongs: Callable[[Box, Box], bool]
) -> list[tuple[Box, list[np.ndarray]]]:
    """Group the parts of each body, largest first."""
    groups: list[tuple[Box, list[np.ndarray]]] = []
    for box, contour in sorted(parts, key=lambda part: -part[0].area):
        for index, (other, members) in enumerate(groups):
            near = max(box.left - other.right, other.left - box.right) < other.height / 2
            if near and belongs(box, other):
                groups[index] = box.joined(other), [*members, contour]
                break
        else:
            groups.append((box, [contour]))
    return groups


def _belongs(part: Box, body: Box, expected: Sequence[Box], keeps_still: Callable[[Box], bool]) -> bool:
    whole = part.joined(body)
    tracked = [box for box in expected if box.overlap(body) > 0.5]
    in_one_box = len(tracked) == 1 and tracked == [box for box in expected if box.overlap(part) > 0.5]
    if in_one_box and whole.height < 1.15 * tracked[0].height and whole.width < WIDEST * tracked[0].height:
        return True
    if min(part.right, body.right) - max(part.left, body.left) < 0.4 * min(part.width, body.width):
        return False
    if whole.height < 1.1 * body.height:
        return part.height < 0.6 * body.height
    # Someone who has been tracked at this height is not missing a part that lies far off.
    complete = any(body.height > 0.85 * box.height for box in tracked)
    reach = GAP / 4 if complete or keeps_still(part) != keeps_still(body) else GAP
    two_people = min(part.height / part.width, body.height / body.width) > 2
    return (
        whole.height - part.height - body.height < reach * whole.height
        and whole.width > SLIMMEST * whole.height
        and part.width < WIDEST * whole.height
        and not two_people
    )


def _without_ground_shadow(pixels: np.ndarray) -> np.ndarray:
    height, width = pixels.shape
    if width < 0.6 * height:
        return pixels
    upright = cv2.morphologyEx(
        pixels, cv2.MORPH_OPEN, np.ones((int(FLAT * height) | 1, 1), np.uint8), borderValue=0
    )
    x, y, span, tall = cv2.boundingRect(upright)
    if max(x, width - x - span) <= REACH * height:
        return pixels
    knees = y + tall * 2 // 3
    kept = pixels & cv2.dilate(upright, np.ones((3, height // 12 | 1), np.uint8))
    arms = np.s_[y:knees, max(x - int(REACH * height), 0) : x + span + int(REACH * height)]
    kept[arms] = pixels[arms]
    return kept


def _people(pixels: np.ndarray) -> list[tuple[int, int, int, int]]:
    """Split a blob at the notches between heads."""
    height, width = pixels.shape
    # One person's chest is narrower than this, and looking no further saves most of the time.
    wide = (
        cv2.boundingRect(pixels[: height // 2])[2] > 0.36 * height
        and cv2.countNonZero(pixels) > 0.2 * height**2
    )
    heads = _heads(pixels) if wide else []
    if len(heads) < 2:
        return [(0, 0, width, height)]
    people, near = [], height // 10
    cuts = [0, *((one + other) // 2 for one, other in pairwise(heads)), width]
    for head, (start, stop) in zip(heads, pairwise(cuts), strict=True):
        _, top, _, tall = cv2.boundingRect(pixels[:, max(head - near, start) : min(head + near + 1, stop)])
        people.append((max(head - tall // 5 - 1, 0), top, min(head + tall // 5 + 1, width), top + tall))
    return people


def _heads(pixels: np.ndarray) -> list[int]:
    """The columns of the summits that have a body under them, from left to right."""
    height = len(pixels)
    filled = cv2.reduce(pixels, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[0]
    tops = np.where(filled, pixels.argmax(0), height).tolist()
    rim, heads = [height, *tops, height], list[int]()
    summits = [
        x for x in np.flatnonzero(filled > 255 * BODY * height).tolist() if rim[x] >= tops[x] < rim[x + 2]
    ]
    for x in sorted(summits, key=tops.__getitem__):
        between = (tops[min(x, head) : max(x, head)] for head in heads)
        if all(len(dip) > HEAD_SPACING * height and max(dip) > tops[x] + NOTCH * height for dip in between):
            heads.append(x)
    return sorted(heads)
