from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import click

from gaitcore.cli.options import (
    existing_gallery,
    false_accept_option,
    reading_options,
    report_option,
    track_option,
)
from gaitcore.cli.output import emit, json_option
from gaitcore.cli.sources import Sources, chosen, identity, label
from gaitcore.gallery import Gallery, Match
from gaitcore.walks.walk import Walk


@click.command("identify")
@click.argument("gallery")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option(
    "--top", type=click.IntRange(1), default=5, show_default=True, help="How many candidates to give."
)
@click.option("--annotate", metavar="OUT", help="Write a copy of the video with boxes and names.")
@false_accept_option
@report_option
@track_option
@reading_options
@json_option
def command(
    gallery: str,
    sources: tuple[str, ...],
    top: int,
    annotate: str | None,
    false_accept: float,
    report: str | None,
    tracks: tuple[int, ...],
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Name each person who walks in a SOURCE, or say "unknown".

    A source that cannot be used is reported, the others are still done, and the exit code is 1.
    """
    if annotate and len(sources) > 1:
        raise click.UsageError("--annotate takes one video")
    opened, read = existing_gallery(gallery, false_accept), Sources(sources, reading, tracks)
    if annotate:
        results = _annotated(opened, sources[0], annotate, top, tracks, reading, as_json)
    else:
        results = []
        for walks in read:
            named = _named(opened, walks, top, as_json)
            if report:
                results += named
    if report and results:
        from gaitcore.report import match_report

        match_report(report, results, opened)
    if read.broken:
        raise click.exceptions.Exit(1)


def _named(gallery: Gallery, walks: list[Walk], top: int, as_json: bool) -> list[tuple[Walk, Match]]:
    results = list(zip(walks, gallery.identify_many(walks, top), strict=True))
    for walk, match in results:
        emit(identity(walk) | asdict(match), f"{label(walk)}: {_verdict(match)}", as_json)
    return results


def _verdict(match: Match) -> str:
    if match.name is not None:
        nearest = ", ".join(f"{candidate.name} {candidate.distance:.2f}" for candidate in match.candidates)
        return f"{match.name}  ({nearest})"
    if match.poor:  # its distances say little, and so does the chance
        return f"unknown  ({match.reason})"
    first = match.candidates[0]
    chance = f"{match.false_accept:.1%}" if match.false_accept >= 0.001 else "under 0.1%"
    why = match.reason or f"{chance} of strangers come as near"
    return f"unknown  (nearest: {first.name} {first.distance:.2f}, but {why})"


def _annotated(
    gallery: Gallery,
    video: str,
    output: str,
    top: int,
    wanted: Iterable[int],
    reading: dict[str, Any],
    as_json: bool,
) -> list[tuple[Walk, Match]]:
    from gaitcore.io.sources import kind
    from gaitcore.io.video import check_writable
    from gaitcore.pipeline.annotation import annotate
    from gaitcore.pipeline.reading import rig_or_camera, walks_of_tracks
    from gaitcore.tracks import read_tracks

    if kind(video) != "video":
        raise click.UsageError("--annotate takes one video")
    check_writable(output)
    _, camera = rig_or_camera(reading["calibration"], reading["camera"], video, may_be_rig=False)
    tracks = read_tracks(video, reading["video"])
    walks = walks_of_tracks(tracks, reading["view"], reading["fps"], reading["fov"], camera, video)
    results = _named(gallery, chosen(walks, list(wanted)), top, as_json)
    annotate(video, output, tracks, {walk.track or 0: match.name for walk, match in results})
    return results
