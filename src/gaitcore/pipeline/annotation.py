"""Draw tracks and names on a copy of a video."""

from collections.abc import Iterable, Iterator, Mapping

import cv2
import numpy as np

from gaitcore.base.progress import tracked
from gaitcore.io.files import StrPath
from gaitcore.io.video import Video, write_video
from gaitcore.tracks.following import Track

NAMED, UNNAMED = (80, 200, 40), (0, 170, 255)
FONT = cv2.FONT_HERSHEY_SIMPLEX


def annotate(
    source: StrPath, output: StrPath, tracks: Iterable[Track], names: Mapping[int, str | None]
) -> None:
    """Write `source` to a new file with a box on each track.

    `names` maps a track's id to its name, or to None for a stranger. Other tracks show only their number.
    """
    video = Video(source)
    write_video(output, _drawn(video, sorted(tracks, key=lambda track: -track.first), names), video.fps)


def _drawn(
    video: Video, coming: list[Track], names: Mapping[int, str | None]
) -> Iterator[tuple[int, np.ndarray]]:
    present: list[Track] = []
    for number, frame in tracked(video, "annotating", video.frame_count):
        while coming and coming[-1].first <= number:
            present.append(coming.pop())
        present = [track for track in present if number <= track.last]
        for track in present:
            name = names.get(track.id)
            label = f"{track.id} {name or 'unknown'}" if track.id in names else str(track.id)
            _draw(frame, track.boxes[number - track.first], label, NAMED if name else UNNAMED)
        yield number, frame


def _draw(frame: np.ndarray, box: np.ndarray, label: str, colour: tuple[int, int, int]) -> None:
    left, top, right, bottom = map(round, box.tolist())
    scale = max(min(frame.shape[:2]) / 1100, 0.35)
    pen = max(round(2 * scale), 1)
    cv2.rectangle(frame, (left, top), (right, bottom), colour, pen)
    (width, height), below = cv2.getTextSize(label, FONT, scale, pen)
    x, y = max(min(left, frame.shape[1] - width - 2), 0), max(top - height - below - 2, 0)
    cv2.rectangle(frame, (x, y), (x + width + 2, y + height + below + 2), colour, cv2.FILLED)
    cv2.putText(frame, label, (x + 1, y + height + 1), FONT, scale, (0, 0, 0), pen, cv2.LINE_AA)
