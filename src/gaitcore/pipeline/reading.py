"""`read_walks`: from any supported source to the walks in it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from gaitcore.base.errors import PATH, NoWalkError, expect
from gaitcore.io import sources
from gaitcore.io.files import DEFAULT_FPS, VIDEO_SUFFIXES, FileError, StrPath, list_folder, suffix
from gaitcore.io.masks import read_energy, read_masks
from gaitcore.pipeline.viewpoint import DEFAULT_SETTINGS, Viewpoint
from gaitcore.scene.settings import VideoSettings
from gaitcore.tracks.silhouettes import align, usable
from gaitcore.walks.groups import link_companions
from gaitcore.walks.walk import CameraWalk, RigWalk, Walk

if TYPE_CHECKING:
    from gaitcore.io.calibration import Calibration
    from gaitcore.tracks.recordings import Recording
    from gaitcore.tracks.track import Track
    from gaitcore.volumetric import RigSettings


def read_walks(
    path: StrPath,
    *,
    view: float | None = None,
    fps: float | None = None,
    fov: float | None = None,
    calibration: "StrPath | Calibration | None" = None,
    camera: str | None = None,
    video: VideoSettings | None = None,
    rig: "RigSettings | None" = None,
) -> list[Walk]:
    """Read the walk of each person in a recording.

    Parameters
    ----------
    path : path
        A video, a folder of photographs or of masks, an array file of masks, or one gait energy image. With a
        `calibration`, it is what the named `camera` saw, or a folder with a recording for each camera.
    view : float, optional
        Degrees between the person's heading and their line of sight to the camera; by default estimated.
    fps : float, optional
        Frames a second; by default a video's own, or 25 for masks.
    fov : float, optional
        Degrees across an uncalibrated camera's picture; 50 by default.
    calibration : path or Calibration, optional
    camera : str, optional
        The name of the one calibrated camera that filmed it.
    video : VideoSettings, optional
    rig : RigSettings, optional

    Returns
    -------
    list of Walk
        One for each track that shows a walk, longest first; never empty.

    Raises
    ------
    GaitError
        If the recording cannot be read or shows no walk, or a setting does not apply to it.

    Examples
    --------
    >>> import tempfile
    >>> import numpy as np
    >>> from gaitcore import simulate
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     np.save(f"{folder}/masks.npy", simulate.side_on(simulate.Walker.random(1)))
    ...     [walk] = read_walks(f"{folder}/masks.npy")
    >>> round(walk.segments[0].view / 90)
    1
    """
    expect(path, PATH, "a path (for an array, use Walk.from_masks)")
    source = os.fspath(path)
    kind = sources.kind(source)
    known = Viewpoint.of(source, kind == "rig", view, fps, fov, calibration, camera, video, rig)
    if known.rig:
        from gaitcore.volumetric import read_rig

        templates = read_rig(source, known.rig, fps, rig, known.video)
        return link_companions(
            [RigWalk.from_template(one, source, track) for track, one in templates.items()]
        )
    if kind == "rig":
        source = _one_camera(source, camera)
        kind = sources.kind(source)
    if kind == "energy":
        known.video.refuse(known.video.given, f"{source}, which is a gait energy image")
        return [CameraWalk.from_energy(read_energy(source), view, source)]
    if kind == "masks":
        return _read_masks(source, known)
    recording = open_recording(source, known)
    return walks_of_recording(recording, recording.tracks(), known, source)


def open_recording(source: str, known: Viewpoint, keep_s: float = float("inf")) -> "Recording":
    from gaitcore.tracks.recordings import Recording

    return Recording(source, known.setup(keep_s), known.fps)


def walks_of_recording(
    recording: "Recording", tracks: "Sequence[Track]", known: Viewpoint, source: str
) -> list[Walk]:
    """The walks of a video's `tracks`, which also tell of any footage that was lost."""
    from gaitcore.tracks.causes import why_turned

    lost = tuple(recording.video.notes)
    try:
        if not tracks:
            raise recording.no_walk_error()
        walks = _walks_of_tracks(tracks, known, source, lost)
        refusal = None
    except NoWalkError as error:
        walks, refusal = [], NoWalkError("; ".join([str(error), *lost]))
    if tracks and all(walk.poor for walk in walks) and (turned := why_turned(recording.video)):
        raise NoWalkError(f"{source}: {turned}")
    if refusal:
        raise refusal
    return walks


def chosen_tracks(walks: list[Walk], tracks: Sequence[int]) -> list[Walk]:
    """The walks of `tracks`, or all if none is named. A source that was not tracked has track 1."""
    found = sorted(walk.track or 1 for walk in walks)
    if missing := set(tracks) - set(found):
        raise NoWalkError(f"{walks[0].source}: track {min(missing)} gives no walk; choose from {found}")
    return [walk for walk in walks if not tracks or (walk.track or 1) in tracks]


def _read_masks(source: str, known: Viewpoint) -> list[Walk]:
    masks = read_masks(source)
    if known.video is DEFAULT_SETTINGS or not known.video.given:
        silhouettes = align(masks if masks.stack is None else masks.stack, masks.frames)
        if silhouettes.cropped or not (silhouettes.crowded or usable(silhouettes).in_turn):
            return [known.walk_of_silhouettes(silhouettes, source)]
    from gaitcore.tracks.recordings import track_masks

    return _walks_of_tracks(track_masks(masks, known.fps or DEFAULT_FPS, known.video), known, source)


def _walks_of_tracks(
    tracks: "Sequence[Track]", known: Viewpoint, source: str, notes: tuple[str, ...] = ()
) -> list[Walk]:
    """The tracks that give a walk, longest first. If none does, raise the longest one's reason."""
    walks, reasons = list[Walk](), []
    for track in sorted(tracks, key=lambda track: -len(track.silhouettes)):
        try:
            walk = known.walk_of_track(track, source)
            walks.append(replace(walk, notes=walk.notes + notes))
        except NoWalkError as error:
            reasons.append(error)
    if not walks:
        raise reasons[0]
    return link_companions(walks)


def _one_camera(folder: str, camera: str | None) -> str:
    """In a folder of recordings, the one that is named after `camera`, or the only one."""
    files, folders = list_folder(folder)
    names = folders + [name for name in files if suffix(name) in VIDEO_SUFFIXES]
    names = [name for name in names if not name.lower().startswith("background.")]
    chosen = [
        name for name in names if camera and camera.lower() in (name.lower(), name.lower().rpartition(".")[0])
    ]
    if len(chosen or names) != 1:
        raise FileError(
            f"{folder}: it holds several recordings ({', '.join(sorted(names or files)):.80}); "
            "give one of them, or a calibration if they are one rig's cameras"
        )
    path = f"{folder}{os.sep}{(chosen or names)[0]}"
    return _one_camera(path, camera) if sources.kind(path) == "rig" else path
