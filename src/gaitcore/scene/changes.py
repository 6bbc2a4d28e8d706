"""What has changed in the picture that the known people do not explain."""

from collections.abc import Sequence

import cv2
import numpy as np

from gaitcore.scene.background import Background
from gaitcore.scene.boxes import Box
from gaitcore.scene.images import SQUARE, outlines

# The plate is stale if more than this share of the picture has changed away from people.
STALE_SHARE = 0.2


def is_stale(background: Background, people: Sequence[Box]) -> bool:
    """Whether the plate no longer shows the scene, so that it would mislead."""
    most = STALE_SHARE * background.changed.size
    return (
        cv2.countNonZero(background.changed) > most
        and cv2.countNonZero(_away_from(people, background)) > most
    )


def changed_patches(background: Background, people: Sequence[Box]) -> list[Box]:
    """The boxes of the changes away from `people`. Those that nearly touch are joined."""
    solid = cv2.morphologyEx(_away_from(people, background), cv2.MORPH_OPEN, SQUARE[:2, :2])
    joined = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, SQUARE, iterations=2)
    return [
        Box(*(edge * background.scale for edge in (x, y, x + width, y + height)))
        for x, y, width, height in map(cv2.boundingRect, outlines(joined))
    ]


def _away_from(people: Sequence[Box], background: Background) -> np.ndarray:
    changed = background.changed.copy()
    for box in people:
        around = Box.around(*box.centre, box.width + 0.1 * box.height, 1.1 * box.height)
        edges = [round(edge / background.scale) for edge in around]
        cv2.rectangle(changed, edges[:2], edges[2:], 0, cv2.FILLED)
    return changed
