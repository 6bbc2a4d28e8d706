"""One person's stay in view, and how it is gathered."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from gaitcore.scene.framing import Framing
from gaitcore.tracks.silhouettes import Silhouettes, align
from gaitcore.tracks.target import Sighting

# Masks are aligned, and so shrink to 512 bytes each, in batches of this many.
BATCH = 32
# Boxes are averaged over about this long on each side, which takes out the swing of the limbs.
SMOOTHING_S = 0.2
# A track's picture is at most this tall, and is taken again when the person is this much larger.
PICTURE_PX, PICTURE_GROWTH = 160, 1.2


@dataclass(frozen=True, eq=False)
class Track:
    """One person's stay in view. Frames count from 0, and lengths are the video's pixels.

    Attributes
    ----------
    id : int
        From 1, in order of appearance. Every command gives a track the same number.
    first, last : int
        Its first and last frames.
    boxes : (last - first + 1, 4) array
        Left, top, right and bottom in each frame; interpolated while the person is hidden.
    silhouettes : Silhouettes
        Of the frames in which the person is whole, and surely not mixed with another.
    picture : (height, width, 3) array or None
        A small BGR picture of them.
    one_person : bool
        Whether their colours were checked throughout, which masks do not allow.
    """

    id: int
    fps: float
    first: int
    boxes: np.ndarray
    silhouettes: Silhouettes
    picture: np.ndarray | None = field(default=None, repr=False)
    one_person: bool = False

    @property
    def last(self) -> int:
        return self.first + len(self.boxes) - 1

    @property
    def frames(self) -> np.ndarray:
        return np.arange(self.first, self.last + 1)

    def overlaps(self, other: Track) -> bool:
        """Whether both are in view at once, and so are two people."""
        return self.first <= other.last and other.first <= self.last


class Recorder:
    """What has been seen of one person so far."""

    def __init__(self, framing: Framing, one_person: bool) -> None:
        self._framing, self._one_person = framing, one_person
        self._waiting: list[Sighting] = []
        self._boxes: list[np.ndarray] = []  # rows of a frame and its box
        self._silhouettes: list[Silhouettes] = []
        self._picture: np.ndarray | None = None
        self._pictured_px = 0.0
        self.last_seen = -1  # the latest frame that gave a silhouette

    def add(self, sightings: Iterable[Sighting], frame: np.ndarray, keep_from: float) -> None:
        """Take `sightings`, of which the last is in `frame`, and forget those before frame `keep_from`."""
        self._waiting += sightings
        self._photograph(frame, latest := self._waiting[-1])
        self.last_seen = latest.frame if latest.cutout else self.last_seen
        if len(self._waiting) >= BATCH:
            self._flush()
        while len(self._boxes) > 1 and self._boxes[0][-1, 0] < keep_from:
            del self._boxes[0], self._silhouettes[0]

    def track(self, number: int, fps: float) -> Track:
        self._flush()
        seen, *edges = np.concatenate(self._boxes).T
        frames = np.arange(seen[0], seen[-1] + 1)
        boxes = np.stack([np.interp(frames, seen, edge) for edge in edges], 1)
        boxes = self._framing.frame_boxes(_smoothed(boxes, SMOOTHING_S * fps))
        return Track(
            number,
            fps,
            int(seen[0]),
            boxes,
            Silhouettes.join(self._silhouettes),
            self._picture,
            self._one_person,
        )

    def _photograph(self, frame: np.ndarray, sighting: Sighting) -> None:
        worth = min(sighting.box.height, PICTURE_PX) if sighting.cutout else 1
        if worth > PICTURE_GROWTH * self._pictured_px:
            (x, y), height = sighting.box.centre, sighting.box.height
            top, left = max(int(y - 0.56 * height), 0), max(int(x - 0.36 * height), 0)
            part = frame[top : max(int(y + 0.56 * height), 0), left : max(int(x + 0.36 * height), 0)]
            if min(part.shape[:2]) > 4:
                scale = min(PICTURE_PX / len(part), 1)
                size = max(round(scale * part.shape[1]), 1), round(scale * len(part))
                self._picture, self._pictured_px = cv2.resize(part, size, interpolation=cv2.INTER_AREA), worth

    def _flush(self) -> None:
        if not self._waiting:
            return
        whole, scale = [(s, s.cutout) for s in self._waiting if s.cutout], self._framing.scale
        small = align(
            [cutout.pixels for _, cutout in whole],
            [sighting.frame for sighting, _ in whole],
            [(cutout.left, cutout.top) for _, cutout in whole],
            self._framing.picture_size,
            [sighting.camera_shift for sighting, _ in whole],
        )
        lengths = ("boxes", "centres", "rival_heights", "camera_shifts")
        self._silhouettes.append(
            replace(
                small,
                areas=small.areas * scale**2,
                **{name: getattr(small, name) * scale for name in lengths},
            )
        )
        self._boxes.append(np.array([(sighting.frame, *sighting.box) for sighting in self._waiting]))
        self._waiting = []


def _smoothed(boxes: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian filter along the rows. Odd reflection keeps a steady walk where it is at both ends."""
    reach = round(2.5 * sigma)
    padded = np.pad(boxes, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
    return cv2.GaussianBlur(padded, (1, 2 * reach + 1), sigmaX=sigma, sigmaY=sigma)[
        reach : reach + len(boxes)
    ]
