"""Let contrast with the empty scene place a mask's edge, where that is clear.

A small network draws a slightly average person. Subtraction draws the very one, but also their shadow, and it
loses whatever has the background's colour. So its edge is taken only close to the network's, and only if the
two mostly agree. Where they agree closely, subtraction alone can follow the person for a few frames.
"""

from dataclasses import replace

import numpy as np

from gaitcore.kernels.foreground import merge_edges
from gaitcore.scene.background import Background
from gaitcore.scene.boxes import Box
from gaitcore.scene.cutout import Cutout
from gaitcore.scene.outline import outline
from gaitcore.scene.person import Person

# In shares of the person's height: how far the edge may move outwards, and how much around them is compared.
REACH, MARGIN = 0.04, 0.08
# The least intersection over union of the two masks.
AGREEMENT = 0.6
# They agree closely if subtraction misses less than this share of the network's mask, and finds less than the
# second share out of its reach.
MISSED, STRAY = 0.12, 0.05
# From frame to frame, a person's height and area change by less than these shares. A stride is this wide.
HEIGHT_CHANGE, AREA_CHANGE, STRIDE = 0.07, 0.25, 0.7


def sharpened(person: Person, frame: np.ndarray, background: Background) -> tuple[Person, bool]:
    """The person with subtraction's edge, if it is fit to take; and whether the two agree closely."""
    drawn = person.cutout
    subtracted, x, y = _subtracted(drawn.box, frame, background)
    reach = max(round(REACH * drawn.box.height), 1)
    merged, own, found, kept, shared = merge_edges(
        subtracted, drawn.pixels, drawn.left - x, drawn.top - y, reach
    )
    if shared < AGREEMENT * (own + kept - shared):
        return person, False
    cutout = Cutout.of(merged, x, y)
    return replace(person, cutout=cutout), shared > (1 - MISSED) * own and found - kept < STRAY * own


def subtracted_again(
    person: Person, expected: Box, frame: np.ndarray, background: Background
) -> Person | None:
    """`person` of the last frame, now near `expected`; None if subtraction shows no such figure."""
    height = person.cutout.box.height
    mask, x, y = _subtracted(Box.around(*expected.centre, STRIDE * height, height), frame, background)
    cutout = Cutout.of(mask, x, y)
    left, top, right, bottom = cutout.box
    if (
        abs(cutout.count / person.cutout.count - 1) > AREA_CHANGE
        or abs(cutout.box.height / height - 1) > HEIGHT_CHANGE
        or Box(left - x, top - y, right - x, bottom - y).at_edge(mask.shape)
    ):
        return None
    # Unlike the middle of the mask's box, its barycentre does not swing with the limbs.
    box = Box.around(cutout.middle, cutout.box.centre[1], expected.width, cutout.box.height)
    return replace(person, box=box.edges, cutout=cutout)


def _subtracted(box: Box, frame: np.ndarray, background: Background) -> tuple[np.ndarray, int, int]:
    """The foreground around the person in `box`, and the corner at which it starts."""
    left, top, right, bottom = (max(round(edge), 0) for edge in box)
    margin = int(MARGIN * box.height) + 2
    x, y = min(max(left - margin, 0), frame.shape[1] - 1), min(max(top - margin, 0), len(frame) - 1)
    pixels = background.contrast(frame, (slice(y, bottom + margin), slice(x, right + margin)))
    return outline(pixels, (left - x, top - y, right - left, bottom - top)), x, y
