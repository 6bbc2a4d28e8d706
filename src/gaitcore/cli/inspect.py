"""`gaitcore inspect`."""

from typing import Any

import click

from gaitcore.cli.options import reading_options, report_option
from gaitcore.cli.output import emit, json_option
from gaitcore.cli.sources import identity, label
from gaitcore.pipeline.reading import read_walks
from gaitcore.walks.walk import CameraWalk, Walk


@click.command("inspect")
@click.argument("source")
@report_option
@reading_options
@json_option
def command(source: str, report: str | None, reading: dict[str, Any], as_json: bool) -> None:
    """Show the walks in SOURCE: their frames, period, views and quality."""
    walks = read_walks(source, **reading)
    for walk in walks:
        emit(*_described(walk), as_json)
    if report:
        from gaitcore.report import walk_report

        walk_report(report, walks)


def _described(walk: Walk) -> tuple[dict[str, Any], list[str]]:
    record = identity(walk) | {"engine": walk.engine, "period": walk.period, "fps": walk.fps}
    lines = [
        f"{label(walk)}: frames {walk.start}-{walk.stop - 1}, "
        f"period {walk.period:.1f} frames at {walk.fps:g} fps, quality {walk.quality:.2f}"
        + " (poor)"
        * walk.poor
    ]
    if isinstance(walk, CameraWalk):
        names = "view", "view_source", "start", "stop", "cycles", "period"
        record["segments"] = [{name: getattr(segment, name) for name in names} for segment in walk.segments]
        lines += [
            f"frames {segment.start}-{segment.stop - 1}: view {segment.view:.0f} ({segment.view_source}), "
            f"{segment.cycles:.1f} cycles"
            for segment in walk.segments
        ]
    lines += [f"note: {text}" for text in walk.notes]
    return record, [lines[0], *(f"  {line}" for line in lines[1:])]
