"""What a user can tune about finding people in video."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gaitcore.base.errors import ArrayError

# Takes a BGR frame, and returns a row of left, top, width, height (pixels) for each person.
Detector = Callable[[Any], Any]


@dataclass(frozen=True)
class VideoSettings:
    """How people are found. By default they are the foreground's upright blobs.

    background: a clip or a picture of the empty scene; by default `background.*` beside the video.
    contrast: the least difference from the background, in grey levels, that counts as foreground.
    min_height: the height in pixels under which a blob is no person.
    detections: a MOTChallenge file of boxes, to use in place of blobs.
    detector: a callable from a BGR frame to rows of left, top, width and height; or the hub name or folder
        of a neural detector.
    detect_every: frames between runs of `detector`; by default 1 for a callable and 10 for a network.
    """

    background: str | os.PathLike[str] | None = None
    contrast: float = 12
    min_height: int = 32
    detections: str | os.PathLike[str] | None = None
    detector: Detector | str | os.PathLike[str] | None = None
    detect_every: int | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.contrast <= 200:
            raise ArrayError(f"contrast is {self.contrast}; it must be from 1 to 200 grey levels")
        if not self.min_height >= 8:
            raise ArrayError(f"min_height is {self.min_height}; it must be at least 8 pixels")
        if self.detect_every is not None and not self.detect_every >= 1:
            raise ArrayError(f"detect_every is {self.detect_every}; it must be at least 1 frame")
        if self.detections is not None and self.detector is not None:
            raise ArrayError("both a file of detections and a detector were given; choose one")
