import signal
import threading
from datetime import UTC, datetime
from functools import partial
from typing import Any

import click

from gaitcore.cli.options import existing_gallery, false_accept_option, reading_options
from gaitcore.cli.output import emit, note


@click.command("watch")
@click.argument("gallery")
@click.argument("source")
@false_accept_option
@reading_options
@click.option(
    "--json", is_flag=True, expose_value=False, help="Print one JSON object a line, as it always does."
)
def command(gallery: str, source: str, false_accept: float, reading: dict[str, Any]) -> None:
    """Name people as they pass. SOURCE is a video file, a camera's number or a stream URL.

    Prints a line of JSON whenever a track is named, is renamed or ends. Ctrl-C or SIGTERM ends the open
    tracks and exits with 0.
    """
    stop, context = threading.Event(), click.get_current_context()
    for number in signal.SIGINT, signal.SIGTERM:
        before = signal.signal(number, lambda *_: stop.set())
        context.call_on_close(partial(signal.signal, number, before))

    from gaitcore.pipeline.stream import Stream

    for event in Stream(existing_gallery(gallery, false_accept), **reading).watch(source, stop, note):
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        emit(event.record() | {"time": time}, "", as_json=True)
