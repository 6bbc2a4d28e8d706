"""Boxes that the user supplies: a MOTChallenge file, a callable, or a Transformers model."""

from itertools import starmap

import numpy as np

from gaitcore.base.errors import ArrayError
from gaitcore.io.mot import read_boxes
from gaitcore.scene.boxes import Box
from gaitcore.scene.settings import Detector, VideoSettings

# A network takes seconds a frame on one core; in between, the finder carries the tracks.
NETWORK_EVERY = 10


class Detections:
    """The boxes that `settings` ask for, frame by frame."""

    def __init__(self, settings: VideoSettings) -> None:
        self._listed = read_boxes(settings.detections) if settings.detections is not None else {}
        self._detector: Detector | None = None
        self._every, self._due = settings.detect_every or 1, 0
        if callable(settings.detector):
            self._detector = settings.detector
        elif settings.detector is not None:
            from gaitcore.scene.transformers_detector import load_detector

            self._detector = load_detector(str(settings.detector))
            self._every = settings.detect_every or NETWORK_EVERY

    def find(self, number: int, frame: np.ndarray) -> list[Box] | None:
        """The people in a BGR frame; None if nothing looked at this frame."""
        if self._detector is not None and number >= self._due:
            self._due = number + self._every
            rows = _as_rows(self._detector(frame))
        elif number in self._listed:
            rows = np.array(self._listed[number])
        else:
            return None
        height, width = frame.shape[:2]
        corners = np.clip(np.c_[rows[:, :2], rows[:, :2] + rows[:, 2:4]], 0, [width, height] * 2)
        return [box for box in starmap(Box, corners.tolist()) if min(box.width, box.height) >= 1]


def _as_rows(found: object) -> np.ndarray:
    try:
        rows = np.array([] if found is None else found, float, ndmin=2)
    except TypeError, ValueError:
        rows = np.full((1, 1), np.nan)
    if rows.size and (rows.ndim != 2 or rows.shape[1] < 4 or not np.isfinite(rows).all()):
        raise ArrayError(f"the detector gave {found!r:.80}; it must give rows of left, top, width and height")
    return rows if rows.size else np.zeros((0, 4))
