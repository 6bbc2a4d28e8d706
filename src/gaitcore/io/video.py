"""Read and write video with OpenCV's FFmpeg."""

import os
import tempfile
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from gaitcore.base.limits import check_frames, check_image_size
from gaitcore.io.files import DEFAULT_FPS, FileError, StrPath, file_size, reading
from gaitcore.kernels import thread_count

Item = TypeVar("Item")

# Outside this range, a header holds a clock rate or a placeholder, not a frame rate.
PLAUSIBLE_FPS = (1, 500)
# These files count their frames, to within a few. Others state a duration, which may be the sound's.
COUNTED = (".avi", ".mp4", ".m4v", ".mov", ".3gp")
WHOLE_SHARE = 0.9
THREADED_PIXELS = 100_000
SQUARE_PIXEL = (1.0, 1.0)
# OpenCV's wheels have no H.264 encoder.
CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}

# FFmpeg reads this once, and would otherwise print a line for each damaged block.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


class Video:
    """A video file. Each iteration decodes it anew, to upright (height, width, 3) BGR frames.

    Pixels that are not square are made so, unless `square` is false.
    `size` is (width, height). `frame_count` is what the header claims, or None.
    """

    def __init__(self, path: StrPath, square: bool = True) -> None:
        self.path = Path(path)
        if self.path.is_dir():
            raise FileError(f"{path}: this is a folder; give a video file")
        file_size(path)
        with _opened(self.path) as capture:
            width, height = (
                int(capture.get(p)) for p in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)
            )
            check_image_size(width, height, path)
            found, frame = capture.read()
            self.fps, self._stretch = frame_rate(capture), pixel_shape(capture) if square else SQUARE_PIXEL
            self.frame_count = max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0) or None
        check_frames(self.frame_count or 0, path)
        if not found:
            raise FileError(
                f"{path}: no frame can be decoded, so the file is cut short, damaged or not a video; "
                "copy it again, or convert it to H.264"
            )
        height, width = stretched(frame, self._stretch).shape[:2]
        self.size = width, height

    def __iter__(self) -> Iterator[np.ndarray]:
        return self.prepared(lambda frame: frame)

    def prepared(self, prepare: Callable[[np.ndarray], Item]) -> Iterator[Item]:
        """`prepare` of each frame. If there is a second core, both it and the decoding run ahead there."""
        items = self._decode(prepare)
        # Handing over a small frame costs as much as decoding it.
        return (
            _ahead(items) if thread_count() > 1 and self.size[0] * self.size[1] >= THREADED_PIXELS else items
        )

    def _decode(self, prepare: Callable[[np.ndarray], Item]) -> Generator[Item, None, None]:
        count, seconds = 0, 0.0
        with _opened(self.path) as capture:
            while (frame := capture.read()[1]) is not None:
                count, seconds = count + 1, capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                yield prepare(stretched(frame, self._stretch))
        self._check_whole(max(count, round(seconds * self.fps)))

    def every(self, step: int, stop: int) -> Iterator[np.ndarray]:
        """Frames 0, `step`, 2 × `step`... before `stop`, without converting those between."""
        with _opened(self.path) as capture:
            for index in range(stop):
                if not capture.grab():
                    return
                if index % step == 0:
                    yield stretched(capture.retrieve()[1], self._stretch)

    def _check_whole(self, reached: int) -> None:
        needed = WHOLE_SHARE * (self.frame_count or 0) - 2
        # A clip that was trimmed without recoding holds, and counts, frames that it does not show.
        if reached < needed and self.path.suffix.lower() in COUNTED and _stored_frames(self.path) < needed:
            raise FileError(
                f"{self.path}: the video ends after {reached} of its {self.frame_count} frames, so it is cut "
                "short or damaged; copy it again, or keep what is left with `ffmpeg -i IN -c copy OUT`"
            )


