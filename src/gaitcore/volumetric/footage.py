"""A rig's recording: one video, mask folder or array file for each camera, read in step."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gaitcore.geometry.camera import Camera
from gaitcore.io.calibration import Calibration
from gaitcore.io.files import (
    ARRAY_SUFFIXES,
    DEFAULT_FPS,
    IMAGE_SUFFIXES,
    VIDEO_SUFFIXES,
    StrPath,
    list_folder,
    natural_key,
    suffix,
)
from gaitcore.io.masks import MaskSequence, read_masks
from gaitcore.io.sources import folder_kind
from gaitcore.volumetric.hull import RigError

if TYPE_CHECKING:
    from gaitcore.scene.foreground import VideoMasks
    from gaitcore.scene.settings import VideoSettings

RATE_SLACK = 1.02  # 29.97 and 30 are one rate
HEADER_SLACK = 1.05  # a video's header only estimates its length


@dataclass(frozen=True)
class Footage:
    """Iterating yields (frame number, one mask for each of `cameras`)."""

    cameras: tuple[Camera, ...]
    streams: "tuple[MaskSequence | VideoMasks, ...]"
    fps: float
    numbers: np.ndarray | None  # the frame numbers of masks, with their gaps

    @property
    def lengths(self) -> list[int]:
        """Each camera's frames, as far as they are known before reading; 0 if not."""
        return [len(s) if isinstance(s, MaskSequence) else s.frame_count or 0 for s in self.streams]

    def __iter__(self) -> Iterator[tuple[int, list[np.ndarray]]]:
        numbers = count() if self.numbers is None else map(int, self.numbers)
        # Masks decode faster than threads could hand them over.
        streams = [
            map(s.mask, range(len(s))) if isinstance(s, MaskSequence) else iter(s) for s in self.streams
        ]
        for done, masks in enumerate(zip_longest(*streams)):
            if any(mask is None for mask in masks):
                rest = [
                    (mask is not None) + sum(1 for _ in stream)
                    for mask, stream in zip(masks, streams, strict=True)
                ]
                raise _unequal(self.cameras, [done + more for more in rest])
            yield next(numbers), list(masks)


def open_footage(
    folder: StrPath, calibration: Calibration, fps: float | None = None, video: "VideoSettings | None" = None
) -> Footage:
    """Pair what is in `folder` with the calibrated cameras, and check that it was filmed in step."""
    paired = _pair(_recordings(Path(folder)), calibration)
    cameras, streams = tuple(paired), tuple(_open(path, video) for path in paired.values())
    folders = {c.name: s for c, s in zip(cameras, streams, strict=True) if isinstance(s, MaskSequence)}
    rates = [stream.fps for stream in streams if not isinstance(stream, MaskSequence)] or [DEFAULT_FPS]
    if fps is None and max(rates) > RATE_SLACK * min(rates):
        raise RigError(
            f"its videos run at {min(rates):g} to {max(rates):g} fps; film every camera at one rate"
        )
    numbers = next((stream.frames for stream in folders.values()), None)
    footage = Footage(cameras, streams, rates[0] if fps is None else fps, numbers)
    known = [length for length in footage.lengths if length] or [0]
    if len({len(stream) for stream in folders.values()}) > 1 or max(known) > HEADER_SLACK * min(known):
        raise _unequal(cameras, footage.lengths)
    for name, stream in folders.items():
        if not np.array_equal(np.diff(stream.frames), np.diff(np.asarray(numbers))):
            raise RigError(
                f"{name} and {next(iter(folders))} lack different frames; keep the same ones of each"
            )
    return footage


def _unequal(cameras: tuple[Camera, ...], lengths: list[int]) -> RigError:
    counts = ", ".join(f"{camera.name} {length}" for camera, length in zip(cameras, lengths, strict=True))
    return RigError(f"the cameras have unequal frame counts ({counts}); cut all to the same stretch of time")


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


def _open(path: Path, settings: "VideoSettings | None") -> "MaskSequence | VideoMasks":
    if path.is_dir() or suffix(path.name) in ARRAY_SUFFIXES:
        return read_masks(path)
    from gaitcore.scene.foreground import video_masks

    return video_masks(path, settings)
