"""What a camera sees behind the people: the background while it is still, and its motion when it is not."""

from collections.abc import Sequence

import cv2
import numpy as np

from gaitcore.scene.background import Background
from gaitcore.scene.boxes import Box
from gaitcore.scene.camera_motion import CameraMotion
from gaitcore.scene.images import grey

# How often the scene is checked for changes, and the camera for motion; and how often if nothing had changed.
CHECK_S, QUIET_CHECK_S = 0.2, 0.4
# With less than this share of the picture changed, and no shake, the camera is taken to be still.
RESTLESS_SHARE = 0.05


class Scene:
    """The arguments are those of `Background`. `see` takes each frame, and `learn` its people.

    Attributes
    ----------
    shift : how far the scene moved in the last frame, (2,); NaN if that is not known
    seconds : the time of the last frame
    checked : whether the background's `changed` is of the last frame
    """

    def __init__(self, samples: Sequence[np.ndarray], contrast: float, empty: bool = False) -> None:
        self._background = Background(samples, contrast, empty)
        self._motion = CameraMotion(self._background.scale)
        self.shift, self.checked = np.zeros(2), False
        self.moved_s = 0.0  # for how long the camera has moved, in all
        self.seconds = self._compared_s = self._checked_s = -QUIET_CHECK_S
        self._last: np.ndarray | None = None

    @property
    def background(self) -> Background | None:
        """None while the camera moves."""
        return None if self._motion.lasting else self._background

    def is_due(self, seconds: float) -> bool:
        """Whether a frame at this time is needed even if nobody is in view."""
        interval = QUIET_CHECK_S if self._background.quiet else CHECK_S
        return seconds >= self._checked_s + 0.99 * interval or self._motion.moving or self._background.shaky

    def see(self, frame: np.ndarray, seconds: float, people: Sequence[Box], always: bool = False) -> None:
        """Take the BGR frame of this time. Unless `always`, a still scene is compared only now and then."""
        passed, self.seconds = seconds - self.seconds, seconds
        self.shift, self.checked = np.zeros(2), always or self.is_due(seconds)
        if not self.checked:
            return
        background, was_lasting = self._background, self._motion.lasting
        coarse = background.coarsened(frame)
        picture = grey(coarse)
        if not was_lasting:
            background.compare(frame, coarse, min(seconds - self._compared_s, QUIET_CHECK_S))
            self.shift, self._compared_s = np.array(background.shift, float), seconds
        if seconds >= self._checked_s + 0.99 * CHECK_S:
            self._motion.check(picture, seconds - self._checked_s, self._corners_from(picture), people)
            self._checked_s = seconds
        if self._motion.moving and self._last is not None:
            self.shift = self._motion.shift(self._last, picture, passed, people)
        elif was_lasting:
            background.restart([frame])
        self.moved_s += passed * (self._motion.moving or background.invalid)
        self._last = picture

    def learn(self, frame: np.ndarray, people: np.ndarray) -> None:
        """Take the mask of the people in the frame that was seen last."""
        if self.checked and self.background:
            self.background.learn(frame, people)

    def _corners_from(self, picture: np.ndarray) -> np.ndarray | None:
        if self._motion.lasting:
            return picture
        changed = self._background.changed
        suspect = self._background.shaky or cv2.countNonZero(changed) > RESTLESS_SHARE * changed.size
        # The plate's corners are the scene's own: before a plain wall, a frame's would all be on the walker.
        return grey(self._background.coarse_plate) if suspect else None
