"""From one camera's frames to its tracks. Files, streams, masks and each camera of a rig all pass here."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from gaitcore.io import levels
from gaitcore.io.frames import Frame
from gaitcore.scene.framing import is_blank
from gaitcore.tracks.front_end import FrontEnd, Setup, Step
from gaitcore.tracks.samples import SAMPLES, read_empty_scene

# The background is learnt from the first frames, which wait for it. If they would take more memory than
# this, some are skipped. A live source gets less: it has just connected, and several may start at once.
WARM_UP_S, WARM_UP_BYTES, LIVE_WARM_UP_BYTES = 2, 160e6, 30e6
# A caption on black passes for a mask. So that verdict is checked this often, until a figure is tracked.
RECHECK_MASKS_S = 0.4


class Follower:
    """Takes a camera's frames. It waits out a black lead-in, learns the scene, and then runs a `FrontEnd`."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self.front_end: FrontEnd | None = None  # None until it has started
        self._waiting: list[tuple[int, np.ndarray]] = []
        self._may_be_lead_in, self._recheck = True, 0.0

    def start(self, samples: Sequence[np.ndarray], empty: bool = False) -> None:
        """Learn the scene from BGR `samples`, which show nobody if `empty`, and not from the first frames."""
        self.front_end = FrontEnd(self._setup, samples, not empty and levels.are_masks(samples), empty)

    def push(self, number: int, frame: np.ndarray | Frame) -> Iterator[Step]:
        """Take a BGR frame, and give its step. Numbers may skip, and the first frames' steps come late."""
        if self._may_be_lead_in:
            image = frame.bgr() if isinstance(frame, Frame) else frame
            if self._is_lead_in(number, image):
                yield Step(
                    number, [], np.zeros(image.shape[:2], np.uint8) if self._setup.gives_masks else None
                )
                return
            if self.front_end is None and self._setup.settings.background is not None:
                self.start(read_empty_scene(self._setup.settings, image.shape[1::-1]), empty=True)
            elif self.front_end is None and not self._waiting and levels.is_binary(image):
                self.start([image])  # an exact mask needs no background
            elif self.front_end is None:
                yield from self._warm_up(
                    number, image, LIVE_WARM_UP_BYTES if frame is not image else WARM_UP_BYTES
                )
                return
        if self.front_end:
            yield self.front_end.step(number, frame)

    def finish(self) -> Iterator[Step]:
        """Work through the frames that still wait, and end every track."""
        yield from self._flush()
        if self.front_end:
            yield Step(-1, self.front_end.finish(), None)

    def _is_lead_in(self, number: int, image: np.ndarray) -> bool:
        front_end = self.front_end
        if front_end and front_end.scene is None:
            self._may_be_lead_in = not front_end.ids
            if self._may_be_lead_in and number >= self._recheck:
                self._recheck = number + RECHECK_MASKS_S * self._setup.fps
                self.front_end = front_end if levels.are_masks([image]) else None
            return False
        is_lead_in = not self._waiting and is_blank(image)
        self._may_be_lead_in = is_lead_in or front_end is None
        return is_lead_in

    def _warm_up(self, number: int, image: np.ndarray, budget: float) -> Iterator[Step]:
        frames = WARM_UP_S * self._setup.fps
        # Numbers are thinned alike for every camera, so that a rig's stay in step.
        if not self._waiting or number % math.ceil(frames * image.nbytes / budget) == 0:
            self._waiting.append((number, image.copy()))
        if number >= self._waiting[0][0] + frames:
            yield from self._flush()

    def _flush(self) -> Iterator[Step]:
        waiting, self._waiting = self._waiting, []
        if waiting:
            self.start([image for _, image in waiting[:: max(len(waiting) // SAMPLES, 1)]])
        while self.front_end and waiting:
            yield self.front_end.step(*waiting.pop(0))
