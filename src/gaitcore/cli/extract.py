from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import click

from gaitcore.base.errors import GaitError
from gaitcore.base.progress import tracked
from gaitcore.cli.output import emit, json_option, note
from gaitcore.cli.video_options import video_options
from gaitcore.scene import VideoSettings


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


def _extract(video: Path, **options: Any) -> list[dict[str, Any]] | str:
    """A record for each track, or why the video gave none."""
    from gaitcore.pipeline.extraction import extract

    try:
        return [track._asdict() for track in extract(video, **options)]
    except GaitError as error:
        return str(error)
