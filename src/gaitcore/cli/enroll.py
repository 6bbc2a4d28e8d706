import os
from typing import Any

import click

from gaitcore.base.errors import GaitError
from gaitcore.cli.options import reading_options, track_option
from gaitcore.cli.output import emit, json_option, note, plural
from gaitcore.cli.sources import Sources, label
from gaitcore.gallery import Gallery
from gaitcore.gallery.names import checked_name
from gaitcore.models.model import Model
from gaitcore.walks.groups import as_walks
from gaitcore.walks.walk import Walk

# A passer-by is rare, and would slip through at this rate. At 1%, half of the true passes are left out.
PASSER_BY_CHANCE = 0.05


@click.command("enroll")
@click.argument("gallery")
@click.argument("name")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option("--model", metavar="FILE", help="The model of a new gallery.  [default: the built-in one]")
@click.option("--skip-broken", is_flag=True, help="Enrol the other sources when some cannot be used.")
@click.option("--one-person", is_flag=True, help="Nobody else is in the sources: enrol every pass.")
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
    tracks: tuple[int, ...],
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Add NAME's walks to GALLERY, which is created if it is missing.

    A SOURCE is a video, a folder of masks, an array file or a GEI; or, with --calibration, a rig's folder.
    Of several passes in one source, the longest is enrolled, and those that match what is enrolled with it.
    """
    if os.path.isfile(name) or (os.sep in name and os.path.isdir(name)):  # noqa: PTH112, PTH113
        raise click.UsageError(
            f"NAME is {name!r}, which is a file or a folder; the order is GALLERY NAME SOURCE..."
        )
    name, read = checked_name(name), Sources(sources, reading, tracks)
    passes = list(read)
    walks = as_walks(walk for found in passes for walk in found)
    if read.broken and not (skip_broken and walks):
        advice = "; mend or leave out what is listed above, or pass --skip-broken" if walks else ""
        raise GaitError(f"nothing was enrolled{advice}")
    with Gallery(gallery, model) as opened:
        if len(walks) > len(passes) and not (tracks or one_person):
            walks = _of_one_person(passes, opened.model, name)
        ids = opened.enroll(name, walks)
    emit({"name": name, "walks": ids}, f"enrolled {name}: {plural(len(set(ids)), 'walk')}", as_json)


def _of_one_person(passes: list[list[Walk]], model: Model | None, name: str) -> list[Walk]:
    """Each source's longest walk, and the others that are surely no passer-by's."""
    with Gallery(model=model, false_accept=PASSER_BY_CHANCE) as trial:
        trial.enroll(name, kept := [found[0] for found in passes])
        for walk in (walk for found in passes for walk in found[1:]):
            if trial.verify(name, walk):
                kept.append(walk)
            else:
                note(
                    f"Note: {label(walk)} (frames {walk.start}-{walk.stop - 1}) may be someone else, and was "
                    f"left out; if it is {name}, enrol it with --track {walk.track} or --one-person"
                )
    return kept
