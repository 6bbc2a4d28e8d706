"""Digital planes, and the sums of a 4D template between them."""

import numpy as np
from numpy.typing import ArrayLike

from gaitcore.base.errors import ArrayError
from gaitcore.kernels._native import radon as native
from gaitcore.kernels.arrays import contiguous


def weave(a: int, b: int, c: int, d: int, shape: tuple[int, int]) -> np.ndarray:
    """Rasterise the digital plane z[x, y] = ⌊(a·x + b·y + d) / c⌋.

    Parameters
    ----------
    a, b, c, d : int
        `c` is positive.
    shape : (int, int)
        The grid's size along x and y.

    Returns
    -------
    int32 array of `shape`

    Examples
    --------
    >>> weave(1, 2, 2, 0, (2, 3)).tolist()
    [[0, 1, 2], [0, 1, 2]]
    """
    return native.weave(b, a, c, d, shape[1], shape[0])


def radon(template: ArrayLike, stacks: ArrayLike) -> np.ndarray:
    """Sum a 4D template in slabs between parallel hyperplanes, exactly.

    Parameters
    ----------
    template : (x, y, z, t) uint8
    stacks : (n, 7) int
        Each row is a normal (4), `start`, `width` and `count`. Its slab j holds the voxels with
        ⌊(normal · (x, y, z, t) − start) / width⌋ = j. Put rows whose normals differ only in t next to each
        other: they share nearly all their work.

    Returns
    -------
    uint32 array
        Each row's slabs in turn.

    Raises
    ------
    ArrayError
        If a stack or a sum does not fit 32 bits.

    Examples
    --------
    >>> radon(np.ones((4, 1, 1, 3), np.uint8), [[1, 0, 0, 0, 0, 2, 2]]).tolist()
    [6, 6]
    """
    voxels, rows = contiguous(template, np.uint8, "the template"), contiguous(stacks, np.int64, "stacks")
    if rows.size and max(rows.max(), -rows.min()) >= 1 << 31:
        raise ArrayError("stacks must fit 32-bit integers")
    if voxels.size * 255 >= 1 << 32 and voxels.sum(dtype=np.uint64) >= 1 << 32:
        raise ArrayError("the template's values add up to 2^32 or more; scale them down")
    return native.radon(voxels, rows.astype(np.int32))
