"""Read a video file, a picture or a folder of frames by time, and write video that a browser plays."""

import math
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gaitcore.base.errors import ArrayError
from gaitcore.base.limits import check_image_size
from gaitcore.base.threads import thread_count
from gaitcore.io.encoding import check_writable, write_video
from gaitcore.io.files import IMAGE_SUFFIXES, StrPath, file_size, suffix
from gaitcore.io.frames import Frame, Geometry
from gaitcore.io.photographs import Photographs
from gaitcore.io.urls import refuse_url

if TYPE_CHECKING:
    from gaitcore.io.videofile import VideoFile

__all__ = ["Frame", "Video", "check_writable", "write_video"]


# Handing a smaller frame to another thread costs as much as decoding it.
THREADED_PIXELS = 100_000
FRAMES_AHEAD = 3


class Video:
    """A video file, one picture, or a folder of numbered photographs.

    Each iteration decodes it anew, and gives `(number, image)`. The image is upright, contiguous
    (height, width, 3) BGR uint8. The number is `round(seconds * fps)` from the first frame: it rises
    strictly, and skips where frames are missing.

    Parameters
    ----------
    path : path
        What to read. A URL is for `Live`.
    square : bool
        Whether to stretch pixels that the file says are not square.
    aspect : float, optional
        The true width over height of a picture that was recorded squeezed. It overrules `square`.
    fps : float, optional
        The frame rate of a source with no timestamps: a folder, or a raw stream.

    Attributes
    ----------
    size : (int, int)
        The width and height of the images.
    fps : float
        The rate at which the footage runs when it is at full rate.
    frame_count : int
        How many frames it holds. Damage may make fewer of them readable.
    notes : list of str
        Sentences on damaged and missing footage. They are complete once all of it has been read.

    Raises
    ------
    FileError
        If it is not a video, or a tenth of it is cut off; while iterating, if most of it is damaged.
    LimitError
        If it has too many pixels or frames.
    """

    def __init__(
        self, path: StrPath, square: bool = True, aspect: float | None = None, fps: float | None = None
    ) -> None:
        refuse_url(path)
        if fps is not None and not 0 < fps < math.inf:
            raise ArrayError(f"the frame rate is {fps}; it must be above 0")
        self.path = Path(path)
        self.notes: list[str] = []
        self._reader: Photographs | VideoFile
        if self.path.is_dir() or suffix(self.path.name) in IMAGE_SUFFIXES:
            self._reader = Photographs(self.path, fps, self._note)
        else:
            file_size(path)
            from gaitcore.io import videofile

            self._reader = videofile.VideoFile(self.path, fps, self._note)
        self._geometry = Geometry.of(self._reader.first, self._reader.pixel_aspect if square else 1, aspect)
        self.size, self.fps = self._geometry.size, self._reader.fps
        self.frame_count = self._reader.frame_count
        check_image_size(*self.size, path)

    def __iter__(self) -> Iterator[tuple[int, np.ndarray]]:
        return self.prepared(lambda frame: (frame.number, frame.bgr()))

    def frames(self) -> Iterator[Frame]:
        """Each frame as a `Frame`, whose colours are converted only if its `bgr()` is called."""
        return self.prepared(lambda frame: frame)

    def prepared[Item](self, prepare: Callable[[Frame], Item]) -> Iterator[Item]:
        """`prepare` of each frame. If there is a second core, both it and the decoding run ahead there."""
        threads = thread_count() if self.size[0] * self.size[1] >= THREADED_PIXELS else 1
        items = self._prepared(prepare, threads)
        return _ahead(items) if threads > 1 else items

    def _prepared[Item](self, prepare: Callable[[Frame], Item], threads: int) -> Generator[Item]:
        with closing(self._reader.pictures(threads)) as pictures:
            for number, picture in pictures:
                yield prepare(Frame(number, picture, self._geometry))

    def _note(self, text: str | None) -> None:
        if text and text not in self.notes:
            self.notes.append(text)


def _ahead[Item](items: Generator[Item]) -> Iterator[Item]:
    with closing(items), ThreadPoolExecutor(1) as thread:
        boxed = ([item] for item in items)  # so that None can be an item
        coming = deque(thread.submit(next, boxed, None) for _ in range(FRAMES_AHEAD))
        while box := coming.popleft().result():
            coming.append(thread.submit(next, boxed, None))
            yield box[0]
