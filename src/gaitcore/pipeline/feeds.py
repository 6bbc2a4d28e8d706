"""From frames, one at a time, to the walks of whoever is in view."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import cv2
import numpy as np

from gaitcore.base.errors import ArrayError, NoWalkError
from gaitcore.base.limits import check_image_size
from gaitcore.scene.foreground import SAMPLES, Foreground, read_empty_scene, reduced, restored
from gaitcore.scene.images import frame_as_mask, mask_as_frame
from gaitcore.scene.settings import VideoSettings
from gaitcore.tracks.following import Follower, Track
from gaitcore.walks.walk import RigWalk, Walk

if TYPE_CHECKING:
    from gaitcore.volumetric import RigTracker

# The background is learnt from the first frames, which wait for it. If they would take more memory than
# this, some are skipped.
WARM_UP_S, WARM_UP_BYTES = 2, 80e6
# A name rests on about this much of a track: long enough for several cycles, and to forget a mix-up.
WINDOW_S = 8

Size = tuple[int, int]


class Sight(NamedTuple):
    """What is known of a track now."""

    track: int
    walk: Walk | None
    box: tuple[float, ...] | None  # the latest left, top, right and bottom, for one camera


def as_frame(image: Any) -> tuple[np.ndarray, bool]:
    """A BGR, BGRA or grey picture, or a mask, as BGR; and whether it is a mask."""
    image = np.asarray(image)
    channels = image.shape[2] if image.ndim == 3 else 1
    if (
        image.dtype not in (np.uint8, bool)
        or image.ndim not in (2, 3)
        or channels not in (1, 3, 4)
        or min(image.shape[:2]) < 8
    ):
        raise ArrayError(
            f"a frame is {image.dtype} of shape {image.shape}; give (height, width, 3) uint8 BGR, or grey"
        )
    check_image_size(image.shape[1], image.shape[0], "a frame")
    image = np.ascontiguousarray(image).view(np.uint8)
    if channels > 1:
        return (image if channels == 3 else cv2.cvtColor(image, cv2.COLOR_BGRA2BGR)), False
    if image.max() <= 1 or not cv2.hasNonZero(cv2.inRange(image, 1, 254)):
        return mask_as_frame(image), True
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR), False


class Moment(NamedTuple):
    number: int
    frames: list[np.ndarray]  # reduced, one for each camera
    masked: bool  # whether they are masks already
    boxes: Any = None


class Masking:
    """Gives each moment its masks, once there are `foregrounds`. Until then, it holds moments back."""

    def __init__(self, sizes: list[Size], fps: float, settings: VideoSettings) -> None:
        self._fps, self._settings = fps, settings
        self._waiting: list[Moment] = []
        self.foregrounds: list[Foreground] = []
        if settings.background is not None:
            self.foregrounds = [
                Foreground(read_empty_scene(settings.background, size), fps, settings, True) for size in sizes
            ]

    def push(self, moment: Moment) -> Iterator[tuple[Moment, list[np.ndarray]]]:
        if self.foregrounds or (moment.masked and not self._waiting):
            yield moment, self._masks(moment)
            return
        step = math.ceil(WARM_UP_S * self._fps * sum(frame.nbytes for frame in moment.frames) / WARM_UP_BYTES)
        if not self._waiting or moment.number >= self._waiting[-1].number + step:
            self._waiting.append(moment._replace(frames=[frame.copy() for frame in moment.frames]))
        if moment.number >= self._waiting[0].number + WARM_UP_S * self._fps:
            yield from self.flush()

    def flush(self) -> Iterator[tuple[Moment, list[np.ndarray]]]:
        waiting, self._waiting = self._waiting, []
        if waiting:
            samples = zip(
                *(moment.frames for moment in waiting[:: max(len(waiting) // SAMPLES, 1)]), strict=True
            )
            self.foregrounds = [Foreground(frames, self._fps, self._settings) for frames in samples]
        while waiting:
            yield waiting[0], self._masks(waiting.pop(0))

    def _masks(self, moment: Moment) -> list[np.ndarray]:
        if moment.masked:
            return list(map(frame_as_mask, moment.frames))
        return [foreground(frame) for foreground, frame in zip(self.foregrounds, moment.frames, strict=True)]


class CameraFeed:
    """`push` and `finish` return the tracks that have ended; `look` shows one of `ids`, which have not."""

    def __init__(self, size: Size, fps: float, settings: VideoSettings, walk_of: Callable[..., Walk]) -> None:
        self.sizes, self.masking = [size], Masking([size], fps, settings)
        self._follower, self._walk_of = Follower(size, fps, settings, WINDOW_S), walk_of

    @property
    def ids(self) -> list[int]:
        return self._follower.ids

    def look(self, track: int) -> Sight:
        return self._sight(self._follower.track(track))

    def push(self, number: int, frames: Sequence[np.ndarray], masked: bool) -> list[Sight]:
        moment = Moment(number, [reduced(frames[0])], masked, self._follower.detect(number, frames[0]))
        return self._follow(self.masking.push(moment))

    def finish(self) -> list[Sight]:
        return self._follow(self.masking.flush()) + list(map(self._sight, self._follower.finish()))

    def _follow(self, moments: Iterator[tuple[Moment, list[np.ndarray]]]) -> list[Sight]:
        return [
            self._sight(track)
            for (number, [frame], _, boxes), [mask] in moments
            for track in self._follower.push(number, frame, mask, boxes)
        ]

    def _sight(self, track: Track) -> Sight:
        try:
            walk = self._walk_of(track.silhouettes, fps=track.fps, track=track.id)
        except NoWalkError:
            walk = None
        return Sight(track.id, walk, tuple(track.boxes[-1].round(1).tolist()))


class RigFeed:
    """As `CameraFeed`, for a frame from each of a rig's cameras."""

    def __init__(self, sizes: list[Size], fps: float, settings: VideoSettings, rig: "RigTracker") -> None:
        self.sizes, self.masking, self._rig = sizes, Masking(sizes, fps, settings), rig

    @property
    def ids(self) -> list[int]:
        return self._rig.ids

    def look(self, track: int) -> Sight:
        template = self._rig.template(track)
        return Sight(track, RigWalk.from_template(template, "stream", track) if template else None, None)

    def push(self, number: int, frames: Sequence[np.ndarray], masked: bool) -> list[Sight]:
        return self._follow(self.masking.push(Moment(number, list(map(reduced, frames)), masked)))

    def finish(self) -> list[Sight]:
        return self._follow(self.masking.flush()) + list(map(self.look, self._rig.finish()))

    def _follow(self, moments: Iterator[tuple[Moment, list[np.ndarray]]]) -> list[Sight]:
        return [
            self.look(track)
            for moment, masks in moments
            for track in self._rig.push(list(map(restored, masks, self.sizes)), moment.number)
        ]
