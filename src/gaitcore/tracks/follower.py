"""From one camera's frames to its tracks. Files, streams, masks and each camera of a rig all pass here."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gaitcore.base.errors import ArrayError, GaitError
from gaitcore.io import levels
from gaitcore.io.frames import Frame
from gaitcore.scene.blob_finder import BlobFinder
from gaitcore.scene.external import Detections
from gaitcore.scene.finder import Finder, Hints
from gaitcore.scene.framing import Framing, is_blank
from gaitcore.scene.images import halve
from gaitcore.scene.network_finder import NetworkFinder
from gaitcore.scene.person import Person
from gaitcore.scene.regions import ignored_pixels
from gaitcore.scene.scene import Scene
from gaitcore.scene.settings import VideoSettings
from gaitcore.tracks.samples import SAMPLES, read_empty_scene
from gaitcore.tracks.track import Recorder, Track
from gaitcore.tracks.tracker import LOST_S, Tracker

# The background is learnt from the first frames, which wait for it. If they would take more memory than
# this, some are skipped. A live source gets less: it has just connected, and several may start at once.
WARM_UP_S, WARM_UP_BYTES, LIVE_WARM_UP_BYTES = 2, 160e6, 30e6
RECHECK_MASKS_S = 0.4
# A shorter track that never showed a whole person was a shadow or a scrap of someone else.
FLEETING_S = 1
# These are about photographs, and frames that are masks have no use for them.
PHOTOGRAPH_SETTINGS = {"background", "contrast"}


class Step(NamedTuple):
    """What one frame gave."""

    number: int
    ended: list[Track]
    mask: np.ndarray | None  # of everyone, at the frame's size; only for a rig's camera


class Follower:
    """Takes a camera's frames, and follows everyone in them.

    Parameters
    ----------
    fps, settings
    keep_s
        Of each track, the last so many seconds or more are kept.
    calibrated
        Whether a calibration describes these pixels, so that black bars must stay.
    masks
        Whether each `Step` carries a mask, as carving needs.
    """

    def __init__(
        self,
        fps: float,
        settings: VideoSettings,
        keep_s: float = math.inf,
        calibrated: bool = False,
        masks: bool = False,
    ) -> None:
        self._fps, self._settings, self._keep = fps, settings, keep_s * fps
        self._calibrated, self._gives_masks = calibrated, masks
        is_external = settings.detections is not None or settings.detector is not None
        self._detections = Detections(settings) if is_external else None
        self._waiting: list[tuple[int, np.ndarray]] = []
        self._recorders: dict[int, Recorder] = {}
        self.framing: Framing | None = None  # None until it has started
        self.scene: Scene | None = None  # None for masks
        self._number, self._may_be_lead_in, self._recheck = -1, True, 0.0
        self.stirred = False  # whether anything has changed in the picture

    @property
    def ids(self) -> list[int]:
        """The tracks that have not ended."""
        return list(self._recorders)

    @property
    def boxes(self) -> dict[int, tuple[float, ...]]:
        """Where each of them is now, in the frame's pixels, unless they are hidden."""
        if self.framing is None:
            return {}
        edges = {t.id: np.array(t.box.edges) for t in self._tracker.targets if t.id and not t.unseen}
        return {id_: tuple(self.framing.frame_boxes(box).round(1).tolist()) for id_, box in edges.items()}

    @property
    def is_idle(self) -> bool:
        """Whether nobody is in view, so that most frames are not looked at."""
        return self.framing is not None and self._skips and not self._tracker.targets

    @property
    def finds_masks(self) -> bool:
        return self.framing is not None and self.scene is None

    @property
    def finds_blobs(self) -> bool:
        return self.framing is not None and isinstance(self._finder, BlobFinder)

    @property
    def is_blind(self) -> bool:
        """Whether subtraction is all there is, and the camera's motion or the light has made it useless."""
        if self.scene is None or not self.finds_blobs:
            return False
        return self.scene.background is None or self.scene.background.upset

    def track(self, number: int) -> Track:
        return self._recorders[number].track(number, self._fps)

    def start(self, samples: Sequence[np.ndarray], empty: bool = False, masks: bool | None = None) -> None:
        """Learn the scene from BGR `samples`, in place of the first frames.

        `empty` says that they show nobody. Whether they are `masks` is judged from them, unless it is given.
        """
        settings, fps = self._settings, self._fps
        self._may_be_lead_in = masks is None
        masks = (not empty and levels.are_masks(samples)) if masks is None else masks
        self.framing = framing = Framing.of(samples, trim=not (masks or self._calibrated))
        samples = [framing.working(sample) for sample in samples]
        ignored = ignored_pixels(settings, framing.size)
        self._ignored = None if ignored is None else framing.working(ignored) > 127
        min_height, external = max(settings.min_height / framing.scale, 8), self._detections is not None
        self._tracker = Tracker(fps, min_height)
        self._finder: Finder
        if masks:
            settings.refuse(PHOTOGRAPH_SETTINGS, "frames that are masks")
        if not isinstance(settings.finder, str):
            self._finder = settings.finder
        elif masks or settings.finder == "background":
            self._finder = BlobFinder(fps, min_height, external, _as_mask(samples) if masks else None)
        else:
            self._finder = NetworkFinder(fps, min_height, external)
        self.scene = None if masks else Scene(samples, settings.contrast, empty)
        self._skips = isinstance(self._finder, NetworkFinder) and not (external or self._gives_masks)

    def push(self, number: int, frame: np.ndarray | Frame) -> Iterator[Step]:
        """Take a BGR frame, and give its step. Numbers may skip, and the first frames' steps come late."""
        budget = LIVE_WARM_UP_BYTES if isinstance(frame, Frame) else WARM_UP_BYTES
        if self._may_be_lead_in:
            frame = frame.bgr() if isinstance(frame, Frame) else frame
            if not self._waiting and not self.finds_masks and is_blank(frame):
                yield Step(number, [], np.zeros(frame.shape[:2], np.uint8) if self._gives_masks else None)
                return
            self._leave_lead_in(number, frame)
        if self.framing is None:
            image = frame.bgr() if isinstance(frame, Frame) else frame
            if self._settings.background is not None:
                self.start(read_empty_scene(self._settings, image.shape[1::-1]), empty=True)
            elif self._waiting or not levels.is_binary(image):
                yield from self._warm_up(number, image, budget)
                return
            else:
                self.start([image])  # an exact mask needs no background
        yield self._step(number, frame)

    def finish(self) -> Iterator[Step]:
        """Work through the frames that still wait, and end every track."""
        yield from self._flush()
        if self.framing:
            self._tracker.targets.clear()
            yield Step(-1, self._end(self.ids), None)

    def _leave_lead_in(self, number: int, image: np.ndarray) -> None:
        """A caption on black passes for a mask, so that verdict is checked until a figure has been tracked."""
        if self.framing is None:
            return
        if self.scene or self._recorders:
            self._may_be_lead_in = False
        elif number >= self._recheck:
            self._recheck = number + RECHECK_MASKS_S * self._fps
            if not levels.are_masks([image]):
                self.framing = None

    def _warm_up(self, number: int, image: np.ndarray, budget: float) -> Iterator[Step]:
        # Numbers are thinned alike for every camera, so that a rig's stay in step.
        if not self._waiting or number % math.ceil(WARM_UP_S * self._fps * image.nbytes / budget) == 0:
            self._waiting.append((number, image.copy()))
        if number >= self._waiting[0][0] + WARM_UP_S * self._fps:
            yield from self._flush()

    def _flush(self) -> Iterator[Step]:
        waiting, self._waiting = self._waiting, []
        if waiting:
            self.start([image for _, image in waiting[:: max(len(waiting) // SAMPLES, 1)]])
        while waiting:
            yield self._step(*waiting.pop(0))

    def _step(self, number: int, source: np.ndarray | Frame) -> Step:
        scene, tracker, framing, seconds = self.scene, self._tracker, self.framing, number / self._fps
        assert framing
        ended_before = []
        if number - self._number > LOST_S * self._fps:  # who is where is no longer known
            tracker.targets.clear()
            ended_before = self._end(self.ids)
        self._number = number
        if self.is_idle and scene and not scene.is_due(seconds):
            return Step(number, ended_before, None)
        image = source.bgr() if isinstance(source, Frame) else source
        frame = framing.working(image)
        tracker.predict(number)
        expected = [target.box for target in tracker.targets]
        if scene:
            scene.see(frame, seconds, expected, always=self._gives_masks or self.finds_blobs)
            if scene.checked and scene.background:
                self._hide_ignored(scene.background.changed, scene.background.scale)
            self.stirred = self.stirred or not (scene.background and scene.background.quiet)
        detections = self._detections.find(number, image) if self._detections else None
        hints = Hints(
            number,
            expected,
            [target.box for target in tracker.targets if target.settled and (target.id or target.is_blob)],
            scene.background if scene else None,
            None if detections is None else list(map(framing.working_box, detections)),
        )
        people = [
            person for person in _checked(self._finder.find(frame, hints), frame) if self._counts(person)
        ]
        mask = self._finder.mask if isinstance(self._finder, BlobFinder) else self._painted(people, frame)
        ended = tracker.update(frame, people, mask, scene.shift if scene else np.zeros(2))
        if scene:
            scene.learn(frame, mask)
        for target in tracker.targets + ended:
            if target.id and target.sightings:
                if target.id not in self._recorders:
                    self._recorders[target.id] = Recorder(framing)
                self._recorders[target.id].add(target.sightings, frame, number - self._keep)
                target.sightings.clear()
        tracks = ended_before + self._end([target.id for target in ended if target.id])
        return Step(number, tracks, framing.frame_mask(mask) if self._gives_masks else None)

    def _painted(self, people: Sequence[Person], frame: np.ndarray) -> np.ndarray:
        """The mask of everyone."""
        mask = np.zeros(frame.shape[:2], np.uint8)
        if self._gives_masks and self.scene and self.scene.background:
            # One camera that misses someone carves them away, so subtraction fills in what was not found.
            mask = self.scene.background.subtract(frame)
            for person in people:
                if person.visible > 0.9:
                    mask[person.cutout.area] = 0
        for person in people:
            mask[person.cutout.area] |= person.cutout.pixels
        return mask

    def _hide_ignored(self, changed: np.ndarray, scale: int) -> None:
        if self._ignored is not None:
            changed[halve(self._ignored * np.uint8(255), scale.bit_length() - 1) == 255] = 0

    def _counts(self, person: Person) -> bool:
        if self._ignored is None:
            return True
        left, top, right, bottom = person.box
        y, x = np.clip([(top + bottom) / 2, (left + right) / 2], 0, np.subtract(person.shape, 1)).astype(int)
        return not self._ignored[y, x]

    def _end(self, ids: list[int]) -> list[Track]:
        tracks = (self._recorders.pop(number).track(number, self._fps) for number in ids)
        return [
            track for track in tracks if len(track.boxes) >= FLEETING_S * self._fps or len(track.silhouettes)
        ]


def _as_mask(samples: Sequence[np.ndarray]) -> Callable[[np.ndarray], np.ndarray]:
    binarize = levels.binarizer(samples)
    return lambda frame: binarize(frame, "a frame") * np.uint8(255)


def _checked(people: Sequence[Person], frame: np.ndarray) -> Sequence[Person]:
    """Refuse what a user's finder gives, unless it is people in this frame."""
    if not isinstance(people, Sequence) or not all(isinstance(person, Person) for person in people):
        raise ArrayError(f"the finder gave {people!r:.80}; it must give a list of gaitcore.Person")
    if any(person.shape != frame.shape[:2] for person in people):
        raise GaitError(f"the finder's masks are not of its frame's shape, {frame.shape[:2]}")
    return people
