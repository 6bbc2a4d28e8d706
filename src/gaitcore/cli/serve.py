import logging
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gaitcore.base.errors import GaitError
from gaitcore.base.threads import set_threads, thread_count
from gaitcore.cli.options import reading_options
from gaitcore.cli.output import emit, json_option, note, printable
from gaitcore.gallery import Gallery
from gaitcore.io.files import file_size
from gaitcore.io.urls import is_live, refuse_url

if TYPE_CHECKING:
    from gaitcore.serve import Settings
    from gaitcore.site import CameraSettings

POSITIVE = click.FloatRange(0, 1e9, min_open=True)


@click.command("serve")
@click.argument("arguments", metavar="GALLERY SOURCE...", nargs=-1, required=True)
@click.option("--port", type=click.IntRange(0, 65535), help="0 takes a free one.  [default: 8470]")
@click.option("--host", metavar="ADDRESS", help="The address to listen on.  [default: 127.0.0.1]")
@click.option("--mqtt", metavar="URL", envvar="GAITCORE_MQTT", help="Publish events to this broker.")
@click.option("--keep-days", type=POSITIVE, help="Erase sightings after so many days.  [default: 3]")
@click.option("--max-mb", type=POSITIVE, help="Erase the oldest sightings at this size.  [default: 1000]")
@click.option(
    "--false-accept",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="The share of strangers who may be given a name.  [default: 0.01]",
)
@reading_options
@json_option
def command(arguments: tuple[str, ...], reading: dict[str, Any], as_json: bool, **options: Any) -> None:
    """Watch several cameras, with a page and an API to review, label and enrol (needs the serve extra).

    A SOURCE is a video file, which plays once; a camera's number or a stream URL, which is reconnected; or a
    TOML file of cameras and settings. GALLERY is made if it is missing, and may be left to that file.
    Requests need the token: GAITCORE_TOKEN, or else the one that is made in the file GALLERY.token.
    """
    from gaitcore.serve import Settings, read_settings
    from gaitcore.serve.settings import named_cameras

    files = [one for one in arguments if one.lower().endswith(".toml") and not is_live(one)]
    if len(files) > 1:
        raise click.UsageError("give one TOML file at most")
    settings, cameras = read_settings(files[0]) if files else (Settings(), [])
    path = settings.gallery if arguments[0] in files else arguments[0]
    sources = [one for one in arguments[1:] if one not in files]
    if path is None:
        raise GaitError(f'{files[0]}: it names no gallery; add gallery = "people.db", or give one before it')
    refuse_url(path)
    if reading.pop("rig") is not None:
        raise click.UsageError("a rig's options do not apply; each source is one camera")
    if not sources and (
        reading["video"].given or any(v is not None for k, v in reading.items() if k != "video")
    ):
        raise click.UsageError(
            "a camera's options apply to each SOURCE; in a TOML file, set them for each camera"
        )
    cameras += named_cameras(sources, [one.name for one in cameras], **reading)
    addresses = [str(one.source) for one in cameras]
    if addresses and not any(is_live(one) or Path(one).exists() for one in addresses):
        file_size(addresses[0])
    if not cameras and not Path(path).exists():
        raise GaitError(f"{path}: no such gallery, and no camera to enrol from; give a SOURCE too")
    settings = settings.model_copy(update={key: value for key, value in options.items() if value is not None})
    with Gallery(path, false_accept=settings.false_accept) as gallery:
        run(gallery, cameras, settings, as_json)


def run(gallery: Gallery, cameras: "list[CameraSettings]", settings: "Settings", as_json: bool) -> None:
    """Set this process up as a service, and serve."""
    from gaitcore.serve import serve
    from gaitcore.serve.memory import limit_heap

    handler = logging.StreamHandler()
    handler.setFormatter(OneLine("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    if len(cameras) >= thread_count():  # the cameras fill the cores, and more threads only add delay
        set_threads(1)

    def ready(url: str, token: str | None) -> None:
        emit({"url": url, "pid": os.getpid()}, f"serving {url}", as_json)
        if token and sys.stderr.isatty():  # anything else may be a log
            note(f"token: {token}")
        limit_heap()

    serve(gallery, cameras, settings, on_ready=ready)


class OneLine(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))
