"""Masks packed as bits, which are small enough to hold for seconds, and which `carve` takes as they are."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gaitcore.kernels._native import pack_mask as native
from gaitcore.kernels.arrays import contiguous

STRIP_WIDTH = 32
# Blobs under these shares of the image and of the largest blob are noise. A foot on its own is larger.
LEAST_IMAGE_SHARE, LEAST_BLOB_SHARE = 1e-4, 0.02


@dataclass(eq=False, slots=True)
class PackedMask:
    """The box around a mask's foreground. `np.asarray` gives the mask back, as uint8 of 0 and 1."""

    shape: tuple[int, ...]  # the whole mask's height and width
    first_strip: int
    top: int
    words: np.ndarray  # (strips, rows) uint32: bit i is column i of a strip
    outline: np.ndarray  # (n, 2) int32: x and y of the convex hull's vertices, with specks left out
    ndim = 2

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        mask = np.zeros(self.shape, np.uint8)
        bits = np.unpackbits(np.ascontiguousarray(self.words.T).view(np.uint8), axis=1, bitorder="little")
        box = mask[self.top :, STRIP_WIDTH * self.first_strip :][: len(bits), : bits.shape[1]]
        box[:] = bits[:, : box.shape[1]]
        return np.asarray(mask, dtype)


Mask = np.ndarray | PackedMask


def pack_mask(mask: ArrayLike) -> PackedMask:
    """Pack a (height, width) mask that is nonzero on people. One that is packed already is returned."""
    if isinstance(mask, PackedMask):
        return mask
    pixels = mask_bytes(mask)
    return PackedMask(pixels.shape, *native.pack(pixels, LEAST_IMAGE_SHARE * pixels.size, LEAST_BLOB_SHARE))


def mask_bytes(mask: ArrayLike) -> np.ndarray:
    """A mask as contiguous uint8, nonzero where it is. One that is so already is not copied."""
    image = np.asarray(mask)
    return contiguous(image if image.dtype == np.uint8 else (image != 0).view(np.uint8), np.uint8, "a mask")
