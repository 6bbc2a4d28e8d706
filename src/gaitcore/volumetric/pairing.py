"""Find each calibrated camera's recording in a rig's folder."""

from pathlib import Path

from gaitcore.geometry.camera import Camera
from gaitcore.io.calibration import Calibration
from gaitcore.io.files import ARRAY_SUFFIXES, IMAGE_SUFFIXES, VIDEO_SUFFIXES, list_folder, natural_key, suffix
from gaitcore.io.sources import folder_kind
from gaitcore.volumetric.hull import RigError


def find_recordings(folder: Path, calibration: Calibration) -> dict[Camera, Path]:
    """Each camera's video, mask folder or array file; RigError if they cannot be paired."""
    return _pair(_recordings(folder), calibration)


def _is_footage(name: str) -> bool:
    return suffix(name) in VIDEO_SUFFIXES | ARRAY_SUFFIXES and Path(name).stem.lower() != "background"


def _recordings(folder: Path) -> dict[str, Path]:
    """Each camera's recording, by the name of its file or folder."""
    files, folders = list_folder(folder)
    found = {}
    for name in folders:
        inner, nested = list_folder(folder / name)
        videos = [file for file in inner if _is_footage(file) and suffix(file) in VIDEO_SUFFIXES]
        if not any(_is_footage(file) or suffix(file) in IMAGE_SUFFIXES for file in inner):
            continue
        if folder_kind(inner, nested, name) == "masks":
            found[name] = folder / name
        elif len(videos) > 1:
            raise RigError(
                f"{name} holds {', '.join(sorted(videos))}; keep one video, and a background.* clip"
            )
        elif videos:
            found[name] = folder / name / videos[0]
    # Masks come before the video that they were made from.
    found = {Path(name).stem: folder / name for name in files if _is_footage(name)} | found
    return dict(sorted(found.items(), key=lambda item: natural_key(item[0])))


def _pair(recordings: dict[str, Path], calibration: Calibration) -> dict[Camera, Path]:
    """By name; or, if the names differ and the counts agree, in order."""
    by_name: dict[Camera | None, list[str]] = {}
    for name in recordings:
        by_name.setdefault(calibration.find(name), []).append(name)
    strays = by_name.pop(None, [])
    named = {camera: by_name[camera] for camera in calibration.cameras if camera in by_name}
    named = {camera: [camera.name] if camera.name in names else names for camera, names in named.items()}
    is_whole = len(named) == len(calibration.cameras) or (len(named) > 1 and not strays)
    if is_whole and all(len(names) == 1 for names in named.values()):
        return {camera: recordings[names[0]] for camera, names in named.items()}
    if len(recordings) == len(calibration.cameras):
        return dict(zip(calibration.cameras, recordings.values(), strict=True))
    raise RigError(
        f"it holds {', '.join(recordings) or 'no footage':.200}, and the calibration has "
        f"{', '.join(calibration.names):.200}; give one video or mask folder for each camera, named after it"
    )
