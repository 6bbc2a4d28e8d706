"""From frames to masks of whatever is not background."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from gaitcore.base.errors import GaitError, NoWalkError
from gaitcore.io.files import IMAGE_SUFFIXES, VIDEO_SUFFIXES, StrPath, list_folder, suffix
from gaitcore.io.video import Video
from gaitcore.scene.background import Background, coarsened
from gaitcore.scene.images import frame_as_mask, grey, halve, halvings
from gaitcore.scene.settings import VideoSettings

# Larger frames are halved first: a silhouette ends up 64 pixels tall anyway.
WORKING_PIXELS = 1280 * 800
# A file's plate comes from this many frames, spread over its first seconds.
SAMPLES, LOOK_AHEAD_S = 12, 6
# What stays put for this long becomes background. With the empty scene given, even a sitter may stay.
ABSORB_S, KNOWN_SCENE_ABSORB_S = 30, 3600
# A file is refused if the camera moves for more of it than this; less is the press of its buttons.
MOVING_SHARE = 0.5


def reduction(size: tuple[int, int]) -> int:
    """How many times smaller than frames of `size` the scene is analysed."""
    return 1 << halvings(size, WORKING_PIXELS)


def reduced(frame: np.ndarray) -> np.ndarray:
    return halve(frame, halvings(frame.shape, WORKING_PIXELS))


def restored(mask: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The mask of a `reduced` frame, at the frame's own size."""
    return (
        mask
        if mask.shape == size[::-1]
        else cv2.threshold(cv2.resize(mask, size), 127, 255, cv2.THRESH_BINARY)[1]
    )


class Foreground:
    """Turns one camera's `reduced` frames into masks. Frames that are masks already pass through.

    `samples` are some early frames, also reduced; `empty` says that they show the empty scene.
    """

    def __init__(
        self, samples: Sequence[np.ndarray], fps: float, settings: VideoSettings, empty: bool = False
    ) -> None:
        self.frames = 0
        self.stirred = False  # whether there has been any foreground
        self._level = 0 if empty else _mask_level(samples)
        absorb_s = KNOWN_SCENE_ABSORB_S if empty else ABSORB_S
        self._background = None if self._level else Background(samples, fps, settings.contrast, absorb_s)

    @property
    def blind(self) -> bool:
        """Whether the last frame was given up, because the camera moved."""
        return self._background is not None and self._background.blind

    def __call__(self, frame: np.ndarray, coarse: np.ndarray | None = None) -> np.ndarray:
        mask = (
            self._background.subtract(frame, coarse)
            if self._background
            else frame_as_mask(frame, self._level)
        )
        self.frames += 1
        self.stirred = self.stirred or cv2.hasNonZero(mask)
        return mask

    def over(self, video: Video) -> Iterator[tuple[int, tuple[np.ndarray, np.ndarray, np.ndarray]]]:
        """Each frame's number, with the frame, the same `reduced`, and its mask."""
        for number, (frame, small, coarse) in video.prepared(lambda f: (f.number, _at_each_size(f.bgr()))):
            yield number, (frame, small, self(small, coarse))

    def require_steady(self, source: object, share: float = MOVING_SHARE) -> None:
        if self._background and self._background.moved > share * self.frames:
            raise NoWalkError(
                f"{source}: the camera moves in {self._background.moved} of {self.frames} frames, so people "
                "cannot be told from the background; fix it in place, or give masks from a segmentation model"
            )


def _at_each_size(frame: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return frame, (small := reduced(frame)), coarsened(small)


def _mask_level(samples: Sequence[np.ndarray]) -> float:
    """If the frames are masks, black and one colour, the grey level between the two; else 0."""
    counts = np.sum(
        [cv2.calcHist([grey(sample)], [0], None, [256], [0, 256]).ravel() for sample in samples], 0
    )
    peak = 24 + int(np.argmax(counts[24:]))
    black, lit = counts[:8].sum(), counts[peak * 7 // 8 : peak * 9 // 8].sum()
    return peak / 2 if black > 0.5 * counts.sum() and lit > 0.6 * counts[24:].sum() else 0


def read_empty_scene(path: StrPath, size: tuple[int, int]) -> list[np.ndarray]:
    """Reduced frames from a clip or a picture of the empty scene, which must be of `size`."""
    if (video := Video(path)).size != size:
        video = Video(path, square=False)
    if video.size != size:
        found, wanted = (f"{width}×{height}" for width, height in (video.size, size))
        raise GaitError(
            f"{path}: the background is {found} and the video is {wanted}; "
            "record both with the same camera settings, or move the background away"
        )
    return _sample(video)


def _sample(video: Video) -> list[np.ndarray]:
    stop = min(video.frame_count or 1 << 30, round(LOOK_AHEAD_S * video.fps))
    return [reduced(frame.bgr()) for frame in islice(video.frames(), 0, stop, max(stop // SAMPLES, 1))]


def _background_beside(path: Path) -> Path | None:
    readable = VIDEO_SUFFIXES | IMAGE_SUFFIXES
    names = [name for name in list_folder(path.parent)[0] if name.lower() == "background" + suffix(name)]
    return min((path.parent / n for n in names if suffix(n) in readable and n != path.name), default=None)


def open_foreground(video: Video, settings: VideoSettings) -> Foreground:
    """The foreground of a file, from its background clip or else from a look ahead."""
    empty = settings.background or _background_beside(video.path)
    samples = read_empty_scene(empty, video.size) if empty else _sample(video)
    return Foreground(samples, video.fps, settings, bool(empty))


class VideoMasks(Video):
    """A video whose iteration gives each frame's foreground: (height, width) uint8, 0 or 255."""

    def __init__(self, path: StrPath, settings: VideoSettings | None = None) -> None:
        super().__init__(path, square=False)  # a calibration is of the pixels as stored
        self.settings = settings or VideoSettings()

    def __iter__(self) -> Iterator[np.ndarray]:  # type: ignore[override]
        foreground = open_foreground(self, self.settings)
        for _, (_, _, mask) in foreground.over(self):
            yield restored(mask, self.size)
        foreground.require_steady(self.path)


video_masks = VideoMasks
