"""Digital planes, and the sums of a 4D template between them."""

import numpy as np
from numpy.typing import ArrayLike

from gaitcore.base.errors import ArrayError
from gaitcore.kernels._native import radon as native
from gaitcore.kernels.arrays import contiguous


def weave(a: int, b: int, c: int, d: int, shape: tuple[int, int]) -> np.ndarray:
    """The digital plane z[x, y] = ⌊(a·x + b·y + d) / c⌋ over a grid of `shape`, as int32. `c` is positive."""
    return native.weave(b, a, c, d, shape[1], shape[0])


def radon(template: ArrayLike, stacks: ArrayLike) -> np.ndarray:
    """Exact sums of a uint8 `template` (x, y, z, t) in slabs between hyperplanes, as uint32.

    Each row of `stacks` is seven integers: a normal (4), `start`, `width` and `count`. Its slab j holds the
    voxels with ⌊(normal · (x, y, z, t) − start) / width⌋ = j. The result has each row's slabs in turn.
    Put rows whose normals differ only in t next to each other: they share nearly all their work.
    """
    voxels, rows = contiguous(template, np.uint8, "the template"), contiguous(stacks, np.int64, "stacks")
    if rows.size and max(rows.max(), -rows.min()) >= 1 << 31:
        raise ArrayError("stacks must fit 32-bit integers")
    if voxels.size * 255 >= 1 << 32 and voxels.sum(dtype=np.uint64) >= 1 << 32:
        raise ArrayError("the template's values add up to 2^32 or more; scale them down")
    return native.radon(voxels, rows.astype(np.int32))
