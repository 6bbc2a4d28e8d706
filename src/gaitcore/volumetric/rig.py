"""From a rig's masks, frame by frame, to a template for each person. Memory does not grow with time."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gaitcore.base.errors import ArrayError, NoWalkError
from gaitcore.io.calibration import Calibration
from gaitcore.kernels.carving import Volume
from gaitcore.volumetric.agreement import Agreement
from gaitcore.volumetric.hull import Carver, Grid, RigError
from gaitcore.volumetric.settings import RigSettings
from gaitcore.volumetric.template import RigTemplate, make_template
from gaitcore.volumetric.tracking import Person, Tracker

WINDOW_S = 12.0  # a template is made from at most this much of a track: ten cycles
OVERLAP_S = 2.0  # the next window starts this much earlier, so that no short walk is cut in two
ENOUGH_STEPS = 8  # a newer window with this many replaces a longer, older one
FASTEST_FPS = 40.0  # more frames add nothing to a template, so some are skipped
CHECK_EVERY_S = 0.4  # how often a frame is checked against the calibration, until it has proved sound
NOBODY = "the cameras see nobody in common; check the masks, and the calibration's units and up axis"


@dataclass(frozen=True, eq=False)
class RigFrame:
    """One frame's hull and the people in it."""

    number: int
    grid: Grid
    hull: Volume
    people: list[Person]


@dataclass
class _Window:
    """A track's recent frames, and the best template of those before them."""

    first: int
    people: list[Person] = field(default_factory=list)
    frames: list[int] = field(default_factory=list)
    best: RigTemplate | None = None
    is_stale: bool = False


class RigTracker:
    """Takes a rig's masks frame by frame, and gives each track's template on request.

    Recordings and live streams both pass through it. Tracks are numbered from 1, as people appear.

    Parameters
    ----------
    calibration : Calibration
        Two cameras or more.
    fps : float
    settings : RigSettings, optional

    Attributes
    ----------
    ids : list of int
        The live tracks.
    """

    def __init__(self, calibration: Calibration, fps: float, settings: RigSettings | None = None) -> None:
        if not 0 < fps <= 1000:
            raise ArrayError(f"the frame rate is {fps}; it must be above 0 and at most 1000")
        self._cameras, self._fps, self._settings = calibration.cameras, fps, settings
        self._stages: tuple[Carver, Agreement, Tracker] | None = None  # they need the masks' sizes
        self._windows: dict[int, _Window] = {}
        self._number = -1
        self._tracked = self._checked = -np.inf  # the last frames that were tracked, and checked
        self._frame: RigFrame | None = None
        self._skipped: Sequence[np.ndarray] | None = None  # the last masks, if they were not tracked
        self._refusal = (0, NOBODY)
        self.ids: list[int] = []

    @property
    def refusal(self) -> str:
        """Why the longest track that gave no template gave none."""
        return self._refusal[1]

    def push(self, masks: Sequence[np.ndarray], number: int | None = None) -> list[int]:
        """Take the next frame.

        Parameters
        ----------
        masks : sequence of (height, width) arrays
            One for each camera, in the calibration's order; nonzero on people.
        number : int, optional
            The frame's number, if frames were dropped before it.

        Returns
        -------
        list of int
            The tracks that ended. Their templates can be asked for until the next push.

        Raises
        ------
        RigError
            If the masks do not fit the calibration.
        """
        self._windows = {id_: window for id_, window in self._windows.items() if id_ in self.ids}
        self._number = number = self._number + 1 if number is None else number
        self._skipped = masks if number - self._tracked < self._fps / FASTEST_FPS else None
        if self._skipped is not None:
            return []
        carver, agreement, tracker = self._stages = self._stages or self._start(masks)
        hull = carver(masks)
        if number - self._checked >= CHECK_EVERY_S * self._fps:
            self._checked = number
            agreement.note(masks, hull)
        people = tracker.step(hull, (number - self._tracked) / self._fps)
        self._tracked, self._frame, self.ids = (
            number,
            RigFrame(number, carver.grid, hull, people),
            tracker.ids,
        )
        for person in people:
            self._extend(person, number)
        return [id_ for id_ in self._windows if id_ not in self.ids]

    def last_frame(self) -> RigFrame:
        """The hull and the people of the frame that was pushed last."""
        if self._frame is None or self._stages is None:
            raise RigError("no frame has been pushed yet")
        if self._skipped is None:
            return self._frame
        carver, _, tracker = self._stages
        hull = carver(self._skipped)
        return RigFrame(self._number, carver.grid, hull, tracker.locate(hull, self._frame.people))

    def finish(self) -> list[int]:
        """End every track and return their ids, or raise RigError if the masks never fitted the rig."""
        if self._stages:
            self._stages[1].judge()
        ended, self.ids = self.ids, []
        return ended

    def template(self, id_: int) -> RigTemplate | None:
        """The template of a live track or of one that has just ended; None if it has not walked a cycle."""
        window = self._windows[id_]
        if window.is_stale:
            window.is_stale = False
            try:
                latest = make_template(window.people, window.frames, self._fps)
                if window.best is None or len(latest.steps) >= min(len(window.best.steps), ENOUGH_STEPS):
                    window.best = latest
            except NoWalkError as error:
                self._refusal = max(self._refusal, (len(window.frames), str(error)))
            # People who were in view together must be known as such, whichever windows were kept.
            span = np.array([window.first, window.frames[-1] + 1])
            window.best = window.best and replace(window.best, span=span)
        return window.best

    def _start(self, masks: Sequence[np.ndarray]) -> tuple[Carver, Agreement, Tracker]:
        if len(masks) != len(self._cameras) or any(np.ndim(mask) != 2 for mask in masks):
            raise RigError(f"give a (height, width) mask for each of {len(self._cameras)} cameras")
        carver = Carver(self._cameras, [(mask.shape[1], mask.shape[0]) for mask in masks], self._settings)
        return carver, Agreement(carver), Tracker(carver)

    def _extend(self, person: Person, number: int) -> None:
        window = self._windows.setdefault(person.id, _Window(number))
        if window.frames and number - window.frames[0] > WINDOW_S * self._fps:
            self.template(person.id)
            older = np.searchsorted(window.frames, number - OVERLAP_S * self._fps)
            del window.people[:older], window.frames[:older]
        window.people.append(person)
        window.frames.append(number)
        window.is_stale = True
