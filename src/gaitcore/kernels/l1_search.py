"""Exact nearest rows under the L1 distance, summed in float32.

Probes are (probes, dims), or one (dims,) probe, whose results then lack the first axis.
"""

import math
import threading

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from gaitcore.base.errors import ArrayError
from gaitcore.kernels._native import l1_search as native
from gaitcore.kernels.arrays import contiguous

CHUNK_ROWS = native.CHUNK_ROWS
CACHE_LINE = 64
# Coding a row costs about as much as searching its codes saves on this many probes.
PROBES_THAT_PAY = 4
# Every feature of an erased row. It is far from any probe, and its sums do not overflow.
ERASED = 1e30
# Features, and the 8-bit records of their whole chunks.
Slab = tuple[np.ndarray, np.ndarray]


def distances(gallery: ArrayLike, probes: ArrayLike) -> np.ndarray:
    """The (probes, rows) distances from each probe to each row of a (rows, dims) gallery."""
    probes = contiguous(probes, np.float32, "probes")
    found = native.distances(contiguous(gallery, np.float32, "gallery"), np.atleast_2d(probes))
    return found[0] if probes.ndim == 1 else found


def top_k(gallery: ArrayLike, probes: ArrayLike, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The distances and rows, each (probes, min(k, rows)), of the nearest rows of a (rows, dims) gallery.

    The nearest comes first, and ties go to the earlier row. A row with a NaN is infinitely far.
    To search one gallery again and again, use `L1Index`.
    """
    return _search([(contiguous(gallery, np.float32, "gallery"), np.empty(0, np.uint8))], probes, k)


class L1Index:
    """A growing gallery that gives the results of `top_k` while reading a quarter of the memory.

    It keeps 8-bit codes beside the features, and measures only the rows that the codes cannot rule out.
    The codes are made once it has been searched often enough to repay them.
    Rows never move once added, so other threads may search while one adds.
    """

    def __init__(self, dims: int) -> None:
        if dims < 1:
            raise ArrayError(f"an index has {dims} dimensions; it needs at least one")
        self.dims = dims
        self._count = self._coded = self._probes = 0  # rows, the first rows that have codes, probes so far
        self._coding = threading.Lock()
        self._slabs: list[Slab] = []
        self._starts = [0]  # each slab's first row, then the capacity
        self.reserve(1)

    def __len__(self) -> int:
        return self._count

    def reserve(self, rows: int) -> None:
        """Make room for this many rows in all. Room takes no memory until rows fill it."""
        capacity = self._starts[-1]
        if rows > capacity:
            chunks = math.ceil(max(rows - capacity, capacity / 2) / CHUNK_ROWS)
            features = _aligned((chunks * CHUNK_ROWS, self.dims), np.float32)
            self._slabs.append((features, _aligned((chunks, native.record_bytes(self.dims)), np.uint8)))
            self._starts.append(capacity + len(features))

    def add(self, features: ArrayLike) -> None:
        """Append (rows, dims) features. The cost does not depend on how many the index holds."""
        new = _finite(features, "features")
        if new.shape[1:] != (self.dims,):
            raise ArrayError(f"features has shape {new.shape}; it must be (n, {self.dims})")
        self.reserve(self._count + len(new))
        for start, (stored, _) in zip(self._starts, self._slabs, strict=False):
            at = self._count - start
            if len(new) and at < len(stored):
                part, new = new[: len(stored) - at], new[len(stored) - at :]
                stored[at : at + len(part)] = part
                self._count += len(part)

    def rows(self, indices: ArrayLike) -> np.ndarray:
        """A copy of the features at `indices`, which may have any shape."""
        indices = self._checked(indices)
        found = np.empty((*indices.shape, self.dims), np.float32)
        for start, (stored, _) in zip(self._starts, self._slabs, strict=False):
            inside = (start <= indices) & (indices < start + len(stored))
            if inside.all():
                return stored.take(indices - start, axis=0)
            found[inside] = stored[indices[inside] - start]
        return found

    def erase(self, indices: ArrayLike) -> None:
        """Overwrite rows and their codes, so that they come last. No search may run meanwhile."""
        indices = self._checked(indices)
        for start, (stored, _) in zip(self._starts, self._slabs, strict=False):
            stored[indices[(start <= indices) & (indices < start + len(stored))] - start] = ERASED
        for first in np.unique(indices[indices < self._coded] // CHUNK_ROWS * CHUNK_ROWS).tolist():
            self._encode(first, first + CHUNK_ROWS)

    def search(self, probes: ArrayLike, k: int) -> tuple[np.ndarray, np.ndarray]:
        """As `top_k`, over the rows added so far."""
        with self._coding:
            count = self._count
            self._probes += np.size(probes) // self.dims
            if self._probes > PROBES_THAT_PAY and count - self._coded >= CHUNK_ROWS:
                self._encode(self._coded, count - count % CHUNK_ROWS)
                self._coded = count - count % CHUNK_ROWS
            filled = [
                (stored[: count - start], records[: max(self._coded - start, 0) // CHUNK_ROWS])
                for start, (stored, records) in zip(self._starts, self._slabs, strict=False)
                if start <= count
            ]
        return _search(filled, probes, k)

    def _encode(self, first_row: int, stop_row: int) -> None:
        for start, (stored, records) in zip(self._starts, self._slabs, strict=False):
            first, stop = max(first_row - start, 0), min(stop_row - start, len(stored))
            if first < stop:
                native.encode(stored[first:stop], records[first // CHUNK_ROWS : stop // CHUNK_ROWS])

    def _checked(self, indices: ArrayLike) -> np.ndarray:
        rows = contiguous(indices if np.size(indices) else np.empty_like(indices, int), np.int64, "indices")
        if rows.size and not 0 <= rows.min() <= rows.max() < self._count:
            raise ArrayError(f"indices run from {rows.min()} to {rows.max()}; there are {len(self)} rows")
        return rows


def _search(slabs: list[Slab], probes: ArrayLike, k: int) -> tuple[np.ndarray, np.ndarray]:
    probes = _finite(probes, "probes")
    found, rows = native.top_k(slabs, np.atleast_2d(probes), k)
    return (found[0], rows[0]) if probes.ndim == 1 else (found, rows)


def _finite(values: ArrayLike, name: str) -> np.ndarray:
    array = contiguous(values, np.float32, name)
    if array.size and not (math.isfinite(array.min()) and math.isfinite(array.max())):
        raise ArrayError(f"{name} holds a NaN or an infinity; every value must be finite")
    return array


def _aligned(shape: tuple[int, int], dtype: DTypeLike) -> np.ndarray:
    """An empty array that starts on a cache line: a load that spans two costs double."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + CACHE_LINE, np.uint8)
    return raw[-raw.ctypes.data % CACHE_LINE :][:size].view(dtype).reshape(shape)
