"""The frames that a background is learnt from: a clip of the empty scene, or a look ahead in a file."""

from pathlib import Path

import numpy as np

from gaitcore.base.errors import GaitError
from gaitcore.io.files import IMAGE_SUFFIXES, VIDEO_SUFFIXES, list_folder, suffix
from gaitcore.io.video import Video
from gaitcore.scene.framing import is_blank
from gaitcore.scene.settings import VideoSettings

# So many frames; fewer, down to the second number, if they would take more memory than this.
SAMPLES, FEWEST_SAMPLES, SAMPLE_BYTES = 12, 4, 100e6
# They are spread over the first seconds, which are then decoded twice. The networks cope with a poorer plate.
LOOK_AHEAD_S, SUBTRACTION_LOOK_AHEAD_S = 3, 6


def look_ahead(video: Video, seconds: float = LOOK_AHEAD_S) -> list[np.ndarray]:
    """BGR frames from the first that is not black on. None, if all are."""
    span = min(video.frame_count or 1 << 30, round(seconds * video.fps))
    count = min(max(int(SAMPLE_BYTES / (3 * video.size[0] * video.size[1])), FEWEST_SAMPLES), SAMPLES)
    samples, due = list[np.ndarray](), 0
    for frame in video.frames():
        if frame.number >= due and (samples or not is_blank(frame.bgr())):
            samples.append(frame.bgr())
            due = frame.number + max(span // count, 1)
        if len(samples) == count:
            break
    return samples


def read_empty_scene(settings: VideoSettings, size: tuple[int, ...]) -> list[np.ndarray]:
    """Frames of the clip or picture `settings.background`, which must be of `size`."""
    path = settings.background or ""
    if (video := Video(path, aspect=settings.aspect)).size != size:
        video = Video(path, square=False)
    if video.size != size:
        found, wanted = (f"{width}×{height}" for width, height in (video.size, size))
        raise GaitError(
            f"{path}: the background is {found} and the video is {wanted}; "
            "record both with the same camera settings, or move the background away"
        )
    if not (samples := look_ahead(video)):
        raise GaitError(f"{path}: the background is black; record it in the video's light, or move it away")
    return samples


def background_beside(path: Path) -> Path | None:
    """The file `background.*` in the folder of a video, if there is one."""
    readable = VIDEO_SUFFIXES | IMAGE_SUFFIXES
    names = [name for name in list_folder(path.parent)[0] if name.lower() == "background" + suffix(name)]
    return min((path.parent / n for n in names if suffix(n) in readable and n != path.name), default=None)
