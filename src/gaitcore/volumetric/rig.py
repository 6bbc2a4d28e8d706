"""From a rig's masks, frame by frame, to a template for each person. Memory does not grow with time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from gaitcore.base.errors import NoWalkError
from gaitcore.io.calibration import Calibration
from gaitcore.kernels.carving import Volume
from gaitcore.kernels.packing import Mask, PackedMask, pack_mask
from gaitcore.volumetric.agreement import Agreement
from gaitcore.volumetric.hull import Carver, Grid, RigError
from gaitcore.volumetric.settings import RigSettings
from gaitcore.volumetric.synchronise import Instant, Synchroniser, check_rate
from gaitcore.volumetric.tangents import CameraPairs
from gaitcore.volumetric.template import RigTemplate, make_template
from gaitcore.volumetric.timing import out_of_step
from gaitcore.volumetric.tracking import Person, Tracker

WINDOW_S = 12.0  # a template is made from at most this much of a track: ten cycles
OVERLAP_S = 2.0  # the next window starts this much earlier, so that no short walk is cut in two
ENOUGH_STEPS = 8  # a newer window with this many replaces a longer, older one
FASTEST_FPS = 40.0  # more frames add nothing to a template, so some are skipped
CHECK_EVERY_S = 0.4  # how often a frame is checked against the calibration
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
    corrections: list[tuple[str, ...]] = field(default_factory=list)  # of each frame
    outlines: list[list[np.ndarray]] = field(
        default_factory=list
    )  # of each frame's masks, if they were packed
    best: RigTemplate | None = None
    is_stale: bool = False  # whether frames have come since `best` was chosen

    def add(
        self, person: Person, number: int, corrections: tuple[str, ...], outlines: list[np.ndarray]
    ) -> None:
        self.outlines.append(outlines)
        self.people.append(person)
        self.frames.append(number)
        self.corrections.append(corrections)
        self.is_stale = True

    def drop(self, count: int) -> None:
        """Forget the oldest `count` frames."""
        del self.people[:count], self.frames[:count], self.corrections[:count], self.outlines[:count]


class _Stages(NamedTuple):
    """What can be made only once the masks' sizes are known."""

    carver: Carver
    agreement: Agreement
    tracker: Tracker
    synchroniser: Synchroniser
    pairs: CameraPairs


