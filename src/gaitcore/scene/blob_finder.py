"""The papers' finder: people are the upright blobs of a foreground mask."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gaitcore.scene.blobs import Blob, find_blobs
from gaitcore.scene.boxes import Box
from gaitcore.scene.cutout import Cutout
from gaitcore.scene.finder import Hints
from gaitcore.scene.person import Person

# Whether a blob keeps still is judged by a mask from once to twice this long ago.
STILL_S = 0.3


class BlobFinder:
    """Finds people in what differs from the background, or in frames that are masks already.

    `as_mask` gives the mask of such a frame. If the user supplies boxes (`external`), only they start tracks.
    """

    def __init__(
        self,
        fps: float,
        min_height: float,
        external: bool,
        as_mask: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> None:
        self._min_height, self._external, self._as_mask = min_height, external, as_mask
        self._pause, self._due = STILL_S * fps, 0.0
        self._earlier: tuple[np.ndarray | None, np.ndarray | None] = None, None
        self.mask = np.zeros((0, 0), np.uint8)  # of the last frame

    def find(self, frame: np.ndarray, hints: Hints) -> list[Person]:
        if self._as_mask:
            self.mask = mask = self._as_mask(frame)
        else:
            self.mask = mask = hints.background.subtract(frame) if hints.background else 0 * frame[..., 0]
        blobs = find_blobs(mask, self._min_height, hints.settled, self._earlier[0])
        if hints.number >= self._due:
            self._earlier, self._due = (self._earlier[1], mask), hints.number + self._pause
        if hints.detections is None:
            return [self._person(box, blob) for blob in blobs for box in blob.people]
        return [
            replace(
                self._person(box, max(blobs, key=lambda blob: blob.box.shared(box))),
                is_blob=False,
                starts_track=True,
            )
            for box in hints.detections
            if any(blob.box.shared(box) for blob in blobs)
        ]

    def _person(self, box: Box, blob: Blob) -> Person:
        cutout = Cutout(blob.pixels, int(blob.box.left), int(blob.box.top))
        alone = len(blob.people) == 1
        return Person(box.edges, 1.0, float(alone), cutout, self.mask.shape, True, not self._external)
