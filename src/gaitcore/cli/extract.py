from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gaitcore.base.errors import GaitError, NoWalkError
from gaitcore.base.progress import tracked
from gaitcore.cli.output import emit, json_option, note
from gaitcore.cli.video_options import video_options
from gaitcore.scene import VideoSettings

if TYPE_CHECKING:
    from gaitcore.tracks.silhouettes import Silhouettes


@click.command()
@click.argument("videos", nargs=-1, required=True, type=Path)
@click.option("-o", "--output", required=True, type=Path, metavar="FOLDER", help="Where to write.")
@click.option(
    "--pickle", "pickled", is_flag=True, help="One .pkl a track, as OpenGait trains on, not PNG files."
)
@video_options
@json_option
def command(
    videos: tuple[Path, ...], output: Path, pickled: bool, video_settings: VideoSettings, as_json: bool
) -> None:
    """Write the silhouettes and boxes of everyone in VIDEOS.

    Track 7 of hall.mp4 goes to FOLDER/hall-007/walk/camera, aligned to 64×64 in OpenGait's layout. The boxes
    of all its tracks go to FOLDER/hall.txt, in MOTChallenge format.
    """
    from gaitcore.base.workers import spread

    [(stem, count)] = Counter(video.stem for video in videos).most_common(1)
    if count > 1:
        raise GaitError(f"{count} videos are named {stem}; rename them, or extract them to different folders")
    if video_settings.detections and len(videos) > 1:
        raise click.UsageError("--detections belongs to one video")
    outcomes = spread(partial(_extract, output=output, pickled=pickled, settings=video_settings), videos)
    failed = False
    for _, outcome in tracked(outcomes, "videos", len(videos)):
        if isinstance(outcome, str):
            note(f"Error: {outcome}")
            failed = True
            continue
        for record in outcome:
            text = "{source}: track {track}, frames {first}–{last}, {silhouettes} silhouettes"
            emit(record, text.format_map(record), as_json)
    if failed:
        raise SystemExit(1)


def _extract(video: Path, output: Path, pickled: bool, settings: VideoSettings) -> list[dict[str, Any]] | str:
    """A record for each track, or why the video gave none."""
    from gaitcore.io.mot import format_boxes
    from gaitcore.tracks import read_tracks
    from gaitcore.tracks.silhouettes import usable

    listing = output / f"{video.stem}.txt"
    try:
        if listing.exists():
            raise GaitError(f"{listing}: this video has been extracted here before; choose another folder")
        tracks = read_tracks(video, settings)
        kept = {track.id: usable(track.silhouettes) for track in tracks}
        folders = {n: output / f"{video.stem}-{n:03d}" / "walk" / "camera" for n in kept if len(kept[n])}
        if not folders:
            raise NoWalkError(
                f"{video}: in every frame, people are cut off by the picture's edge or overlap; film them "
                "from head to foot, and apart"
            )
        if clash := next((folder for folder in folders.values() if folder.exists()), None):
            raise GaitError(f"{clash}: this folder exists; choose another output folder")
    except GaitError as error:
        return str(error)
    for number, folder in folders.items():
        _write(kept[number], folder, pickled)
    lines = format_boxes({track.id: (track.frames, track.boxes) for track in tracks})
    _write_private(listing, "".join(lines).encode())
    return [
        {
            "source": str(video),
            "track": track.id,
            "first": track.first,
            "last": track.last,
            "silhouettes": len(kept[track.id]),
            "folder": str(folders[track.id]) if track.id in folders else None,
        }
        for track in tracks
    ]


def _write(silhouettes: "Silhouettes", folder: Path, pickled: bool) -> None:
    import cv2

    from gaitcore.io.pickles import dump
    from gaitcore.kernels import unpack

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
