import click

from gaitcore.cli.options import existing_gallery
from gaitcore.cli.output import emit, json_option, plural


@click.command("remove")
@click.argument("gallery")
@click.argument("name")
@click.option(
    "--walk", type=click.IntRange(1, 2**63 - 1), metavar="ID", help="Only this walk; see `list --walks`."
)
@json_option
def command(gallery: str, name: str, walk: int | None, as_json: bool) -> None:
    """Erase NAME and their sightings from GALLERY, leaving no trace. Backups keep their own copy."""
    count = existing_gallery(gallery).remove(name, walk)
    text = f"erased {plural(count, 'walk')} of {name}"
    if not count:
        text = f"finished an erasure that was cut short; nothing more of {name} was found to erase"
    emit({"name": name, "removed": count}, text, as_json)
