"""A rig's recording: one video, mask folder or array file for each camera, read in step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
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
from gaitcore.volumetric.rig import RigTracker
from gaitcore.volumetric.settings import RigSettings

if TYPE_CHECKING:
    from gaitcore.scene.foreground import VideoMasks
    from gaitcore.scene.settings import VideoSettings

RATE_SLACK = 1.02  # 29.97 and 30 are one rate

Numbered = Iterator[tuple[int, np.ndarray]]


@dataclass(frozen=True)
class Footage:
    """Iterating yields (frame number, one mask for each of `cameras`), for the frames that all have."""

    cameras: tuple[Camera, ...]
    streams: "tuple[MaskSequence | VideoMasks, ...]"
    fps: float

    @property
    def frame_count(self) -> int | None:
        """About how many frames there are, if that is known before reading."""
        counts = [len(s) if isinstance(s, MaskSequence) else s.frame_count for s in self.streams]
        return min(filter(None, counts), default=None)

    def tracker(self, settings: RigSettings | None = None) -> RigTracker:
        """A tracker to push this footage into."""
        return RigTracker(Calibration(self.cameras), self.fps, settings)

    def __iter__(self) -> Iterator[tuple[int, list[np.ndarray]]]:
        for number, masks in _merged(list(map(_numbered, self.streams, _renumbering(self.streams)))):
            if len(present := [mask for mask in masks if mask is not None]) == len(masks):
                yield number, present


def open_footage(
    folder: StrPath, calibration: Calibration, fps: float | None = None, video: "VideoSettings | None" = None
) -> Footage:
    """Pair the recordings in `folder` with the calibrated cameras.

    The parameters are those of `read_rig`.

    Raises
    ------
    RigError
        If the recordings cannot be paired, or run at different rates.
    """
    paired = _pair(_recordings(Path(folder)), calibration)
    streams = tuple(_open(path, video) for path in paired.values())
    rates = [stream.fps for stream in streams if not isinstance(stream, MaskSequence)] or [DEFAULT_FPS]
    if fps is None and max(rates) > RATE_SLACK * min(rates):
        raise RigError(
            f"its videos run at {min(rates):g} to {max(rates):g} fps; film every camera at one rate"
        )
    return Footage(tuple(paired), streams, rates[0] if fps is None else fps)


def _renumbering(streams: "Sequence[MaskSequence | VideoMasks]") -> list[int]:
    """What to add to each camera's frame numbers, so that all count as the first camera with masks does.

    Numbers are taken as shared, unless a camera's are the same run from another start, or lie mostly apart.
    """
    runs = [
        s.frames if isinstance(s, MaskSequence) else np.arange(s.frame_count or 1, dtype=int) for s in streams
    ]
    reference = next((s.frames for s in streams if isinstance(s, MaskSequence)), runs[0])
    shifts = []
    for run in runs:
        overlap = min(run[-1], reference[-1]) + 1 - max(run[0], reference[0])
        is_own = np.array_equal(np.diff(run), np.diff(reference)) or 2 * overlap < min(
            len(run), len(reference)
        )
        shifts.append(int(reference[0] - run[0]) if is_own else 0)
    return shifts


def _numbered(stream: "MaskSequence | VideoMasks", shift: int) -> Numbered:
    if isinstance(stream, MaskSequence):
        return zip((stream.frames + shift).tolist(), map(stream.mask, range(len(stream))), strict=True)
    items = (item if isinstance(item, tuple) else (index, item) for index, item in enumerate(stream))
    return ((number + shift, mask) for number, mask in items)


def _merged(streams: list[Numbered]) -> Iterator[tuple[int, list[np.ndarray | None]]]:
    """Each frame number that any camera has, with None for the cameras that lack it."""
    heads = [next(stream, None) for stream in streams]
    while any(heads):
        number = min(head[0] for head in heads if head)
        masks = [head[1] if head and head[0] == number else None for head in heads]
        yield number, masks
        heads = [
            head if mask is None else next(stream, None)
            for head, mask, stream in zip(heads, masks, streams, strict=True)
        ]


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
