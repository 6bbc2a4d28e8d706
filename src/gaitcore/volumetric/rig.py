"""From a rig's masks, frame by frame, to a template for each person. Memory does not grow with time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from gaitcore.base.errors import ArrayError, NoWalkError
from gaitcore.base.progress import tracked
from gaitcore.io.calibration import Calibration, load_calibration
from gaitcore.io.files import StrPath
from gaitcore.kernels.carving import Volume
from gaitcore.volumetric.agreement import Agreement
from gaitcore.volumetric.footage import open_footage
from gaitcore.volumetric.hull import Carver, Grid, RigError
from gaitcore.volumetric.settings import RigSettings
from gaitcore.volumetric.template import RigTemplate, make_template
from gaitcore.volumetric.tracking import Person, Tracker

if TYPE_CHECKING:
    from gaitcore.scene.settings import VideoSettings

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


class Scene:
    """Carves and tracks. The masks come in the order of the calibration's cameras."""

    def __init__(self, calibration: Calibration, fps: float, settings: RigSettings | None = None) -> None:
        if not 0 < fps <= 1000:
            raise ArrayError(f"the frame rate is {fps}; it must be above 0 and at most 1000")
        self._cameras, self._fps, self._settings = calibration.cameras, fps, settings
        self._number = self._checked = -np.inf
        self._stages: tuple[Carver, Agreement, Tracker] | None = None  # they need the masks' sizes

    @property
    def ids(self) -> list[int]:
        return self._stages[2].ids if self._stages else []

    def see(self, masks: Sequence[np.ndarray], number: int) -> RigFrame:
        if self._stages is None:
            if len(masks) != len(self._cameras) or any(np.ndim(mask) != 2 for mask in masks):
                raise RigError(f"give a (height, width) mask for each of {len(self._cameras)} cameras")
            carver = Carver(self._cameras, [(mask.shape[1], mask.shape[0]) for mask in masks], self._settings)
            self._stages = carver, Agreement(carver), Tracker(carver)
        carver, agreement, tracker = self._stages
        hull = carver(masks)
        if number - self._checked >= CHECK_EVERY_S * self._fps:
            self._checked = number
            agreement.note(masks, hull)
        people = tracker.step(hull, (number - self._number) / self._fps)
        self._number = number
        return RigFrame(number, carver.grid, hull, people)

    def check(self) -> None:
        """Raise a RigError if the frames so far did not fit the calibration."""
        if self._stages:
            self._stages[1].judge()


@dataclass
class _Window:
    """A track's recent frames, and the best template of those before them."""

    first: int
    people: list[Person] = field(default_factory=list)
    frames: list[int] = field(default_factory=list)
    best: RigTemplate | None = None
    is_stale: bool = False


class RigTracker:
    """Takes a rig's masks frame by frame, and gives each track's template on request."""

    def __init__(self, calibration: Calibration, fps: float, settings: RigSettings | None = None) -> None:
        self._scene, self._fps = Scene(calibration, fps, settings), fps
        self._windows: dict[int, _Window] = {}
        self._number, self._due = -1, -np.inf
        self._refusal = (0, NOBODY)
        self.ids: list[int] = []  # the live tracks
        self.people: list[Person] = []  # those whom the last frame showed

    @property
    def refusal(self) -> str:
        """Why the longest track that gave no template gave none."""
        return self._refusal[1]

    def push(self, masks: Sequence[np.ndarray], number: int | None = None) -> list[int]:
        """Take the next frame, or frame `number` after a gap. Returns the ids of the tracks that ended."""
        self._windows = {id_: window for id_, window in self._windows.items() if id_ in self.ids}
        self._number = number = self._number + 1 if number is None else number
        if number < self._due:
            return []
        self._due = number + self._fps / FASTEST_FPS
        self.people = self._scene.see(masks, number).people
        for person in self.people:
            window = self._windows.setdefault(person.id, _Window(number))
            if window.frames and number - window.frames[0] > WINDOW_S * self._fps:
                self.template(person.id)
                older = np.searchsorted(window.frames, number - OVERLAP_S * self._fps)
                del window.people[:older], window.frames[:older]
            window.people.append(person)
            window.frames.append(number)
            window.is_stale = True
        self.ids = self._scene.ids
        return [id_ for id_ in self._windows if id_ not in self.ids]

    def finish(self) -> list[int]:
        """End every track and return their ids, or raise if the masks never fitted the calibration."""
        self._scene.check()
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


@contextmanager
def _naming(folder: StrPath) -> Iterator[None]:
    try:
        yield
    except RigError as error:
        raise RigError(f"{folder}: {error}") from None


def carve_rig(
    folder: StrPath,
    calibration: Calibration | StrPath,
    fps: float | None = None,
    settings: RigSettings | None = None,
    video: "VideoSettings | None" = None,
) -> Iterator[RigFrame]:
    """The hull and the people of each frame, from a folder with a video or masks for each camera."""
    with _naming(folder):
        footage = open_footage(folder, load_calibration(calibration), fps, video)
        scene = Scene(Calibration(footage.cameras), footage.fps, settings)
        is_empty = True
        for number, masks in tracked(footage, "carving", max(footage.lengths) or None):
            frame = scene.see(masks, number)
            is_empty &= not len(frame.hull.columns)
            yield frame
        scene.check()
        if is_empty:
            raise NoWalkError(f"{folder}: {NOBODY}")


def read_rig(
    folder: StrPath,
    calibration: Calibration | StrPath,
    fps: float | None = None,
    settings: RigSettings | None = None,
    video: "VideoSettings | None" = None,
) -> list[RigTemplate]:
    """A template for each person who walks in a rig's footage, longest first."""
    with _naming(folder):
        footage = open_footage(folder, load_calibration(calibration), fps, video)
        rig = RigTracker(Calibration(footage.cameras), footage.fps, settings)
        templates: list[RigTemplate | None] = []
        for number, masks in tracked(footage, "carving", max(footage.lengths) or None):
            templates += map(rig.template, rig.push(masks, number))
        templates += map(rig.template, rig.finish())
    if not any(templates):
        raise NoWalkError(f"{folder}: {rig.refusal}")
    return sorted(filter(None, templates), key=lambda template: template.start - template.stop)
