"""Write the silhouettes and boxes of everyone in a video, as other gait software reads them."""

from pathlib import Path
from typing import NamedTuple

import cv2

from gaitcore.base.errors import GaitError, NoWalkError
from gaitcore.io.files import StrPath, reading
from gaitcore.io.mot import format_boxes
from gaitcore.io.pickles import dump
from gaitcore.kernels import unpack
from gaitcore.scene.settings import VideoSettings
from gaitcore.tracks.recordings import read_tracks
from gaitcore.tracks.silhouettes import Silhouettes, usable


class Extracted(NamedTuple):
    """One track that `extract` wrote. `folder` is None if it had no usable silhouette."""

    source: str
    track: int
    first: int
    last: int
    silhouettes: int
    folder: str | None


def extract(
    video: StrPath, output: StrPath, settings: VideoSettings | None = None, pickled: bool = False
) -> list[Extracted]:
    """Write each track's aligned 64×64 silhouettes, and all tracks' boxes, as private files.

    Track 7 of hall.mp4 goes to `output`/hall-007/walk/camera, which is OpenGait's layout. The boxes go to
    `output`/hall.txt, in MOTChallenge format.

    Parameters
    ----------
    video, output : path
    settings : VideoSettings, optional
    pickled : bool
        One .pkl file for each track, as OpenGait trains on, in place of a PNG file for each frame.

    Returns
    -------
    list of Extracted

    Raises
    ------
    GaitError
        If the video shows nobody whole, or has been extracted to `output` before. Nothing is then written.

    Examples
    --------
    >>> from gaitcore import simulate
    >>> from gaitcore.io.video import write_video
    >>> motion, camera = simulate.straight_walk(simulate.Walker.random(1), 90, length_m=7)
    >>> frames = (picture for (picture,) in simulate.film_colour([motion], [camera]))
    >>> write_video("hall.mp4", enumerate(frames), 25)
    >>> len(extract("hall.mp4", "silhouettes"))
    1
    """
    stem, output = Path(video).stem, Path(output)
    if (listing := output / f"{stem}.txt").exists():
        raise GaitError(f"{listing}: this video has been extracted here before; choose another folder")
    tracks = read_tracks(video, settings)
    kept = {track.id: usable(track.silhouettes) for track in tracks}
    folders = {n: output / f"{stem}-{n:03d}" / "walk" / "camera" for n in kept if len(kept[n])}
    if not folders:
        raise NoWalkError(
            f"{video}: in every frame, people are cut off by the picture's edge or overlap; film them "
            "from head to foot, and apart"
        )
    if clash := next((folder for folder in folders.values() if folder.exists()), None):
        raise GaitError(f"{clash}: this folder exists; choose another output folder")
    with reading(output):
        for number, folder in folders.items():
            _write(kept[number], folder, pickled)
        lines = format_boxes({track.id: (track.frames, track.boxes) for track in tracks})
        _write_private(listing, "".join(lines).encode())
    return [
        Extracted(
            str(video),
            t.id,
            t.first,
            t.last,
            len(kept[t.id]),
            str(folders[t.id]) if t.id in folders else None,
        )
        for t in tracks
    ]


def _write(silhouettes: Silhouettes, folder: Path, pickled: bool) -> None:
    for level in folder.parents[2], folder.parents[1], folder:  # silhouettes are biometric data
        level.mkdir(0o700, parents=True, exist_ok=True)
    masks = 255 * unpack(silhouettes.bits)
    if pickled:
        _write_private(folder / f"{folder.name}.pkl", dump(masks))
        return
    for frame, mask in zip(silhouettes.frames, masks, strict=True):
        _write_private(folder / f"{frame:06d}.png", cv2.imencode(".png", mask)[1].tobytes())


def _write_private(path: Path, content: bytes) -> None:
    path.touch(0o600)
    path.write_bytes(content)
