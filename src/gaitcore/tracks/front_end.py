"""One frame's way through the scene, the finder and the tracker."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

import numpy as np

from gaitcore.base.errors import ArrayError
from gaitcore.io import levels
from gaitcore.io.frames import Frame
from gaitcore.scene.blob_finder import BlobFinder
from gaitcore.scene.external import Detections
from gaitcore.scene.finder import Finder, Hints
from gaitcore.scene.framing import Framing
from gaitcore.scene.network_finder import NetworkFinder
from gaitcore.scene.person import Person
from gaitcore.scene.regions import IgnoredRegions
from gaitcore.scene.scene import Scene
from gaitcore.scene.settings import VideoSettings
from gaitcore.tracks.track import Recorder, Track
from gaitcore.tracks.tracker import LOST_S, Tracker

# A shorter track that never showed a whole person was a shadow or a scrap of someone else.
FLEETING_S = 1
# These are about photographs, and frames that are masks have no use for them.
PHOTOGRAPH_SETTINGS = {"background", "contrast"}
# In a rig's mask, the network's outline replaces subtraction's if this share of the person shows.
ALL_VISIBLE = 0.9


class Setup(NamedTuple):
    """What is known of a camera before its first frame."""

    fps: float
    settings: VideoSettings
    keep_s: float = np.inf  # of each track, the last so many seconds or more are kept
    calibrated: bool = False  # a calibration describes these pixels, so black bars must stay
    gives_masks: bool = False  # each `Step` carries a mask, as carving needs


class Step(NamedTuple):
    """What one frame gave."""

    number: int
    ended: list[Track]
    mask: np.ndarray | None  # of everyone, at the frame's size


class FrontEnd:
    """Follows everyone in frames like the BGR `samples`, which may be `masks`, or show the `empty` scene."""

    def __init__(self, setup: Setup, samples: Sequence[np.ndarray], masks: bool, empty: bool = False) -> None:
        self._setup, settings = setup, setup.settings
        self._framing = framing = Framing.of(samples, trim=not (masks or setup.calibrated))
        samples = [framing.working(sample) for sample in samples]
        self._ignored = None if settings.ignore is None else IgnoredRegions(settings.ignore, framing)
        external = settings.detections is not None or settings.detector is not None
        self._detections = Detections(settings) if external else None
        min_height = max(settings.min_height / framing.scale, 8)
        self._finder: Finder
        if masks:
            settings.refuse(PHOTOGRAPH_SETTINGS, "frames that are masks")
        if not isinstance(settings.finder, str):
            self._finder = settings.finder
        elif masks or settings.finder == "background":
            self._finder = BlobFinder(setup.fps, min_height, external, _as_mask(samples) if masks else None)
        else:
            self._finder = NetworkFinder(setup.fps, min_height, external)
        self.scene = None if masks else Scene(samples, settings.contrast, empty)
        self.finds_blobs = isinstance(self._finder, BlobFinder)
        self.saw_change = False  # whether anything has changed in the picture
        self._may_skip = isinstance(self._finder, NetworkFinder) and not (external or setup.gives_masks)
        self._tracker, self._number = Tracker(setup.fps, min_height), -1
        self._recorders: dict[int, Recorder] = {}

    @property
    def ids(self) -> list[int]:
        """The tracks that have not ended."""
        return list(self._recorders)

    @property
    def boxes(self) -> dict[int, tuple[float, ...]]:
        """Where each of them is now, in the frame's pixels, unless they are hidden."""
        seen = [target for target in self._tracker.targets if target.id and not target.unseen]
        boxes = (
            self._framing.frame_boxes(np.array([t.box.edges for t in seen])).round(1).tolist() if seen else []
        )
        return {cast(int, target.id): tuple(box) for target, box in zip(seen, boxes, strict=True)}

    @property
    def is_idle(self) -> bool:
        """Whether nobody is in view, so that most frames are not looked at."""
        return self._may_skip and not self._tracker.targets

    @property
    def is_blind(self) -> bool:
        """Whether subtraction is all there is, and the camera's motion or the light has made it useless."""
        if self.scene is None or not self.finds_blobs:
            return False
        return self.scene.background is None or self.scene.background.invalid

    def last_seen(self, number: int) -> int:
        return self._recorders[number].last_seen

    def track(self, number: int) -> Track:
        return self._recorders[number].track(number, self._setup.fps)

    def step(self, number: int, source: np.ndarray | Frame) -> Step:
        scene, tracker, fps = self.scene, self._tracker, self._setup.fps
        # After a long gap, who is where is no longer known.
        ended = self.finish() if number - self._number > LOST_S * fps else []
        self._number = number
        if self.is_idle and scene and not scene.is_due(number / fps):
            return Step(number, ended, None)
        image = source.bgr() if isinstance(source, Frame) else source
        frame = self._framing.working(image)
        tracker.predict(number)
        people = self._find(number, image, frame)
        mask = self._finder.mask if isinstance(self._finder, BlobFinder) else self._painted(people, frame)
        lost = tracker.update(frame, people, mask, scene.shift if scene else np.zeros(2))
        if scene:
            scene.learn(frame, mask)
        for target in tracker.targets + lost:
            if target.id and target.sightings:
                if target.id not in self._recorders:
                    self._recorders[target.id] = Recorder(self._framing, one_person=scene is not None)
                self._recorders[target.id].add(target.sightings, frame, number - self._setup.keep_s * fps)
                target.sightings.clear()
        ended += self._end([target.id for target in lost if target.id])
        return Step(number, ended, self._framing.frame_mask(mask) if self._setup.gives_masks else None)

    def finish(self) -> list[Track]:
        """End every track."""
        self._tracker.targets.clear()
        return self._end(self.ids)

    def _find(self, number: int, image: np.ndarray, frame: np.ndarray) -> list[Person]:
        """The people in the working `frame` of the whole `image`."""
        targets, background = self._tracker.targets, None
        expected = [target.box for target in targets]
        if scene := self.scene:
            scene.see(frame, number / self._setup.fps, expected, self._setup.gives_masks or self.finds_blobs)
            if (background := scene.background) and scene.checked and self._ignored:
                self._ignored.clear(background.changed)
            self.saw_change = self.saw_change or not (background and background.quiet)
        settled = [target.box for target in targets if target.settled and (target.id or target.is_blob)]
        boxes = self._detections.find(number, image) if self._detections else None
        detections = None if boxes is None else list(map(self._framing.working_box, boxes))
        people = self._finder.find(frame, Hints(number, expected, settled, background, detections))
        if not isinstance(people, Sequence) or not all(isinstance(person, Person) for person in people):
            raise ArrayError(f"the finder gave {people!r:.80}; it must give a list of gaitcore.Person")
        if any(person.shape != frame.shape[:2] for person in people):
            raise ArrayError(f"the finder's masks are not of its frame's shape, {frame.shape[:2]}")
        return [person for person in people if not (self._ignored and self._ignored.hold(person))]

    def _painted(self, people: Sequence[Person], frame: np.ndarray) -> np.ndarray:
        """The mask of everyone; blank if nothing will read it."""
        if self._may_skip and self.scene and not self.scene.checked:
            return np.broadcast_to(np.uint8(0), frame.shape[:2])
        mask = np.zeros(frame.shape[:2], np.uint8)
        if self._setup.gives_masks and self.scene and self.scene.background:
            # One camera that misses someone carves them away, so subtraction fills in what was not found.
            mask = self.scene.background.subtract(frame)
            for person in people:
                if person.visible > ALL_VISIBLE:
                    mask[person.cutout.area] = 0
        for person in people:
            person.cutout.paint(mask)
        return mask

    def _end(self, ids: list[int]) -> list[Track]:
        fps = self._setup.fps
        tracks = (self._recorders.pop(number).track(number, fps) for number in ids)
        return [track for track in tracks if len(track.boxes) >= FLEETING_S * fps or len(track.silhouettes)]


def _as_mask(samples: Sequence[np.ndarray]) -> Callable[[np.ndarray], np.ndarray]:
    binarize = levels.binarizer(samples)
    return lambda frame: binarize(frame, "a frame") * np.uint8(255)
