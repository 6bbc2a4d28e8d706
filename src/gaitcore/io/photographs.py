"""Read a photograph or a folder of numbered ones as video, and tell such a folder from one of masks."""

import os
import struct
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from pathlib import Path

import cv2
import numpy as np

from gaitcore.base.limits import check_image_size
from gaitcore.io.files import DEFAULT_FPS, IMAGE_SUFFIXES, FileError, list_folder, read_bytes, suffix
from gaitcore.io.images import read_image, stated_size
from gaitcore.io.levels import are_masks
from gaitcore.io.numbering import number_frames

# JPEG's noise keeps a mask's two tones within this many grey levels of black and white.
NOISE_LEVELS = 8
# An image with this share of such pixels is a mask, with no closer look.
TWO_TONE_SHARE = 0.97
# Gait energy images have many shades too. They are no larger than this, and black in the corners.
LARGEST_ENERGY_SIDE = 256


def read_photograph(path: Path) -> np.ndarray:
    """(height, width, 3) BGR uint8, turned upright as its EXIF data says."""
    data = read_bytes(path)
    with suppress(ValueError, LookupError, struct.error, cv2.error):
        width, height = stated_size(data)
        check_image_size(width, height, path)
        if (image := cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)) is not None:
            return image
    raise FileError(f"{path}: not a whole PNG, JPEG, BMP, TIFF or PNM image; copy it again, or remove it")


def is_photograph(path: str) -> bool:
    """Whether an image shows a scene, and not a figure on a plain background. An unreadable one does not."""
    try:
        image = read_image(path)
    except FileError:
        return False
    if image.dtype == np.uint8:
        rows = image[::8].ravel()
        if np.mean((rows <= NOISE_LEVELS) | (rows >= 255 - NOISE_LEVELS)) > TWO_TONE_SHARE:
            return False
    corners = image[[0, 0, -1, -1], [0, -1, 0, -1]]
    if max(image.shape) <= LARGEST_ENERGY_SIDE and corners.max() <= NOISE_LEVELS:
        return False
    return not are_masks([image])


class Photographs:
    """What `Video` reads a picture or a folder of them with. `note` gets a sentence on damaged ones."""

    pixel_aspect = 1.0

    def __init__(self, path: Path, fps: float | None, note: Callable[[str | None], None]) -> None:
        self._path, self._note, self._files = path, note, {0: path}
        if path.is_dir():
            if not (names := [name for name in list_folder(path)[0] if suffix(name) in IMAGE_SUFFIXES]):
                raise FileError(f"{path}: no images in it; give a video file, or a folder of its frames")
            names, numbers = number_frames(names, os.fspath(path))
            self._files = {int(n - numbers[0]): path / name for n, name in zip(numbers, names, strict=True)}
        self.fps, self.frame_count = fps or DEFAULT_FPS, len(self._files)
        with closing(self.pictures(1)) as pictures:
            _, self.first = next(pictures)

    def pictures(self, threads: int) -> Generator[tuple[int, np.ndarray]]:
        """Each picture with its number. One that is damaged is left out."""
        shape, damaged = None, []
        for number, file in self._files.items():
            try:
                image = read_photograph(file)
            except FileError:
                damaged.append(file.name)
                if 2 * len(damaged) > len(self._files):
                    raise
                continue
            if image.shape != (shape := shape or image.shape):
                raise FileError(
                    f"{file}: it is {image.shape[1]}×{image.shape[0]}, and the frames before it are "
                    f"{shape[1]}×{shape[0]}; give whole frames of one camera"
                )
            yield number, image
        if damaged:
            self._note(f"{len(damaged)} of its images cannot be read, such as {damaged[0]}; the rest were")
