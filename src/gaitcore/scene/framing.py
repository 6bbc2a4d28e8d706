"""Which part of a camera's frames is analysed, and at what size."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import cv2
import numpy as np

from gaitcore.scene.boxes import Box
from gaitcore.scene.images import grey, halve, halvings

# Larger frames are halved first: a silhouette ends up 64 pixels tall anyway.
WORKING_PIXELS = 1280 * 800
# Encoded black stays below this grey level, but for a few pixels of ringing beside the picture.
BLACK, RINGING_PX = 12, 3


def is_blank(frame: np.ndarray) -> bool:
    """Whether a frame is black, as before a recorder's picture comes."""
    return bool(frame[::2, ::2].max() <= BLACK)


class Framing(NamedTuple):
    """The picture within frames of `size`, less any black bars, which is halved so many `times`."""

    size: tuple[int, int]
    left: int
    top: int
    right: int
    bottom: int
    times: int

    @classmethod
    def of(cls, samples: Sequence[np.ndarray], trim: bool) -> Framing:
        """For BGR frames like `samples`. Bars are cut off only if `trim`."""
        height, width = samples[0].shape[:2]
        left, top, right, bottom = 0, 0, width, height
        if trim:
            lit = reduce(np.maximum, map(grey, samples)) > BLACK
            left, right = _bar(lit.T), width - _bar(lit.T[::-1])
            top, bottom = _bar(lit[:, left:right]), height - _bar(lit[::-1, left:right])
        return cls(
            (width, height), left, top, right, bottom, halvings((bottom - top, right - left), WORKING_PIXELS)
        )

    @property
    def scale(self) -> int:
        """How many of the frame's pixels a working pixel spans."""
        return 1 << self.times

    @property
    def picture_size(self) -> tuple[int, int]:
        return self.right - self.left, self.bottom - self.top

    def working(self, frame: np.ndarray) -> np.ndarray:
        """The part of `frame` that is analysed."""
        return np.ascontiguousarray(halve(frame[self.top : self.bottom, self.left : self.right], self.times))

    def working_box(self, box: Box) -> Box:
        return Box(*((np.array(box.edges) - [self.left, self.top] * 2) / self.scale).tolist())

    def frame_boxes(self, boxes: np.ndarray) -> np.ndarray:
        """Working `boxes` (n, 4) in the frame's own pixels, cut to the picture."""
        return (boxes * self.scale).clip(0, self.picture_size * 2) + [self.left, self.top] * 2

    def frame_mask(self, mask: np.ndarray) -> np.ndarray:
        """A working mask at the frame's own size."""
        if self.times:
            mask = cv2.threshold(cv2.resize(mask, self.picture_size), 127, 255, cv2.THRESH_BINARY)[1]
        margins = self.top, self.size[1] - self.bottom, self.left, self.size[0] - self.right
        return cv2.copyMakeBorder(mask, *margins, cv2.BORDER_CONSTANT) if any(margins) else mask


def _bar(lit: np.ndarray) -> int:
    """How many of the first rows are a bar: black up to a straight edge, which a dark scene does not have."""
    shares = lit.mean(1)
    edge = int((shares > 0.5).argmax())
    is_bar = RINGING_PX < edge < len(lit) - 16 and shares[: edge - RINGING_PX].max() < 0.02
    return edge if is_bar else 0
