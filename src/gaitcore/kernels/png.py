"""Decode the PNG files that masks are saved as, a run of equal pixels at a time.

zlib-ng inflates long runs 15 to 35 times as fast as zlib, and the kernel undoes the row filters.
"""

import struct

import numpy as np
from zlib_ng import zlib_ng

from gaitcore.kernels._native import png as native

HEADER = struct.Struct(">16sIIBI")
SIGNATURE = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
# With fewer pixels than this for each byte, the runs are too short for the kernel to gain on OpenCV.
FEWEST_PIXELS_A_BYTE = 4


def decode_mask(data: bytes) -> np.ndarray | None:
    """The (height, width) uint8 pixels of a plain grey PNG of 1 or 8 bits; None if it is other, or damaged.

    The caller checks that the size in the header is one that it wants to hold.
    """
    if len(data) < HEADER.size:
        return None
    signature, width, height, depth, colour_and_interlace = HEADER.unpack_from(data)
    if signature != SIGNATURE or colour_and_interlace or depth not in (1, 8) or max(width, height) >> 30:
        return None
    if width * height < FEWEST_PIXELS_A_BYTE * len(data):
        return None
    parts: list[bytes] = []
    at = 8
    while at + 12 <= len(data):
        end = at + 8 + int.from_bytes(data[at : at + 4])
        kind = data[at + 4 : at + 8]
        if kind == b"IEND":
            return decode_stream(b"".join(parts), height, width, depth)
        if zlib_ng.crc32(data[at + 4 : end]) != int.from_bytes(data[end : end + 4]):
            break
        if kind == b"IDAT":
            parts.append(data[at + 8 : end])
        at = end + 4
    return None


def decode_stream(stream: bytes, height: int, width: int, depth: int) -> np.ndarray | None:
    """The pixels in the joined IDAT chunks of a grey PNG; None if they are damaged, or of another size."""
    size = height * ((width * depth + 7) // 8 + 1)
    inflater = zlib_ng.decompressobj()
    try:
        filtered = inflater.decompress(stream, size + 1)
    except zlib_ng.error:  # type: ignore[misc]
        return None
    if not inflater.eof or len(filtered) != size or not width or not height:
        return None
    return native.unfilter(filtered, height, width, depth)
