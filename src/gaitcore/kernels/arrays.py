"""Hand arrays to the kernels, copying only when type or layout demands it."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from gaitcore.base.errors import ArrayError


def contiguous(values: ArrayLike, dtype: DTypeLike, name: str) -> np.ndarray:
    """`values` as an aligned, C-ordered array of `dtype`. Floats are never cut down to integers."""
    try:
        array = np.asarray(values).astype(dtype, order="C", casting="same_kind", copy=False)
    except (TypeError, ValueError) as error:
        raise ArrayError(f"{name} must be an array of {np.dtype(dtype)}: {error}") from None
    return array if array.flags.aligned else array.copy()
