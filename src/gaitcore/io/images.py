"""Decode one image file, once its header has shown that it is within the limits."""

import re
import struct

import cv2
import numpy as np

from gaitcore.base.limits import check_image_size
from gaitcore.io.files import FileError, StrPath, read_bytes
from gaitcore.kernels.png import decode_mask

JPEG_FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
TIFF_WIDTH, TIFF_HEIGHT, TIFF_SHORT = 256, 257, 3


def read_image(path: StrPath) -> np.ndarray:
    """The pixels as stored: (height, width) or (height, width, channels), of any depth."""
    data = read_bytes(path)
    try:
        width, height = _stated_size(data)
        check_image_size(width, height, path)
        if (image := decode_mask(data)) is None:
            image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    except (ValueError, LookupError, struct.error, cv2.error):
        image = None
    if image is None:
        raise FileError(f"{path}: not a whole PNG, JPEG, BMP, TIFF or PNM image; copy it again, or remove it")
    return image


def _stated_size(data: bytes) -> tuple[int, ...]:
    """Width and height. OpenCV has no call for this, and would allocate whatever a header asks for."""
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
    if data.startswith((b"II*\0", b"MM\0*")):
        order = "<" if data.startswith(b"II") else ">"
        (at,) = struct.unpack_from(order + "I", data, 4)
        tags: dict[int, int] = {}
        for entry in range(at + 2, at + 2 + 12 * struct.unpack_from(order + "H", data, at)[0], 12):
            tag, kind = struct.unpack_from(order + "HH", data, entry)
            (value,) = struct.unpack_from(order + ("H" if kind == TIFF_SHORT else "I"), data, entry + 8)
            tags.setdefault(tag, value)
        return tags[TIFF_WIDTH], tags[TIFF_HEIGHT]
    if header := re.match(rb"P[1-6](?:\s|#.*\n)+(\d+)(?:\s|#.*\n)+(\d+)\s", data[:1024]):
        return int(header[1]), int(header[2])
    raise ValueError("unknown format")
