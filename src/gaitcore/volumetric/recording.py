"""Push a rig's recording through a `RigTracker`, for its hulls or for its templates."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from gaitcore.base.errors import NoWalkError
from gaitcore.base.progress import tracked
from gaitcore.base.workers import taking_cores
from gaitcore.io.calibration import Calibration, load_calibration
from gaitcore.io.files import StrPath
from gaitcore.volumetric.footage import open_footage
from gaitcore.volumetric.hull import RigError
from gaitcore.volumetric.rig import NOBODY, RigFrame
from gaitcore.volumetric.settings import RigSettings
from gaitcore.volumetric.template import RigTemplate

if TYPE_CHECKING:
    from gaitcore.scene.settings import VideoSettings


def carve_rig(
    folder: StrPath,
    calibration: Calibration | StrPath,
    fps: float | None = None,
    settings: RigSettings | None = None,
    video: "VideoSettings | None" = None,
) -> Iterator[RigFrame]:
    """Carve a recording, and track the people in it.

    The parameters and errors are those of `read_rig`, and so are the tracks' numbers.

    Yields
    ------
    RigFrame
        The hull and the people of each frame that every camera has.
    """
    with _errors_naming(folder):
        footage = open_footage(folder, load_calibration(calibration), fps, video)
        rig, is_empty = footage.tracker(settings), True
        for number, masks in tracked(footage, "carving", footage.frame_count):
            rig.push(masks, number)
            frame = rig.last_frame()
            is_empty &= not len(frame.hull.columns)
            yield frame
        rig.finish()
    if is_empty:
        raise NoWalkError(f"{folder}: {NOBODY}")


def read_rig(
    folder: StrPath,
    calibration: Calibration | StrPath,
    fps: float | None = None,
    settings: RigSettings | None = None,
    video: "VideoSettings | None" = None,
) -> dict[int, RigTemplate]:
    """Make a template for each person who walks in a recording.

    Parameters
    ----------
    folder : path
        Holds a video, a folder of masks or an array file for each camera.
    calibration : Calibration or path
    fps : float, optional
        By default the videos' own, or 25 for masks.
    settings : RigSettings, optional
    video : VideoSettings, optional
        How people are found in videos.

    Returns
    -------
    dict
        Each template under its track's number, the longest track first.

    Raises
    ------
    RigError
        If the cameras, the footage and the calibration do not fit together.
    NoWalkError
        If nobody walks a whole gait cycle.
    """
    found: dict[int, RigTemplate | None] = {}
    with _errors_naming(folder), taking_cores():
        footage = open_footage(folder, load_calibration(calibration), fps, video)
        rig = footage.tracker(settings)
        for number, masks in tracked(footage, "carving", footage.frame_count):
            found |= {track: rig.template(track) for track in rig.push(masks, number)}
        found |= {track: rig.template(track) for track in rig.finish()}
    notes = footage.notes
    walked = [(track, replace(t, notes=(*t.notes, *notes))) for track, t in found.items() if t]
    if not walked:
        raise NoWalkError(f"{folder}: {'; '.join([rig.refusal, *notes])}")
    return dict(sorted(walked, key=lambda item: item[1].start - item[1].stop))


@contextmanager
def _errors_naming(folder: StrPath) -> Iterator[None]:
    try:
        yield
    except RigError as error:
        raise RigError(f"{folder}: {error}") from None
