"""A decoded frame, which is converted to BGR only when that is asked for."""

import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np

from gaitcore.base.errors import ArrayError

if TYPE_CHECKING:
    import av

# Pixel formats whose first plane is 8-bit luma.
LUMA_FORMATS = frozenset(
    {"gray", "nv12", "nv21", "yuva420p"}
    | {f"yuv{full}{chroma}p" for full in ("", "j") for chroma in (410, 411, 420, 422, 440, 444)}
)
# Beyond this, a pixel's stated shape is a placeholder, and a picture's is a slip of the hand.
LARGEST_STRETCH = 4
# FFmpeg converts colours in blocks of this many pixels.
KERNEL_PIXELS = 16

# A converter keeps its tables between frames, and cannot be shared by threads.
_converters = threading.local()


@dataclass(frozen=True)
class Geometry:
    """How a stored picture becomes the delivered one: transposed, flipped, then resized to `size`."""

    size: tuple[int, int]
    transposed: bool = False
    flip_x: bool = False
    flip_y: bool = False

    @classmethod
    def of(
        cls, picture: "av.VideoFrame | np.ndarray", pixel_aspect: float = 1, aspect: float | None = None
    ) -> Geometry:
        """Follow the display matrix. `aspect`, the whole upright picture's, overrules `pixel_aspect`."""
        a, b, c, d = 1, 0, 0, 1
        if isinstance(picture, np.ndarray):
            height, width = picture.shape[:2]
        else:
            height, width = picture.height, picture.width
            if (matrix := picture.side_data.get("DISPLAYMATRIX")) is not None:
                a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        if not aspect and abs(pixel_aspect - 1) >= 0.02 and _moderate(pixel_aspect):
            width = round(width * pixel_aspect)
        if transposed := abs(b) > abs(a):
            width, height, a, d = height, width, c, b
        if aspect is not None:
            if not _moderate(aspect * height / width):
                raise ArrayError(
                    f"an aspect of {aspect:g} cannot be that of a {width}×{height} picture; "
                    "give its true width over its height, such as 1.778 for 16:9"
                )
            width, height = max(width, round(height * aspect)), max(height, round(width / aspect))
        return cls((width, height), transposed, a < 0, d < 0)

    def apply(self, image: np.ndarray) -> np.ndarray:
        if self.transposed:
            image = cv2.transpose(image)
        if self.flip_x or self.flip_y:
            image = cv2.flip(image, -1 if self.flip_x and self.flip_y else int(self.flip_x))
        return image if image.shape[1::-1] == self.size else cv2.resize(image, self.size)


def _moderate(stretch: float) -> bool:
    return 1 / LARGEST_STRETCH <= stretch <= LARGEST_STRETCH


class Frame:
    """One frame of a `Video` or a `Live` source. It stays valid while later ones are read.

    Attributes
    ----------
    number : int
        Its place on the source's grid of `fps` frames a second.
    size : (int, int)
        The width and height of `luma` and of `bgr()`.
    """

    __slots__ = ("_bgr", "_geometry", "_picture", "number", "size")

    def __init__(self, number: int, picture: "av.VideoFrame | np.ndarray", geometry: Geometry) -> None:
        self.number, self.size = number, geometry.size
        self._picture, self._geometry = picture, geometry
        self._bgr: np.ndarray | None = None

    @property
    def luma(self) -> np.ndarray:
        """Upright grey, (height, width) uint8, for seeing whether anything has changed.

        For upright 8-bit YUV with square pixels it is a read-only view of the decoder's plane. So its
        rows may be padded, its levels are the file's (often 16 to 235), and it is not deinterlaced.
        """
        picture = self._picture
        if isinstance(picture, np.ndarray) or picture.format.name not in LUMA_FORMATS:
            return cv2.cvtColor(self.bgr(), cv2.COLOR_BGR2GRAY)
        if (plane := picture.planes[0]).line_size < 0:
            return cv2.cvtColor(self.bgr(), cv2.COLOR_BGR2GRAY)
        shape = picture.height, picture.width
        view = np.ndarray(shape, np.uint8, plane, strides=(plane.line_size, 1))
        view.flags.writeable = False  # the decoder predicts later frames from it
        return self._geometry.apply(view)

    def bgr(self) -> np.ndarray:
        """Upright, contiguous (height, width, 3) uint8. It is made once, and is the caller's to change."""
        if self._bgr is None:
            picture = self._picture
            self._bgr = self._geometry.apply(picture if isinstance(picture, np.ndarray) else _to_bgr(picture))
        return self._bgr


def _to_bgr(picture: "av.VideoFrame") -> np.ndarray:
    import av

    if not hasattr(_converters, "bgr"):
        _converters.bgr = av.video.reformatter.VideoReformatter()
    converter = _converters.bgr
    # FFmpeg's own buffers come fresh from the system for each frame, which doubles the time; NumPy's
    # are reused. But FFmpeg's kernels write whole blocks, so other widths need its padded rows.
    if picture.width % KERNEL_PIXELS == 0:
        image = np.empty((picture.height + 1, picture.width, 3), np.uint8)[:-1]
        converter.reformat_to(picture, av.VideoFrame.from_numpy_buffer(image, "bgr24"), threads=1)
    else:
        image = converter.reformat(picture, format="bgr24", threads=1).to_ndarray().copy()
    return _deinterlaced(image) if picture.interlaced_frame and len(image) > 2 else image


def _deinterlaced(image: np.ndarray) -> np.ndarray:
    """Give each odd row the median of itself and its neighbours: combing goes, and still edges stay."""
    above, odd, below = image[:-2:2], image[1:-1:2], image[2::2]
    np.clip(odd, np.minimum(above, below), np.maximum(above, below), out=odd)
    return image
