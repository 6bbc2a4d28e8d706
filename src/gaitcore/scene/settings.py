"""What a user can tune about finding people in video."""

import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

from gaitcore.base.errors import ArrayError, expect
from gaitcore.scene.finder import Finder

# Takes a BGR frame, and returns a row of left, top, width, height (pixels) for each person.
Detector = Callable[[Any], Any]
Path = str | os.PathLike[str]
Polygon = Sequence[Sequence[float]]
FINDERS = ("network", "background")


@dataclass(frozen=True)
class VideoSettings:
    """How people are found in video.

    Parameters
    ----------
    background : path, optional
        A clip or a picture of the empty scene; by default `background.*` beside the video.
    contrast : float
        The least difference from the background, in grey levels, that counts as a change.
    min_height : int
        The height in pixels of the smallest person.
    detections : path, optional
        A MOTChallenge file. Only its boxes start tracks.
    detector : callable, str or path, optional
        From a BGR frame to rows of left, top, width and height; or the hub name or folder of a Transformers
        detector. Only its boxes start tracks.
    detect_every : int, optional
        Frames between runs of `detector`; by default 1 for a callable and 10 for a Transformers model.
    finder : "network", "background" or Finder
        The built-in networks, background subtraction alone, or a finder of your own.
    ignore : path, or list of polygons and paths
        Regions in which nobody is tracked. A polygon is a list of (x, y) in the video's pixels, and a path
        is a picture that is white there. A person is where their middle is.
    aspect : float, optional
        The true width over height of a picture that the recorder squeezed.

    Raises
    ------
    GaitError
        If a value is out of range, or would have no effect beside another.

    Examples
    --------
    >>> street = [(0, 0), (400, 0), (400, 150), (0, 150)]
    >>> settings = VideoSettings(min_height=80, ignore=[street])
    """

    background: Path | None = None
    contrast: float = 12
    min_height: int = 32
    detections: Path | None = None
    detector: Detector | Path | None = None
    detect_every: int | None = None
    finder: str | Finder = "network"
    ignore: Path | Sequence[Polygon | Path] | None = None
    aspect: float | None = None

    def __post_init__(self) -> None:
        for number in self.contrast, self.min_height, self.detect_every or 1, self.aspect or 1:
            expect(number, Real, "a number")
        if not 1 <= self.contrast <= 200:
            raise ArrayError(f"contrast is {self.contrast}; it must be from 1 to 200 grey levels")
        if not self.min_height >= 8:
            raise ArrayError(f"min_height is {self.min_height}; it must be at least 8 pixels")
        if self.detect_every is not None and not self.detect_every >= 1:
            raise ArrayError(f"detect_every is {self.detect_every}; it must be at least 1 frame")
        if self.aspect is not None and not 0.1 <= self.aspect <= 10:
            raise ArrayError(f"aspect is {self.aspect}; give width over height, as 1.778 for 16:9")
        if self.detections is not None and self.detector is not None:
            raise ArrayError("both a file of detections and a detector were given; choose one")
        if self.detect_every is not None and self.detector is None:
            raise ArrayError("detect_every says how often a detector runs, and none was given; give one too")
        if self.detections is not None:
            self.refuse({"aspect"}, "a file of detections, whose boxes are in the pixels as stored")
        if not (self.finder in FINDERS if isinstance(self.finder, str) else isinstance(self.finder, Finder)):
            raise ArrayError(
                f"there is no finder {self.finder!r:.60}; choose 'network' or 'background', or give an "
                "object with a method find(frame, hints)"
            )
        if not isinstance(self.finder, str):
            self.refuse({"detections", "detector"}, "a finder of your own")

    @property
    def given(self) -> list[str]:
        """The names of the settings that are not at their defaults."""
        values = {field.name: (getattr(self, field.name), field.default) for field in fields(self)}
        return [
            name
            for name, (value, default) in values.items()
            if (value is not None if default is None else value != default)
        ]

    def refuse(self, names: Collection[str], what: str) -> None:
        """Raise an error if any of these settings was given, since they do not apply to `what`."""
        if unused := [name for name in self.given if name in names]:
            raise ArrayError(f"the setting {unused[0]} does not apply to {what}; leave it out")