class RigTracker:
    """Takes a rig's masks frame by frame, and gives each track's template on request.

    Recordings and live streams both pass through it. Tracks are numbered from 1, as people appear.

    Parameters
    ----------
    calibration : Calibration
        Two cameras or more.
    fps : float
    settings : RigSettings, optional
    corrections : callable, optional
        Given by a source that puts its own frames in step; it says what was done to the latest. Without it,
        the tracker does that job, and runs about half a second behind; up to three while it is in doubt.

    Attributes
    ----------
    ids : list of int
        The live tracks.
    """

    def __init__(
        self,
        calibration: Calibration,
        fps: float,
        settings: RigSettings | None = None,
        corrections: Callable[[], tuple[str, ...]] | None = None,
    ) -> None:
        check_rate(fps)
        self._cameras, self._fps, self._settings = calibration.cameras, fps, settings
        self._corrections = corrections
        self._stages: _Stages | None = None
        self._windows: dict[int, _Window] = {}
        self._number = -1
        self._tracked = self._checked = -np.inf  # the last frames that were tracked, and checked
        self._frame: RigFrame | None = None
        self._skipped: tuple[int, Sequence[Mask]] | None = None  # the last frame, if not tracked
        self._refusal = (0, NOBODY)
        self.ids: list[int] = []

    @property
    def refusal(self) -> str:
        """Why the longest track that gave no template gave none."""
        return self._refusal[1]

    def push(self, masks: Sequence[Mask], number: int | None = None) -> list[int]:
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
        stages = self._stages = self._stages or self._start(masks)
        if self._corrections:
            self._track(stages, masks, number, self._corrections())
        else:
            stages.carver.check(masks)
            self._track_all(stages, stages.synchroniser.push(number, list(map(pack_mask, masks))))
        return [id_ for id_ in self._windows if id_ not in self.ids]

    def last_frame(self) -> RigFrame:
        """The hull and the people of the latest frame that is in step."""
        if self._frame is None or self._stages is None:
            raise RigError("no frame has been carved yet")
        if self._skipped is None:
            return self._frame
        number, hull = self._skipped[0], self._stages.carver(self._skipped[1])
        return RigFrame(number, self._frame.grid, hull, self._stages.tracker.locate(hull, self._frame.people))

    def finish(self) -> list[int]:
        """End every track and return their ids, or raise RigError if the masks never fitted the rig."""
        self._windows = {id_: window for id_, window in self._windows.items() if id_ in self.ids}
        if stages := self._stages:
            self._track_all(stages, stages.synchroniser.flush())
            stages.agreement.require_fit()
        self.ids = []
        return list(self._windows)

    def last_seen(self, id_: int) -> int:
        """The latest frame that a live track's template could use; -1 if there is none."""
        return max(self._windows[id_].frames[-1:], default=-1)

    def template(self, id_: int) -> RigTemplate | None:
        """The template of a live track or of one that has just ended; None if it has not walked a cycle."""
        window = self._windows[id_]
        if window.is_stale:
            window.is_stale, span = False, np.array([window.first, window.frames[-1] + 1])
            try:
                latest = self._latest_template(window)
                if window.best is None or len(latest.steps) >= min(len(window.best.steps), ENOUGH_STEPS):
                    window.best = latest
            except NoWalkError as error:
                self._refusal = max(self._refusal, (int(np.ptp(span)), str(error)))
            # People who were in view together must be known as such, whichever windows were kept.
            window.best = window.best and replace(window.best, span=span)
        return window.best

    def _latest_template(self, window: _Window) -> RigTemplate:
        assert self._stages
        if not (fault := self._stages.agreement.fault()):
            template = make_template(window.people, window.frames, self._fps)
            if not (fault := self._timing_fault(self._stages.pairs, window, template)):
                return replace(template, notes=tuple(dict.fromkeys(chain.from_iterable(window.corrections))))
        window.drop(len(window.frames))  # these hulls are misshapen, and could pass for someone else's
        raise NoWalkError(fault)

    def _timing_fault(self, pairs: CameraPairs, window: _Window, template: RigTemplate) -> str | None:
        # While someone stands, every lag fits.
        walking = np.abs(np.subtract.outer(window.frames, template.steps)).min(1) < template.period / 2
        outlines = list(filter(None, compress(window.outlines, walking)))
        if (camera := out_of_step(pairs, outlines, self._fps / np.median(np.diff(window.frames)))) is None:
            return None
        return (
            f"{self._cameras[camera].name} stays out of step with the other cameras; check that all run at "
            "one rate, start within a second and do not freeze, or remove its footage"
        )

    def _start(self, masks: Sequence[Mask]) -> _Stages:
        if len(masks) != len(self._cameras) or any(np.ndim(mask) != 2 for mask in masks):
            raise RigError(f"give a (height, width) mask for each of {len(self._cameras)} cameras")
        sizes = [(mask.shape[1], mask.shape[0]) for mask in masks]
        carver = Carver(self._cameras, sizes, self._settings)
        synchroniser = Synchroniser(self._cameras, sizes, self._fps)
        return _Stages(carver, Agreement(carver), Tracker(carver), synchroniser, CameraPairs(carver.cameras))

    def _track_all(self, stages: _Stages, instants: list[Instant]) -> None:
        for number, masks, corrections in instants:
            self._track(stages, masks, number, corrections)

    def _track(
        self, stages: _Stages, masks: Sequence[Mask], number: int, corrections: tuple[str, ...]
    ) -> None:
        self._skipped = (number, masks) if number - self._tracked < self._fps / FASTEST_FPS else None
        if self._skipped:
            return
        hull = stages.carver(masks)
        if number - self._checked >= CHECK_EVERY_S * self._fps:
            self._checked = number
            stages.agreement.sample(masks, hull)
        people = stages.tracker.step(hull, (number - self._tracked) / self._fps)
        self._tracked, self.ids = number, stages.tracker.ids
        self._frame = RigFrame(number, stages.carver.grid, hull, people)
        outlines = [mask.outline for mask in masks if isinstance(mask, PackedMask)]
        for person in people:
            window = self._windows.setdefault(person.id, _Window(number))
            if window.frames and number - window.frames[0] > WINDOW_S * self._fps:
                self.template(person.id)
                window.drop(int(np.searchsorted(window.frames, number - OVERLAP_S * self._fps)))
            window.add(person, number, corrections, outlines)
