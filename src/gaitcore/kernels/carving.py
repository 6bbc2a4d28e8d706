"""Shape from Silhouette: the voxels that every camera sees on its mask."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gaitcore.base.errors import ArrayError
from gaitcore.base.limits import check_voxels
from gaitcore.kernels._native import carve as native
from gaitcore.kernels.arrays import contiguous
from gaitcore.kernels.packing import PackedMask, mask_bytes


@dataclass(frozen=True, eq=False)
class Volume:
    """A bit-packed voxel grid that keeps only its occupied columns."""

    shape: tuple[int, int, int]
    columns: np.ndarray  # (n, 2) int32: x and y
    bits: np.ndarray  # (n, words) uint64: voxel z is bit z % 64 of word z // 64

    def unpacked(self) -> np.ndarray:
        """The occupied columns as (n, nz) bool."""
        return np.unpackbits(self.bits.view(np.uint8), 1, self.shape[2], "little").view(bool)

    def voxels(self) -> np.ndarray:
        """The indices (n, 3) of the occupied voxels."""
        column, z = np.divmod(np.flatnonzero(self.unpacked()), self.shape[2])
        return np.c_[self.columns.take(column, axis=0), z]

    def dense(self) -> np.ndarray:
        """The whole grid as bool."""
        grid = np.zeros(self.shape, bool)
        grid[*self.columns.T] = self.unpacked()
        return grid


def lens(
    pose: ArrayLike,
    matrix: ArrayLike,
    distortion: ArrayLike = (),
    fisheye: bool = False,
    reach: float = math.inf,
) -> np.ndarray:
    """Describe one camera as `carve` takes it.

    Parameters
    ----------
    pose : (3, 4) array
        From a voxel's indices to the camera's axes.
    matrix : (3, 3) array
        The intrinsics.
    distortion : array
        Up to eight terms, in OpenCV's order.
    fisheye : bool
    reach : float
        The radius at depth 1 up to which the distortion model holds; the camera sees nothing beyond it.
        A lens that distorts needs one.

    Returns
    -------
    float64 array
        One row of `lenses`.

    Raises
    ------
    ArrayError
        If a shape is wrong, or a number is not finite.
    """
    pose, matrix, terms = (np.asarray(part, float) for part in (pose, matrix, distortion))
    if pose.shape != (3, 4) or matrix.shape != (3, 3) or terms.size > 8:
        raise ArrayError("a lens needs a pose of (3, 4), a matrix of (3, 3) and at most 8 distortion terms")
    row = np.r_[
        pose.ravel(), matrix[0], matrix[1, 1:], terms.ravel(), np.zeros(8 - terms.size), fisheye, reach
    ]
    if not (np.abs(row if fisheye or terms.any() else row[:-1]) < 1e12).all() or not reach > 0:
        raise ArrayError("a lens's numbers must be finite, and if it distorts, its reach too")
    return row


def carve(
    masks: Sequence[ArrayLike] | np.ndarray,
    lenses: ArrayLike,
    shape: tuple[int, int, int],
    tolerance: int = 0,
    min_views: int | None = None,
) -> Volume:
    """Carve the visual hull. The result is exactly that of testing every voxel.

    A camera sees a voxel if its centre is in front and its nearest pixel is in the image.

    Parameters
    ----------
    masks : sequence of (height, width) arrays or PackedMask
        One for each camera.
    lenses : array
        A `lens` for each camera.
    shape : (int, int, int)
        The grid's.
    tolerance : int
        A voxel is kept if at most so many cameras see it on a zero pixel...
    min_views : int, optional
        ...and at least so many see it on another. By default, all but `tolerance`.

    Returns
    -------
    Volume

    Raises
    ------
    ArrayError
        If the masks, the lenses and the counts do not fit together.
    LimitError
        If the grid has too many voxels.
    """
    check_voxels(math.prod(shape), "the grid")
    images = [
        (m.shape[0], m.shape[1], m.first_strip, m.top, m.words)
        if isinstance(m, PackedMask)
        else mask_bytes(m)
        for m in masks
    ]
    min_views = len(images) - tolerance if min_views is None else min_views
    return Volume(
        shape, *native.carve(images, contiguous(lenses, np.float64, "lenses"), shape, tolerance, min_views)
    )
