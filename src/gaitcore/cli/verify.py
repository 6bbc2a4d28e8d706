from typing import Any

import click

from gaitcore.cli.options import existing_gallery, false_accept_option, reading_options, track_option
from gaitcore.cli.output import emit, json_option
from gaitcore.cli.sources import identity
from gaitcore.pipeline.reading import chosen_tracks, read_walks
from gaitcore.walks.groups import as_walks

SAID_NO = 3


@click.command("verify")
@click.argument("gallery")
@click.argument("name")
@click.argument("source")
@false_accept_option
@track_option
@reading_options
@json_option
def command(
    gallery: str,
    name: str,
    source: str,
    false_accept: float,
    tracks: tuple[int, ...],
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Say whether the longest walk in SOURCE is NAME's. The exit code is 0 for yes and 3 for no."""
    opened = existing_gallery(gallery, false_accept)
    walk = as_walks(chosen_tracks(read_walks(source, **reading), tracks))[0]
    match = opened.check(name, walk)
    verified, distance = match.name is not None, match.candidates[0].distance
    record = {"name": name, "verified": verified, "distance": distance, "false_accept": match.false_accept}
    record |= {"poor": match.poor, "reason": match.reason}
    why = f"; {match.reason}" if match.reason else ""
    text = f"{'yes' if verified else 'no'}  (distance to {name}: {distance:.2f}{why})"
    emit(identity(walk) | record, text, as_json)
    if not verified:
        raise click.exceptions.Exit(SAID_NO)
