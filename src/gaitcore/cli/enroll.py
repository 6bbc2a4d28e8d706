import os
from typing import Any

import click

from gaitcore.base.errors import GaitError, RefusedWalkError
from gaitcore.cli.options import reading_options, track_option
from gaitcore.cli.output import emit, json_option, note, plural
from gaitcore.cli.sources import Sources, identity, label
from gaitcore.gallery import Enrolled, Gallery
from gaitcore.gallery.enrolment import refuse_poor
from gaitcore.gallery.names import checked_name
from gaitcore.walks.groups import as_walks
from gaitcore.walks.walk import Walk


@click.command("enroll")
@click.argument("gallery")
@click.argument("name")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option("--model", metavar="FILE", help="The model of a new gallery.  [default: the built-in one]")
@click.option("--skip-broken", is_flag=True, help="Enrol the other sources when some cannot be used.")
@click.option("--one-person", is_flag=True, help="Nobody else is in the sources: enrol every pass.")
@click.option("--force", is_flag=True, help="Enrol walks that are poor, or are plainly someone else's.")
@track_option
@reading_options
@json_option
def command(
    gallery: str,
    name: str,
    sources: tuple[str, ...],
    model: str | None,
    skip_broken: bool,
    one_person: bool,
    force: bool,
    tracks: tuple[int, ...],
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Add NAME's walks to GALLERY, which is created if it is missing.

    A SOURCE is a video, a folder of masks, an array file or a GEI; or, with --calibration, a rig's folder.
    Of several passes in one source, the longest is enrolled, and those that match what is enrolled with it.
    A poor walk is left out. Nothing is added if all are poor, or one is plainly another enrolled person's.
    """
    if os.path.isfile(name) or (os.sep in name and os.path.isdir(name)):  # noqa: PTH112, PTH113
        raise click.UsageError(
            f"NAME is {name!r}, which is a file or a folder; the order is GALLERY NAME SOURCE..."
        )
    name, read = checked_name(name), Sources(sources, reading, tracks)
    walks = as_walks(walk for found in read for walk in found)
    if read.broken and not (skip_broken and walks):
        advice = "; mend or leave out what is listed above, or pass --skip-broken" if walks else ""
        raise GaitError(f"nothing was enrolled{advice}")
    one_person |= bool(tracks)
    if not force:
        refuse_poor(walks, one_person)  # before a new gallery is created
    with Gallery(gallery, model) as opened:
        ids = _enrol(opened, name, walks, skip_broken, one_person=one_person, force=force)
    for walk, reason in ids.left_out:
        note(f"Note: {label(walk)} (frames {walk.start}-{walk.stop - 1}) was left out: {reason}")
    left_out = [identity(walk) | {"reason": reason} for walk, reason in ids.left_out]
    text = f"enrolled {name}: {plural(len(set(ids)), 'walk')}"
    emit({"name": name, "walks": ids, "left_out": left_out}, text, as_json)


def _enrol(gallery: Gallery, name: str, walks: list[Walk], skip_refused: bool, **options: bool) -> Enrolled:
    while True:
        try:
            return gallery.enroll(name, walks, **options)
        except RefusedWalkError as error:
            walks = [walk for walk in walks if walk.source != error.walk.source]
            if not (skip_refused and walks):
                raise
            note(f"Error: {error}")