def _ahead(items: Generator[Item, None, None]) -> Iterator[Item]:
    with closing(items), ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(next, items, None) for _ in range(3))
        while (item := coming.popleft().result()) is not None:
            coming.append(thread.submit(next, items, None))
            yield item


def check_writable(path: StrPath) -> None:
    """Refuse a path that `write_video` would, before any work is spent on it."""
    if os.path.lexists(path):
        raise FileError(f"{path}: this file exists; remove it or choose another name")
    if Path(path).suffix.lower() not in CODECS:
        raise FileError(f"{path}: cannot write this kind of video; end the name in {', '.join(CODECS)}")
    if not Path(path).parent.is_dir():
        raise FileError(f"{path}: its folder does not exist; create it first")


def write_video(path: StrPath, frames: Iterable[np.ndarray], fps: float) -> None:
    """Write BGR frames to a new private file, which appears only when it is whole."""
    check_writable(path)
    ending = Path(path).suffix.lower()
    with reading(path), tempfile.TemporaryDirectory(prefix=".", dir=Path(path).absolute().parent) as folder:
        draft, writer, count = Path(folder, "draft" + ending), cv2.VideoWriter(), 0
        with quiet_opencv():
            try:
                for count, frame in enumerate(frames, 1):
                    if count == 1:
                        codec = cv2.VideoWriter.fourcc(*CODECS[ending])
                        writer.open(
                            os.fsencode(draft), cv2.CAP_FFMPEG, codec, round(fps, 2), frame.shape[1::-1]
                        )  # type: ignore[call-overload]
                    writer.write(frame)
            finally:
                writer.release()
        # OpenCV reports no failure to write, so the file itself must tell.
        if _stored_frames(draft) != count:
            raise FileError(f"{path}: the video could not be written; check that the disk has room")
        draft.chmod(0o600)
        draft.rename(path)


def _stored_frames(path: Path) -> int:
    """Count a file's frames without decoding them."""
    with _opened(path) as capture:
        capture.set(cv2.CAP_PROP_FORMAT, -1)
        return sum(iter(capture.grab, False))


@contextmanager
def _opened(path: Path) -> Iterator[cv2.VideoCapture]:
    # An absolute path is never taken for a URL, and FFmpeg lets a local file refer to no network.
    capture = open_capture(os.fsencode(path.absolute()))
    try:
        yield capture
    finally:
        capture.release()


def open_capture(source: bytes | str, *options: int) -> cv2.VideoCapture:
    """Open a path or a URL with FFmpeg. `options` are pairs of a CAP_PROP and its value."""
    with quiet_opencv():
        capture = cv2.VideoCapture(source, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, thread_count(), *options])  # type: ignore[arg-type]
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    return capture


def pixel_shape(capture: cv2.VideoCapture) -> tuple[float, float]:
    """How wide and how tall an upright frame's pixel is."""
    ratio = capture.get(cv2.CAP_PROP_SAR_NUM) / (capture.get(cv2.CAP_PROP_SAR_DEN) or 1)
    if not 0.25 <= ratio <= 4 or abs(ratio - 1) < 0.02:
        return SQUARE_PIXEL
    return (1.0, ratio) if capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180 else (ratio, 1.0)


def stretched(frame: np.ndarray, pixel: tuple[float, float]) -> np.ndarray:
    return frame if pixel == SQUARE_PIXEL else cv2.resize(frame, None, fx=pixel[0], fy=pixel[1])


def frame_rate(capture: cv2.VideoCapture) -> float:
    fps = capture.get(cv2.CAP_PROP_FPS)
    return fps if PLAUSIBLE_FPS[0] <= fps <= PLAUSIBLE_FPS[1] else DEFAULT_FPS


@contextmanager
def quiet_opencv() -> Iterator[None]:
    """Keep OpenCV from printing a failure that the caller reports itself."""
    before = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        yield
    finally:
        cv2.utils.logging.setLogLevel(before)
