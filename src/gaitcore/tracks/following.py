"""From a camera's frames to each person's boxes and aligned silhouettes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from gaitcore.base.errors import NoWalkError
from gaitcore.base.progress import tracked
from gaitcore.io.files import StrPath
from gaitcore.io.masks import MaskSequence
from gaitcore.io.video import Video
from gaitcore.scene.boxes import Box
from gaitcore.scene.detection import Detections
from gaitcore.scene.foreground import MOVING_SHARE, open_foreground, reduced, reduction
from gaitcore.scene.images import frame_as_mask, mask_as_frame
from gaitcore.scene.settings import VideoSettings
from gaitcore.tracks.person import Person, Sighting
from gaitcore.tracks.silhouettes import Silhouettes, align
from gaitcore.tracks.tracker import Tracker

# Crops are aligned, and so shrink to 512 bytes each, in batches of this many.
BATCH = 32
# A shorter track that never showed a whole person was a shadow or a scrap of someone else.
FLEETING_S = 1
# One step covers this share of a person's height. Growth is steady at this many times its jitter.
TRAVEL, STEADY = 0.35, 4


@dataclass(frozen=True, eq=False)
class Track:
    """One person's stay in view. Frames count from 0, and lengths are the video's pixels."""

    id: int
    fps: float
    first: int
    boxes: np.ndarray  # a row for every frame from `first` to `last`: left, top, right, bottom
    silhouettes: Silhouettes  # only the frames in which the person is whole and touches nobody

    @property
    def last(self) -> int:
        return self.first + len(self.boxes) - 1

    @property
    def frames(self) -> np.ndarray:
        return np.arange(self.first, self.last + 1)

    def overlaps(self, other: "Track") -> bool:
        """Whether both are in view at once, and so are two people."""
        return self.first <= other.last and other.first <= self.last


class _Record:
    """What has been seen of one person so far."""

    def __init__(self, size: tuple[int, int], scale: int) -> None:
        self._size, self._scale = size, scale
        self._waiting: list[Sighting] = []
        self._boxes: list[np.ndarray] = []  # rows of a frame and its box
        self._silhouettes: list[Silhouettes] = []

    def add(self, sightings: Iterable[Sighting], keep_from: float) -> None:
        self._waiting += sightings
        if len(self._waiting) >= BATCH:
            self._flush()
        while len(self._boxes) > 1 and self._boxes[0][-1, 0] < keep_from:
            del self._boxes[0], self._silhouettes[0]

    def track(self, number: int, fps: float) -> Track:
        self._flush()
        seen, *edges = np.concatenate(self._boxes).T
        frames = np.arange(seen[0], seen[-1] + 1)
        boxes = np.stack([np.interp(frames, seen, edge) for edge in edges], 1) * self._scale
        return Track(
            number, fps, int(seen[0]), boxes.clip(0, self._size * 2), Silhouettes.join(self._silhouettes)
        )

    def _flush(self) -> None:
        if not self._waiting:
            return
        clean = {sighting.frame: sighting.blob for sighting in self._waiting if sighting.blob}
        origins = [(blob.box.left, blob.box.top) for blob in clean.values()]
        small, scale = (
            align([blob.pixels for blob in clean.values()], list(clean), origins, self._size),
            self._scale,
        )
        self._silhouettes.append(
            replace(
                small,
                boxes=small.boxes * scale,
                centres=small.centres * scale,
                areas=small.areas * scale**2,
                rival_heights=small.rival_heights * scale,
            )
        )
        self._boxes.append(np.array([(sighting.frame, *sighting.box) for sighting in self._waiting]))
        self._waiting = []


class Follower:
    """Follows everyone in frames of `size`. Of each track it keeps the last `keep_s` seconds or more."""

    def __init__(
        self, size: tuple[int, int], fps: float, settings: VideoSettings, keep_s: float = np.inf
    ) -> None:
        self._size, self._scale, self._fps, self._keep = size, reduction(size), fps, keep_s * fps
        self._detections = Detections(settings)
        self._tracker = Tracker(fps, max(settings.min_height / self._scale, 8), not self._detections)
        self._records: dict[int, _Record] = {}

    @property
    def ids(self) -> list[int]:
        """The tracks that have not ended."""
        return list(self._records)

    def track(self, number: int) -> Track:
        return self._records[number].track(number, self._fps)

    def detect(self, number: int, frame: np.ndarray) -> list[Box] | None:
        """The boxes to `push` with a BGR frame, which is given here at its own size."""
        return self._detections.find(number, frame, self._scale)

    def push(self, number: int, frame: np.ndarray, mask: np.ndarray, boxes: list[Box] | None) -> list[Track]:
        """Take a `reduced` frame and its mask, and return the tracks that ended. Numbers may skip."""
        ended = self._tracker.step(number, frame, mask, boxes)
        for person in self._tracker.people + ended:
            self._record(person, number)
        return self._end([person.id for person in ended if person.id])

    def finish(self) -> list[Track]:
        """End every track."""
        self._tracker.people.clear()
        return self._end(self.ids)

    def _record(self, person: Person, number: int) -> None:
        if person.id:
            if person.id not in self._records:
                self._records[person.id] = _Record(self._size, self._scale)
            self._records[person.id].add(person.sightings, number - self._keep)
            person.sightings.clear()

    def _end(self, ids: list[int]) -> list[Track]:
        tracks = (self._records.pop(number).track(number, self._fps) for number in ids)
        return [
            track for track in tracks if len(track.boxes) >= FLEETING_S * self._fps or len(track.silhouettes)
        ]


def read_tracks(path: StrPath, settings: VideoSettings | None = None) -> list[Track]:
    """Everyone who moves in a video, in order of appearance. If nobody does, NoWalkError says why."""
    settings = settings or VideoSettings()
    video = Video(path, square=settings.detections is None)  # their boxes are in the pixels as stored
    foreground = open_foreground(video, settings)
    frames = tracked(foreground.over(video), video.path.name, video.frame_count)
    tracks = _follow(frames, Follower(video.size, video.fps, settings))
    # With hardly a silhouette to show, even a little motion of the camera is the likeliest cause.
    shown = sum(len(track.silhouettes) for track in tracks) > video.fps / 2
    foreground.require_steady(path, MOVING_SHARE if shown else 0.1)
    if tracks:
        return tracks
    if foreground.frames < video.fps:
        reason = f"only {foreground.frames} frames, less than a second; record a walk of two seconds or more"
    elif foreground.stirred:
        reason = _why_nobody(settings)
    else:
        reason = (
            f"nothing moves in its {foreground.frames} frames; the person must walk, and differ from the "
            f"background by {settings.contrast:g} grey levels (--contrast)"
        )
    raise NoWalkError(f"{path}: {reason}")


def track_masks(masks: MaskSequence, fps: float, settings: VideoSettings | None = None) -> list[Track]:
    """As `read_tracks`, for whole-frame masks that show several people."""
    if masks.size is None:
        raise NoWalkError(f"{masks.source}: the masks differ in size; give whole frames, to track people")
    settings = settings or VideoSettings()
    frames = ((frame, small := reduced(frame), frame_as_mask(small)) for frame in map(mask_as_frame, masks))
    if tracks := _follow(
        zip(masks.frames.tolist(), frames, strict=True), Follower(masks.size, fps, settings)
    ):
        return tracks
    raise NoWalkError(f"{masks.source}: {_why_nobody(settings)}")


def _follow(frames: Iterable[tuple[int, tuple[np.ndarray, ...]]], follower: Follower) -> list[Track]:
    tracks = []
    for number, (frame, small, mask) in frames:
        tracks += follower.push(number, small, mask, follower.detect(number, frame))
    tracks = sorted(tracks + follower.finish(), key=lambda track: track.id)
    # What flickers in one place beside a walker is their shadow, or a patch that their shadow left.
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


def _why_nobody(settings: VideoSettings) -> str:
    if settings.detections is not None or settings.detector is not None:
        return "something moves, but no detection does; check that the detections are of this video"
    return (
        f"something changes, but nothing upright and at least {settings.min_height} pixels tall moves along; "
        "film a whole person walking, closer or with a lower --min-height"
    )
