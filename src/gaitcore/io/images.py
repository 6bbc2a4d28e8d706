"""Decode an image file, once its header has shown that it is within the limits."""

import re
import struct
from collections.abc import Iterator

import cv2
import numpy as np

from gaitcore.base.limits import MAX_FRAMES, check_frames, check_image_size, check_unpacked
from gaitcore.io.files import FileError, StrPath, read_bytes
from gaitcore.kernels.png import decode_mask

JPEG_FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
TIFF_SIGNATURES = (b"II*\0", b"MM\0*")
TIFF_SUBFILE_TYPE, TIFF_WIDTH, TIFF_HEIGHT, TIFF_SHORT = 254, 256, 257, 3
HEADER_ERRORS = (ValueError, LookupError, struct.error)
# OpenCV may give a page four channels.
BYTES_A_PIXEL = 4

Size = tuple[int, ...]


def read_image(path: StrPath) -> np.ndarray:
    """Read a PNG, JPEG, BMP, TIFF or PNM file that holds one image.

    Returns
    -------
    numpy.ndarray
        The pixels as stored: (height, width) or (height, width, channels), of any depth.

    Raises
    ------
    GaitError
        If the file is damaged, over the size limit, or has several pages.
    """
    data = read_bytes(path)
    pages = _checked_pages(data, path)
    if len(pages) > 1:
        raise FileError(
            f"{path}: it has {len(pages)} pages, where one image should be; "
            "put it in a folder of its own if they are a walk's masks"
        )
    try:
        if (image := decode_mask(data)) is None:
            image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error:
        image = None
    if image is None:
        raise _damaged(path)
    return image


def read_pages(path: StrPath) -> list[np.ndarray]:
    """Each page of a TIFF file, or each frame of an animated PNG, as `read_image` gives one."""
    data = read_bytes(path)
    pages = _checked_pages(data, path)
    check_unpacked(BYTES_A_PIXEL * sum(width * height for width, height in pages.values()), path)
    try:
        images = cv2.imdecodemulti(
            np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED, range=(0, max(pages) + 1)
        )[1]
        return [images[index] for index in pages]
    except cv2.error, IndexError:
        raise _damaged(path) from None


def page_count(path: StrPath) -> int:
    """How many images a file holds, from its headers. A TIFF file's thumbnails do not count."""
    return len(_checked_pages(read_bytes(path), path))


def _damaged(path: StrPath) -> FileError:
    return FileError(f"{path}: not a whole PNG, JPEG, BMP, TIFF or PNM image; copy it again, or remove it")


def _checked_pages(data: bytes, path: StrPath) -> dict[int, Size]:
    """The width and height of each page by its index. OpenCV would allocate whatever a header asks for."""
    pages: dict[int, Size] = {}
    try:
        if data.startswith(TIFF_SIGNATURES):
            for index, tags in enumerate(_tiff_directories(data)):
                check_image_size(tags[TIFF_WIDTH], tags[TIFF_HEIGHT], path)
                if not index or not tags.get(TIFF_SUBFILE_TYPE, 0) & 1:
                    pages[index] = tags[TIFF_WIDTH], tags[TIFF_HEIGHT]
            return pages
        width, height = stated_size(data)
        count = _animation_frames(data) if data.startswith(b"\x89PNG") else 1
    except HEADER_ERRORS:
        raise _damaged(path) from None
    check_image_size(width, height, path)
    check_frames(count, path)
    return dict.fromkeys(range(count), (width, height))


def stated_size(data: bytes) -> Size:
    """The first page's width and height, from its header. A bad header raises one of HEADER_ERRORS."""
    if data.startswith(TIFF_SIGNATURES):
        tags = next(_tiff_directories(data))
        return tags[TIFF_WIDTH], tags[TIFF_HEIGHT]
    if data.startswith(b"\x89PNG"):
        return struct.unpack_from(">II", data, 16)
    if data.startswith(b"BM"):
        return tuple(map(abs, struct.unpack_from("<HH" if data[14] == 12 else "<ii", data, 18)))
    if data.startswith(b"\xff\xd8"):
        at = 2
        while data[at + 1] not in JPEG_FRAME_MARKERS:
            at += 1 if data[at + 1] == 0xFF else 2 + struct.unpack_from(">H", data, at + 2)[0]
        data.rindex(b"\xff\xd9", at)  # without its end mark, the rest would be filled in with grey
        return struct.unpack_from(">HH", data, at + 5)[::-1]
    if header := re.match(rb"P[1-6](?:\s|#.*\n)+(\d+)(?:\s|#.*\n)+(\d+)\s", data[:1024]):
        return int(header[1]), int(header[2])
    raise ValueError("unknown format")


def _animation_frames(png: bytes) -> int:
    """The count in the acTL chunk, which comes before the pixels."""
    at = 33
    while (kind := png[at + 4 : at + 8]) not in (b"IDAT", b"acTL"):
        at += 12 + struct.unpack_from(">I", png, at)[0]
    return max(struct.unpack_from(">I", png, at + 8)[0], 1) if kind == b"acTL" else 1


def _tiff_directories(data: bytes) -> Iterator[dict[int, int]]:
    """Each page's tags, with their first values."""
    order = "<" if data.startswith(b"II") else ">"
    (at,) = struct.unpack_from(order + "I", data, 4)
    unread = len(data)  # directories that overlap or form a loop would add up to more than the file
    for _ in range(MAX_FRAMES + 1):
        end = at + 2 + 12 * struct.unpack_from(order + "H", data, at)[0]
        if (unread := unread - (end - at)) < 0:
            break
        tags: dict[int, int] = {}
        for entry in range(at + 2, end, 12):
            tag, kind = struct.unpack_from(order + "HH", data, entry)
            (value,) = struct.unpack_from(order + ("H" if kind == TIFF_SHORT else "I"), data, entry + 8)
            tags.setdefault(tag, value)
        yield tags
        if not (at := struct.unpack_from(order + "I", data, end)[0]):
            return
    raise ValueError("the pages never end")
