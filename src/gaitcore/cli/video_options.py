"""The options of every command that reads video."""

import functools
import re
from collections.abc import Callable
from dataclasses import fields
from fractions import Fraction
from typing import Any

import click

from gaitcore.scene.settings import FINDERS, VideoSettings


def _regions(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> list[Any] | None:
    """A text of nothing but numbers is a polygon, and any other a picture's path."""
    regions: list[Any] = []
    for text in texts:
        if not re.fullmatch(r"[-\d\s.,;()\[\]]+", text):
            regions.append(text)
            continue
        numbers = list(map(float, re.findall(r"-?\d+(?:\.\d*)?", text)))
        if len(numbers) % 2 or len(numbers) < 6:
            raise click.BadParameter(
                f"{text!r} is no polygon; give three or more corners, as in '0,0 90,0 90,40'"
            )
        regions.append(list(zip(numbers[::2], numbers[1::2], strict=True)))
    return regions or None


def _ratio(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    try:
        return None if text is None else float(Fraction(text.replace(":", "/")))
    except ValueError, ZeroDivisionError:
        raise click.BadParameter(f"{text!r} is no ratio; give one such as 16:9 or 1.78") from None


OPTIONS = [
    click.option(
        "--finder",
        type=click.Choice(FINDERS),
        default=VideoSettings.finder,
        show_default=True,
        help="Find people with the built-in networks, or by background subtraction alone.",
    ),
    click.option(
        "--ignore",
        metavar="'X,Y X,Y X,Y...'|FILE",
        multiple=True,
        callback=_regions,
        help="Track nobody in this polygon, or where this picture is white; may be repeated.",
    ),
    click.option("--aspect", metavar="W:H", callback=_ratio, help="The true shape of a squeezed picture."),
    click.option(
        "--background",
        metavar="FILE",
        help="A clip or picture of the empty scene.  [default: background.* beside the video]",
    ),
    click.option(
        "--contrast",
        type=click.FloatRange(1, 200),
        default=VideoSettings.contrast,
        show_default=True,
        help="Grey levels by which foreground differs from the background.",
    ),
    click.option(
        "--min-height",
        type=click.IntRange(8),
        default=VideoSettings.min_height,
        show_default=True,
        help="Height in pixels of the smallest person.",
    ),
    click.option("--detections", metavar="FILE", help="Take people's boxes from a MOTChallenge file."),
    click.option(
        "--detector",
        metavar="NAME|FOLDER",
        help="Start tracks from another detector, such as facebook/detr-resnet-50 (a download).",
    ),
    click.option(
        "--detect-every",
        type=click.IntRange(1),
        metavar="N",
        help="Run the detector on every Nth frame.  [default: 10]",
    ),
]


def video_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options to a command, which gets them as one argument, `video_settings`."""

    @functools.wraps(command)
    def with_settings(*args: Any, **options: Any) -> Any:
        settings = VideoSettings(**{field.name: options.pop(field.name) for field in fields(VideoSettings)})
        return command(*args, video_settings=settings, **options)

    return functools.reduce(lambda wrapped, option: option(wrapped), reversed(OPTIONS), with_settings)
