"""Push a recording through the pipeline: a video, or masks that show several people."""

import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gaitcore.base.errors import NoWalkError, expect
from gaitcore.base.progress import tracked
from gaitcore.base.workers import taking_cores
from gaitcore.io.files import DEFAULT_FPS, StrPath
from gaitcore.io.frames import Frame
from gaitcore.io.masks import MaskSequence
from gaitcore.io.video import Video
from gaitcore.scene.images import mask_as_frame
from gaitcore.scene.settings import VideoSettings
from gaitcore.tracks.causes import require_steady, why_nobody
from gaitcore.tracks.follower import Follower
from gaitcore.tracks.front_end import FrontEnd, Setup, Step
from gaitcore.tracks.samples import (
    LOOK_AHEAD_S,
    SUBTRACTION_LOOK_AHEAD_S,
    background_beside,
    look_ahead,
    read_empty_scene,
)
from gaitcore.tracks.silhouettes import Silhouettes
from gaitcore.tracks.track import Track

# One step covers this share of a person's height. Growth is steady at this many times its jitter.
TRAVEL, STEADY = 0.35, 4

log = logging.getLogger(__name__)


class Recording:
    """A video, and a `follower` that has learnt its background.

    The `setup`'s frame rate gives way to the video's own, and that to `fps`.
    """

    def __init__(self, path: StrPath, setup: Setup, fps: float | None = None) -> None:
        self.settings = settings = setup.settings
        square = not setup.calibrated and settings.detections is None
        self.video = video = Video(path, square, settings.aspect, fps)
        self.fps = fps or video.fps
        self.follower = Follower(setup._replace(fps=self.fps))
        ahead_s = LOOK_AHEAD_S if settings.finder == "network" else SUBTRACTION_LOOK_AHEAD_S
        if empty := settings.background or background_beside(video.path):
            self.follower.start(read_empty_scene(replace(settings, background=empty), video.size), empty=True)
        elif samples := look_ahead(video, ahead_s):
            self.follower.start(samples)

    def frames(self) -> Iterator[Frame]:
        def prepare(frame: Frame) -> Frame:
            if not (self.follower.front_end and self.follower.front_end.is_idle):
                frame.bgr()  # on the decoding thread, if there is one
            return frame

        return self.video.prepared(prepare)

    def steps(self) -> Iterator[Step]:
        for frame in self.frames():
            yield from self.follower.push(frame.number, frame)
        yield from self.follower.finish()

    def tracks(self) -> list[Track]:
        """Every track, in order of appearance; perhaps none."""
        steps = tracked(self.steps(), self.video.path.name, self.video.frame_count)
        with taking_cores():  # to decode ahead
            tracks = sorted((track for step in steps for track in step.ended), key=lambda track: track.id)
        front_end = self.follower.front_end
        require_steady(self.video, front_end, sum(len(track.silhouettes) for track in tracks) > self.fps / 2)
        return _without_flicker(tracks) if front_end and front_end.finds_blobs else tracks

    def log_notes(self) -> None:
        """Warn of damaged and missing footage."""
        for note in self.video.notes:
            log.warning("%r: %s", str(self.video.path), note)

    def no_walk_error(self) -> NoWalkError:
        """The error for when there is no track."""
        reason = why_nobody(self.video, self.follower.front_end, self.settings)
        return NoWalkError(f"{self.video.path}: {reason}")


def read_tracks(path: StrPath, settings: VideoSettings | None = None) -> list[Track]:
    """Everyone who moves in a video.

    Parameters
    ----------
    path : path
        A video, or a folder of numbered photographs.
    settings : VideoSettings, optional

    Returns
    -------
    list of Track
        In order of appearance; never empty. The numbers are those that `read_walks` and `Stream` give.

    Raises
    ------
    GaitError
        If the video cannot be read, or shows nobody; the message says why.

    Examples
    --------
    >>> from gaitcore import simulate
    >>> from gaitcore.io.video import write_video
    >>> motion, camera = simulate.straight_walk(simulate.Walker.random(1), 90, length_m=7)
    >>> frames = (picture for (picture,) in simulate.film_colour([motion], [camera]))
    >>> write_video("hall.mp4", enumerate(frames), 25)
    >>> [track.id for track in read_tracks("hall.mp4")]
    [1]
    """
    expect(settings, VideoSettings | None, "VideoSettings")
    recording = Recording(path, Setup(DEFAULT_FPS, settings or VideoSettings()))
    tracks = recording.tracks()
    recording.log_notes()
    if tracks:
        return tracks
    raise recording.no_walk_error()


def track_masks(masks: MaskSequence, fps: float, settings: VideoSettings | None = None) -> list[Track]:
    """As `read_tracks`, for whole-frame masks that show several people."""
    if masks.size is None:
        raise NoWalkError(f"{masks.source}: the masks differ in size; give whole frames, to track people")
    settings = settings or VideoSettings()
    settings.refuse({"aspect"}, "masks")
    front_end = FrontEnd(Setup(fps, settings), [mask_as_frame(masks.mask(0))], masks=True)
    frames = zip(masks.frames.tolist(), map(mask_as_frame, masks), strict=True)
    tracks = [track for number, frame in frames for track in front_end.step(number, frame).ended]
    tracks += front_end.finish()
    if tracks:
        return _without_flicker(sorted(tracks, key=lambda track: track.id))
    raise NoWalkError(f"{masks.source}: {why_nobody(None, front_end, settings)}")


class VideoMasks:
    """One camera of a rig. Iterating gives each frame's number and its mask of everyone, 0 or 255."""

    def __init__(self, path: StrPath, settings: VideoSettings | None = None) -> None:
        expect(settings, VideoSettings | None, "VideoSettings")
        self._path, self._settings = path, settings
        video = Video(path, square=False)
        self.fps, self.size, self.frame_count = video.fps, video.size, video.frame_count

    def __iter__(self) -> Iterator[tuple[int, np.ndarray]]:
        setup = Setup(self.fps, self._settings or VideoSettings(), 0, calibrated=True, gives_masks=True)
        recording = Recording(self._path, setup)
        yield from ((step.number, step.mask) for step in recording.steps() if step.mask is not None)
        recording.log_notes()
        require_steady(recording.video, recording.follower.front_end, shown=True, rig=True)


def _without_flicker(tracks: list[Track]) -> list[Track]:
    """A blob that flickers in one place beside a walker is their shadow, or a patch that it left."""
    walkers = [track for track in tracks if _travels(track.silhouettes)]
    return [
        replace(track, silhouettes=track.silhouettes[:0])
        if track not in walkers and any(map(track.overlaps, walkers))
        else track
        for track in tracks
    ]


def _travels(silhouettes: Silhouettes) -> bool:
    """Whether they cross the picture, or steadily grow or shrink."""
    if len(silhouettes) < 2:
        return False
    low, high = np.percentile(np.c_[silhouettes.centres, silhouettes.heights], [10, 90], axis=0)
    *way, growth = high - low
    jitter = np.sqrt(np.mean(np.diff(silhouettes.heights) ** 2)) + 0.5
    return bool(np.hypot(*way) > TRAVEL * np.median(silhouettes.heights) or growth > STEADY * jitter)
