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
from gaitcore.cli.sources import Sources, identity, label
from gaitcore.gallery import Match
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
        from gaitcore.pipeline import annotation

        settings = reading.pop("video")
        named = annotation.annotate(
            opened, sources[0], annotate, top=top, tracks=tracks, settings=settings, **reading
        )
        results = _printed(named, as_json)
    else:
        results = []
        for walks in read:
            named = _printed(list(zip(walks, opened.identify_many(walks, top), strict=True)), as_json)
            if report:
                results += named
    if report and results:
        from gaitcore.report import match_report

        match_report(report, results, opened)
    if read.broken:
        raise click.exceptions.Exit(1)


def _printed(results: list[tuple[Walk, Match]], as_json: bool) -> list[tuple[Walk, Match]]:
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
