"""Write H.264 video that a browser plays."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from pathlib import Path

import numpy as np

from gaitcore.base.errors import ArrayError
from gaitcore.base.threads import thread_count
from gaitcore.io.files import FileError, StrPath, reading
from gaitcore.io.timestamps import PLAUSIBLE_FPS, plausible

CONTAINERS = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska", ".avi": "avi"}
# Close to lossless to the eye, and quick. AVI cannot store the order of B-frames, so there are none.
ENCODER_OPTIONS = {"crf": "18", "preset": "veryfast", "bf": "0"}
BT601 = 6  # FFmpeg's number for the matrix that it converts with; players guess another for HD

Frames = Iterable[np.ndarray] | Iterable[tuple[int, np.ndarray]]


def check_writable(path: StrPath) -> None:
    """Refuse a path that `write_video` would, before any work is spent on it."""
    if os.path.lexists(path):
        raise FileError(f"{path}: this file exists; remove it or choose another name")
    if Path(path).suffix.lower() not in CONTAINERS:
        raise FileError(f"{path}: cannot write this kind of video; end the name in {', '.join(CONTAINERS)}")
    if not Path(path).parent.is_dir():
        raise FileError(f"{path}: its folder does not exist; create it first")


def write_video(path: StrPath, frames: Frames, fps: float) -> None:
    """Write a new private H.264 file, which appears only when it is whole.

    Parameters
    ----------
    path : path
        Ends in .mp4, which browsers play, or in .mov, .mkv or .avi.
    frames : iterable
        BGR or grey uint8 images of one size; or `(number, image)` pairs, as a `Video` gives them, to keep
        the time of missing frames. An odd width or height gains a copy of the last column or row.
    fps : float
        Frame numbers a second.

    Raises
    ------
    FileError
        If the file exists or cannot be written.
    ArrayError
        If there are no frames, or they or `fps` are not as described.
    """
    import av

    check_writable(path)
    if not plausible(fps):
        raise ArrayError(f"{path}: the frame rate is {fps}; it must be from 1 to {PLAUSIBLE_FPS[1]}")
    target = Path(path).absolute()
    with reading(path), tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as folder:
        draft = Path(folder, "draft")
        draft.touch(0o600)
        try:
            _encode(draft, CONTAINERS[target.suffix.lower()], _checked(frames, path), fps)
        except av.FFmpegError as error:
            raise FileError(f"{path}: {error.strerror}; check that the disk has room") from None
        # A link fails if the name has been taken meanwhile. FAT and some shares have no links.
        with suppress(OSError):
            return os.link(draft, target)
        check_writable(path)
        draft.rename(target)
    return None


def _checked(frames: Frames, path: StrPath) -> Iterator[tuple[int, np.ndarray]]:
    shape, last = None, -1
    for item in frames:
        number, image = item if isinstance(item, tuple) else (last + 1, item)
        shape = shape or image.shape
        if image.shape != shape or image.dtype != np.uint8 or shape[2:] not in ((), (3,)) or number <= last:
            raise ArrayError(
                f"{path}: frame {number} is {image.dtype} {image.shape}; "
                "give BGR or grey uint8 images of one size, with rising numbers"
            )
        last = number
        if shape[0] % 2 or shape[1] % 2:  # 4:2:0 chroma needs even sides
            image = np.pad(image, [(0, shape[0] % 2), (0, shape[1] % 2), (0, 0)][: image.ndim], "edge")
        yield number, np.ascontiguousarray(image)
    if shape is None:
        raise ArrayError(f"{path}: there are no frames to write")


def _encode(draft: Path, container: str, frames: Iterator[tuple[int, np.ndarray]], fps: float) -> None:
    import av

    first = next(frames)
    options = {"movflags": "+faststart"} if container in ("mp4", "mov") else {}
    with av.open(f"file:{draft}", "w", container, container_options=options) as output:
        stream = output.add_stream("libx264", Fraction(fps).limit_denominator(1001), ENCODER_OPTIONS)
        codec = stream.codec_context
        codec.height, codec.width = first[1].shape[:2]
        codec.pix_fmt, codec.colorspace, codec.thread_count = "yuv420p", BT601, thread_count()
        converter = av.video.reformatter.VideoReformatter()
        for number, image in chain([first], frames):
            frame = av.VideoFrame.from_ndarray(image, "bgr24" if image.ndim == 3 else "gray")
            frame = converter.reformat(frame, format="yuv420p", dst_color_range="MPEG", threads=1)
            frame.pts = number
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
