"""A rig's recording: one video, mask folder or array file for each camera, read in step."""

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gaitcore.base.threads import limit_this_thread, thread_count
from gaitcore.geometry.camera import Camera
from gaitcore.io.calibration import Calibration
from gaitcore.io.files import ARRAY_SUFFIXES, DEFAULT_FPS, StrPath, suffix
from gaitcore.io.masks import MaskSequence, read_masks
from gaitcore.kernels.packing import PackedMask, pack_mask
from gaitcore.volumetric.hull import RigError
from gaitcore.volumetric.pairing import find_recordings
from gaitcore.volumetric.rig import RigTracker
from gaitcore.volumetric.settings import RigSettings
from gaitcore.volumetric.synchronise import Instant, Synchroniser

if TYPE_CHECKING:
    from gaitcore.scene.settings import VideoSettings
    from gaitcore.tracks.recordings import VideoMasks

RATE_SLACK = 1.02  # 29.97 and 30 are one rate
FRAMES_AT_ONCE = 13  # that a thread reads of one camera: enough to hide the hand-over
UNUSED_S = 2.0  # more footage than this that some camera lacks is worth a note

Numbered = Iterator[tuple[int, PackedMask]]


class Footage:
    """Iterating yields (frame number, one mask for each camera), for each instant that all cameras have.

    A camera that is out of step is moved in time. Frames keep the numbers of the other cameras. The masks
    are packed, as a `RigTracker` takes them; `np.asarray` gives their pixels.

    Attributes
    ----------
    cameras : tuple of Camera
        Those that have footage, in the masks' order.
    fps : float
    corrections : tuple of str
        What was done to put the last frame that was yielded in step.
    """

    def __init__(self, streams: "dict[Camera, MaskSequence | VideoMasks]", fps: float) -> None:
        self.cameras, self.streams, self.fps = tuple(streams), tuple(streams.values()), fps
        self.corrections: tuple[str, ...] = ()

    @property
    def frame_count(self) -> int | None:
        """About how many frames there are, if that is known before reading."""
        return min(filter(None, map(_length, self.streams)), default=None)

    @property
    def notes(self) -> list[str]:
        """Sentences on footage that is damaged or missing. They are complete once all has been read."""
        lengths, notes = list(map(_length, self.streams)), []
        for camera, stream, length in zip(self.cameras, self.streams, lengths, strict=True):
            notes += [f"{camera.name}: {note}" for note in getattr(stream, "notes", ())]
            if length and max(lengths) - length > UNUSED_S * self.fps:
                notes.append(
                    f"{camera.name} has {length} frames and another camera {max(lengths)}; "
                    "only the time that all of them saw is used"
                )
        return notes

    def tracker(self, settings: RigSettings | None = None) -> RigTracker:
        """A tracker to push this footage into. Its templates' notes tell the `corrections`."""
        return RigTracker(Calibration(self.cameras), self.fps, settings, lambda: self.corrections)

    def __iter__(self) -> Iterator[tuple[int, list[PackedMask]]]:
        with ExitStack() as stack:
            readers = map(_numbered, self.streams, _renumbering(self.streams), strict=True)
            streams: list[Numbered] = [stack.enter_context(closing(reader)) for reader in readers]
            if (workers := self._workers()) > 0:
                share = max(thread_count() // len(streams), 1)  # for each video's decoder
                pool = ThreadPoolExecutor(workers, initializer=limit_this_thread, initargs=(share,))
                stack.callback(pool.shutdown, cancel_futures=True)
                streams = [_read_ahead(stream, pool) for stream in streams]
            for number, masks, corrections in self._in_step(streams):
                self.corrections = corrections
                yield number, masks

    def _workers(self) -> int:
        """How many threads read. Masks decode so fast that the caller, who carves, needs a core too."""
        has_video = not all(isinstance(stream, MaskSequence) for stream in self.streams)
        return thread_count() if has_video and thread_count() > 1 else min(thread_count() - 1, 2)

    def _in_step(self, streams: list[Numbered]) -> Iterator[Instant]:
        heads = [next(stream, None) for stream in streams]
        sizes = [(head[1].shape[1], head[1].shape[0]) for head in heads if head]
        if len(sizes) < len(streams):
            raise RigError(f"{self.cameras[heads.index(None)].name} has no frames; remove its footage")
        synchroniser = Synchroniser(self.cameras, sizes, self.fps)
        while any(heads):
            number = min(head[0] for head in heads if head)
            masks = [head[1] if head and head[0] == number else None for head in heads]
            yield from synchroniser.push(number, masks)
            heads = [
                head if mask is None else next(stream, None)
                for head, mask, stream in zip(heads, masks, streams, strict=True)
            ]
        yield from synchroniser.flush()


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
    paths = find_recordings(Path(folder), calibration)
    streams = {camera: _open(path, video) for camera, path in paths.items()}
    rates = [s.fps for s in streams.values() if not isinstance(s, MaskSequence)] or [DEFAULT_FPS]
    if fps is None and max(rates) > RATE_SLACK * min(rates):
        raise RigError(
            f"its videos run at {min(rates):g} to {max(rates):g} fps; film every camera at one rate"
        )
    return Footage(streams, rates[0] if fps is None else fps)


def _length(stream: "MaskSequence | VideoMasks") -> int:
    return len(stream) if isinstance(stream, MaskSequence) else stream.frame_count or 0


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


def _numbered(stream: "MaskSequence | VideoMasks", shift: int) -> Generator[tuple[int, PackedMask]]:
    items: Iterator[tuple[int, np.ndarray]]
    if isinstance(stream, MaskSequence):
        items = zip(stream.frames.tolist(), map(stream.mask, range(len(stream))), strict=True)
    else:
        items = iter(stream)
    for number, mask in items:
        yield number + shift, pack_mask(mask)


def _read_ahead(stream: Numbered, pool: Executor) -> Numbered:
    """`stream`, which `pool` starts to read at once and keeps one batch ahead."""

    def submit() -> Future[list[tuple[int, PackedMask]]]:
        return pool.submit(list, islice(stream, FRAMES_AT_ONCE))

    def batches(coming: Future[list[tuple[int, PackedMask]]]) -> Numbered:
        while batch := coming.result():
            coming = submit()
            yield from batch

    return batches(submit())


def _open(path: Path, settings: "VideoSettings | None") -> "MaskSequence | VideoMasks":
    if path.is_dir() or suffix(path.name) in ARRAY_SUFFIXES:
        return read_masks(path)
    from gaitcore.tracks.recordings import VideoMasks

    return VideoMasks(path, settings)
