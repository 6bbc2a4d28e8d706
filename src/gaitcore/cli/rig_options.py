"""The options of every command that takes a calibration or a rig."""

import functools
from collections.abc import Callable
from typing import Any

import click

Command = Callable[..., Any]
RIG_FIELDS = ("voxel_size_m", "area_m", "tolerance", "min_views")


def calibration_options(command: Command) -> Command:
    """The command gets `calibration`: loaded, or None."""

    @click.option("--calibration", metavar="PATH", help="A calibration file, or a folder of them.")
    @click.option("--units", metavar="m|cm|mm|in|ft", help="The calibration's units.  [default: inferred]")
    @click.option("--up", metavar="AXIS", help="Its up axis, such as z or -y.  [default: inferred]")
    @click.option("--floor", type=float, default=0.0, help="The floor's height in it.  [default: 0]")
    @functools.wraps(command)
    def with_calibration(
        calibration: str | None, units: str | None, up: str | None, floor: float, **options: Any
    ) -> Any:
        if calibration is None:
            if units or up or floor:
                raise click.UsageError("--units, --up and --floor describe a --calibration")
            return command(calibration=None, **options)
        from gaitcore.io.calibration import load_calibration

        return command(calibration=load_calibration(calibration, units, up, floor), **options)

    return with_calibration


def rig_options(command: Command) -> Command:
    """The command gets `rig_settings`: a RigSettings, or None for the defaults."""

    @click.option(
        "--voxel-size", "voxel_size_m", type=float, metavar="M", help="A rig's voxel.  [default: 0.02]"
    )
    @click.option(
        "--area",
        "area_m",
        type=float,
        nargs=4,
        metavar="X0 X1 Y0 Y1",
        help="The floor to carve.  [default: what the cameras share]",
    )
    @click.option("--tolerance", type=int, metavar="K", help="Cameras that may miss a voxel.  [default: 0]")
    @click.option(
        "--min-views", type=int, metavar="N", help="Cameras that must see a voxel.  [default: 4, or 3 in 4]"
    )
    @functools.wraps(command)
    def with_settings(**options: Any) -> Any:
        given = {name: value for name in RIG_FIELDS if (value := options.pop(name)) is not None}
        if not given:
            return command(rig_settings=None, **options)
        from gaitcore.volumetric.settings import RigSettings

        return command(rig_settings=RigSettings(**given), **options)

    return with_settings
