import click

from gaitcore.cli.options import existing_gallery
from gaitcore.cli.output import emit, json_option, plural
from gaitcore.gallery import restore


@click.command("restore")
@click.argument("gallery")
@click.argument("backup")
@json_option
def command(gallery: str, backup: str, as_json: bool) -> None:
    """Make GALLERY equal to BACKUP, even while it is in use, or if it is damaged or missing.

    Whoever was enrolled since the backup is erased, and whoever was erased since comes back.
    """
    restore(gallery, backup)
    people = len(existing_gallery(gallery))
    text = f"restored {gallery} from {backup}: {plural(people, 'person', 'people')}"
    emit({"gallery": gallery, "backup": backup, "people": people}, text, as_json)
