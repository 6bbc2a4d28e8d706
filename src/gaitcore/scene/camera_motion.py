"""Tell whether the camera pans or zooms, and by how much, from the optical flow of the scene's corners."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from gaitcore.scene.boxes import Box

# A held camera wanders by a few hundredths of its picture a second; one that follows a walker is faster.
MOVING_PER_SECOND = 0.05
# The plate keeps up with a moving camera for about this long.
LASTING_S = 1.5
# Fewer corners than this can all be on one passer-by.
LEAST_CORNERS, PATCH = 8, (11, 11)
# If the scene grows or shrinks by more than this share a second, no shift describes the camera's motion.
ZOOM_PER_SECOND, ZOOM_MEMORY_S = 0.04, 0.7


class CameraMotion:
    """Works on small grey pictures, of which one pixel spans `scale` of the people's boxes."""

    def __init__(self, scale: int) -> None:
        self._scale = scale
        self._checks, self._moving_s, self._zoom = 0, 0.0, 0.0
        self._checked: np.ndarray | None = None

    @property
    def moving(self) -> bool:
        return self._checks >= 2  # once is a jerk

    @property
    def lasting(self) -> bool:
        """Whether it has moved for longer than the plate can keep up."""
        return self._moving_s > LASTING_S

    def check(
        self, picture: np.ndarray, seconds: float, scene: np.ndarray | None, people: Sequence[Box]
    ) -> None:
        """Decide whether the camera has moved in the `seconds` since the last check.

        Corners are taken from `scene`. If it is None, nothing suggests motion, and none is looked for.
        """
        before, self._checked = self._checked, picture
        moved = False
        if before is not None and scene is not None:
            starts, ends, errors = self._flow(before, picture, scene, people)
            far = np.linalg.norm(ends - starts, axis=1) > MOVING_PER_SECOND * seconds * max(picture.shape)
            # In noise the search wanders too, but to no better a match than it started from.
            x, y = starts[far].astype(int).T
            better = errors[far] < 0.7 * cv2.blur(cv2.absdiff(before, picture), PATCH)[y, x]
            moved = better.sum() >= max(LEAST_CORNERS, len(starts) / 4, 1.5 * (~far).sum())
        self._checks, self._moving_s = (self._checks + 1, self._moving_s + seconds) if moved else (0, 0)

    def shift(
        self, before: np.ndarray, after: np.ndarray, seconds: float, people: Sequence[Box]
    ) -> np.ndarray:
        """How far the scene moved at the picture's middle, (2,); NaN if it zooms or cannot be told."""
        starts, ends, _ = self._flow(before, after, before, people)
        if len(starts) < LEAST_CORNERS:
            return np.full(2, np.nan)
        similarity = cv2.estimateAffinePartial2D(starts, ends, ransacReprojThreshold=0.7, maxIters=50)[0]
        if similarity is None or not (zoom := math.hypot(*similarity[:, 0])):
            return np.full(2, np.nan)
        self._zoom += min(seconds / ZOOM_MEMORY_S, 1) * (math.log(zoom) / seconds - self._zoom)
        middle = np.divide(after.shape[::-1], 2)
        shift = self._scale * (similarity @ (*middle, 1) - middle)
        return shift if abs(self._zoom) < ZOOM_PER_SECOND else np.full(2, np.nan)

    def _flow(
        self, before: np.ndarray, after: np.ndarray, scene: np.ndarray, people: Sequence[Box]
    ) -> tuple[np.ndarray, ...]:
        """Where the corners of `scene` that are on nobody start and end, (n, 2) each, and their errors."""
        free = np.ones_like(scene)
        for box in people:
            around = [
                round(edge / self._scale)
                for edge in Box.around(*box.centre, 0.6 * box.height, 1.1 * box.height)
            ]
            cv2.rectangle(free, around[:2], around[2:], 0, cv2.FILLED)
        corners = cv2.goodFeaturesToTrack(scene, 60, 0.001, max(scene.shape) / 16, mask=free)
        if corners is None:
            return np.zeros((0, 2)), np.zeros((0, 2)), np.zeros(0)
        ends, found, errors = cv2.calcOpticalFlowPyrLK(before, after, corners, corners.copy(), winSize=PATCH)
        kept = found.ravel() == 1
        return corners.reshape(-1, 2)[kept], ends.reshape(-1, 2)[kept], errors.ravel()[kept]
