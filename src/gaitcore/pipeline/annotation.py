"""Draw tracks and names on a copy of a video."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import cv2
import numpy as np

from gaitcore.base.errors import GaitError, expect
from gaitcore.base.progress import tracked
from gaitcore.gallery import Gallery, Match
from gaitcore.io.files import StrPath
from gaitcore.io.sources import kind
from gaitcore.io.video import Video, check_writable, write_video
from gaitcore.pipeline.reading import chosen_tracks, open_recording, walks_of_recording
from gaitcore.pipeline.viewpoint import Viewpoint
from gaitcore.tracks.track import Track
from gaitcore.walks.walk import Walk

NAMED, UNNAMED = (80, 200, 40), (0, 170, 255)
FONT = cv2.FONT_HERSHEY_SIMPLEX


def annotate(
    gallery: Gallery,
    video: StrPath,
    output: StrPath,
    *,
    top: int = 5,
    tracks: Sequence[int] = (),
    **options: Any,
) -> list[tuple[Walk, Match]]:
    """Name everyone in a video, and write a copy with a box, a number and a name on each track.

    Parameters
    ----------
    gallery : Gallery
    video : path
    output : path
        A new file that ends in .mp4, .mov, .mkv or .avi. It is private, and H.264 without sound.
    top : int
        How many candidates each match holds.
    tracks : sequence of int
        Name only these. The others show their number alone.
    **options
        The keywords of `read_walks`; its `video=` is spelt `settings=` here.

    Returns
    -------
    list of (Walk, Match)

    Raises
    ------
    GaitError
        As `read_walks` does. If the video was read but shows no walk, the copy is written all the same.

    Examples
    --------
    >>> from gaitcore import simulate
    >>> from gaitcore.io.video import write_video
    >>> motion, camera = simulate.straight_walk(simulate.Walker.random(1), 90, length_m=7)
    >>> frames = (picture for (picture,) in simulate.film_colour([motion], [camera]))
    >>> write_video("hall.mp4", enumerate(frames), 25)
    >>> from gaitcore import read_walks
    >>> gallery = Gallery()
    >>> ids = gallery.enroll("ana", read_walks("hall.mp4"))
    >>> [match.name for walk, match in annotate(gallery, "hall.mp4", "named.mp4")]
    ['ana']
    """
    expect(gallery, Gallery, "a Gallery")
    if kind(source := os.fspath(video)) != "video":
        raise GaitError(f"{source}: only a video can be annotated")
    check_writable(output)
    known = Viewpoint.of(source, False, video=options.pop("settings", None), **options)
    recording = open_recording(source, known)
    found, results = recording.tracks(), []
    try:
        walks = chosen_tracks(walks_of_recording(recording, found, known, source), tracks)
        results = list(zip(walks, gallery.identify_many(walks, top), strict=True))
    except GaitError:
        write_video(output, _drawn(recording.video, found, {}), recording.fps)
        raise
    names = {walk.track: match.name for walk, match in results}
    write_video(output, _drawn(recording.video, found, names), recording.fps)
    return results


def _drawn(
    video: Video, tracks: Sequence[Track], names: Mapping[int | None, str | None]
) -> Iterator[tuple[int, np.ndarray]]:
    coming, present = sorted(tracks, key=lambda track: -track.first), list[Track]()
    for number, frame in tracked(video, "annotating", video.frame_count):
        while coming and coming[-1].first <= number:
            present.append(coming.pop())
        present = [track for track in present if number <= track.last]
        for track in present:
            name = names.get(track.id)
            label = f"{track.id} {name or 'unknown'}" if track.id in names else str(track.id)
            draw_box(frame, track.boxes[number - track.first], label, NAMED if name else UNNAMED)
        yield number, frame


def draw_box(frame: np.ndarray, box: np.ndarray, label: str, colour: tuple[int, int, int]) -> None:
    """Draw a labelled `box` (left, top, right, bottom) on a BGR frame."""
    left, top, right, bottom = map(round, box.tolist())
    scale = max(min(frame.shape[:2]) / 1100, 0.35)
    pen = max(round(2 * scale), 1)
    cv2.rectangle(frame, (left, top), (right, bottom), colour, pen)
    (width, height), below = cv2.getTextSize(label, FONT, scale, pen)
    x, y = max(min(left, frame.shape[1] - width - 2), 0), max(top - height - below - 2, 0)
    cv2.rectangle(frame, (x, y), (x + width + 2, y + height + below + 2), colour, cv2.FILLED)
    cv2.putText(frame, label, (x + 1, y + height + 1), FONT, scale, (0, 0, 0), pen, cv2.LINE_AA)
