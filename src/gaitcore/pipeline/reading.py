"""`read_walks`: from any supported source to the walks in it."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING

from gaitcore.base.errors import PATH, NoWalkError, expect
from gaitcore.io import sources
from gaitcore.io.files import DEFAULT_FPS, VIDEO_SUFFIXES, FileError, StrPath, list_folder, suffix
from gaitcore.io.masks import read_energy, read_masks
from gaitcore.tracks.silhouettes import align, usable
from gaitcore.walks.checks import check_known
from gaitcore.walks.walk import CameraWalk, RigWalk, Walk

if TYPE_CHECKING:
    from gaitcore.geometry.camera import Camera
    from gaitcore.io.calibration import Calibration
    from gaitcore.scene import VideoSettings
    from gaitcore.tracks.following import Track
    from gaitcore.volumetric import RigSettings


def read_walks(
    path: StrPath,
    *,
    view: float | None = None,
    fps: float | None = None,
    fov: float | None = None,
    calibration: "StrPath | Calibration | None" = None,
    camera: str | None = None,
    video: "VideoSettings | None" = None,
    rig: "RigSettings | None" = None,
) -> list[Walk]:
    """One walk for each person tracked, longest first. If there is none, NoWalkError says why.

    `path` is a video, a folder of masks, a .pkl, .npy or .npz file of masks, or one GEI image. With a
    `calibration`, it is what the named `camera` saw, or a folder with a video or a folder for each camera.

    `view` (degrees) is estimated unless given. `fps` is a video's own, or 25 for masks. `fov` is the angle
    across an uncalibrated camera's image, 50 by default.
    """
    check_known(view, fps, fov)
    expect(path, PATH, "a path (for an array, use Walk.from_masks)")
    source = os.fspath(path)
    kind = sources.kind(source)
    cameras, lens = rig_or_camera(calibration, camera, source, may_be_rig=kind == "rig")
    if cameras is not None:
        return _read_rig(source, cameras, fps, rig, video)
    if kind == "rig":
        source = _one_camera(source, camera)
        kind = sources.kind(source)
    if kind == "energy":
        return [CameraWalk.from_energy(read_energy(source), view, source)]

    if kind == "masks":
        masks = read_masks(source)
        silhouettes = align(masks if masks.stack is None else masks.stack, masks.frames)
        if silhouettes.cropped or not (silhouettes.crowded or usable(silhouettes).in_turn):
            return [CameraWalk.from_silhouettes(silhouettes, view, fps or DEFAULT_FPS, fov, lens, source)]
    from gaitcore.tracks.following import read_tracks, track_masks

    tracks = track_masks(masks, fps or DEFAULT_FPS, video) if kind == "masks" else read_tracks(source, video)
    return walks_of_tracks(tracks, view, fps, fov, lens, source)


def rig_or_camera(
    calibration: "StrPath | Calibration | None", camera: str | None, source: str, may_be_rig: bool
) -> "tuple[Calibration | None, Camera | None]":
    """The whole rig if it has several cameras and none is named; else the one camera, if it is calibrated."""
    if calibration is None:
        if camera is not None:
            raise FileError(
                f"{source}: camera {camera!r} means nothing without a calibration; give its file too"
            )
        return None, None
    from gaitcore.io.calibration import load_calibration

    calibration = load_calibration(calibration)
    if may_be_rig and camera is None and len(calibration.cameras) > 1:
        return calibration, None
    return None, calibration.camera(camera)


def walks_of_tracks(
    tracks: "list[Track]",
    view: float | None,
    fps: float | None,
    fov: float | None,
    camera: "Camera | None",
    source: str,
) -> list[Walk]:
    """The tracks that give a walk, longest first. If none does, raise the longest one's reason."""
    walks: list[Walk] = []
    reasons = []
    for track in sorted(tracks, key=lambda track: -len(track.silhouettes)):
        try:
            walk = CameraWalk.from_silhouettes(
                track.silhouettes, view, fps or track.fps, fov, camera, source, track.id
            )
            # The whole stay counts: two who walk together may never be usable in the same frame.
            walks.append(replace(walk, start=track.first, stop=track.last + 1))
        except NoWalkError as error:
            reasons.append(error)
    if not walks:
        raise reasons[0]
    return walks


def _read_rig(
    source: str,
    calibration: "Calibration",
    fps: float | None,
    settings: "RigSettings | None",
    video: "VideoSettings | None",
) -> list[Walk]:
    from gaitcore.volumetric import read_rig

    templates = read_rig(source, calibration, fps, settings, video)
    return [RigWalk.from_template(template, source, track) for track, template in templates.items()]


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
