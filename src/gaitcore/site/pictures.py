"""What a reviewer looks at: a camera's frame, and a walk's silhouettes."""

from collections.abc import Sequence

import cv2
import numpy as np

from gaitcore import kernels
from gaitcore.freeview.segment import Segment
from gaitcore.scene.images import halve
from gaitcore.walks.walk import Walk

PHASES = 16
JPEG_QUALITY = 80
# Views within this many degrees are as good as each other to compare by eye.
SIMILAR_DEGREES = 20


def jpeg(image: np.ndarray, width: int | None = None) -> bytes:
    """A BGR image as a JPEG file, shrunk to `width` if it is wider."""
    if width and image.shape[1] > width:
        size = width, max(round(image.shape[0] * width / image.shape[1]), 1)
        # Averaging by any factor but two takes several times as long.
        times = (image.shape[1] // width).bit_length() - 1
        image = cv2.resize(halve(image, times) if min(image.shape[:2]) >> times else image, size)
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def main_segment(walks: Sequence[Walk], view: float | None = None) -> Segment:
    """The longest segment of one camera's `walks`; with a folded `view`, of those that are nearest to it."""

    def rank(segment: Segment) -> tuple[float, float]:
        return 0 if view is None else abs(segment.folded_view - view) // SIMILAR_DEGREES, -segment.cycles

    return min((segment for walk in walks for segment in walk.samples), key=rank)


def cycle_strip(segment: Segment) -> bytes:
    """A PNG file of one gait cycle: `PHASES` silhouettes of 64 × 64 side by side, white on black.

    It starts at the longest stride, so that two strips that are played together keep in step.
    """
    if segment.bits is None:
        frames = np.repeat(segment.gei[None], PHASES, 0)
    else:
        frames = kernels.unpack(segment.bits)
        numbers = segment.frame_numbers - segment.frame_numbers[0]
        # The spread of the shins' pixels across the picture peaks at each stride.
        shins = frames[: max(round(segment.period / 2), 1), 48:].sum(1)
        first = (shins @ (np.arange(64) - 32) ** 2).argmax()
        wanted = numbers[first] + np.arange(PHASES) * segment.period / PHASES
        wanted[wanted > numbers[-1]] -= segment.period
        frames = frames[abs(numbers[:, None] - wanted).argmin(0)]
    return cv2.imencode(".png", (np.hstack(list(frames)) * 255).astype(np.uint8))[1].tobytes()
