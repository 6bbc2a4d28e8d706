"""Kernels on bit-packed frames: one row of uint64 words for each frame."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from gaitcore.base.errors import ArrayError
from gaitcore.kernels._native import maps as native_maps
from gaitcore.kernels._native import nac as native_nac
from gaitcore.kernels._native import outline as native_outline
from gaitcore.kernels._native import phases as native_phases
from gaitcore.kernels._native import pool as native_pool
from gaitcore.kernels.arrays import contiguous

_REVERSED_BYTES = np.packbits(np.unpackbits(np.arange(256, dtype=np.uint8)), bitorder="little")


def pack(masks: ArrayLike) -> np.ndarray:
    """Pack masks into bits, row by row.

    Parameters
    ----------
    masks
        (n, height, width). Any pixel but zero is foreground.

    Returns
    -------
    ndarray
        (n, words) uint64.

    Raises
    ------
    GaitError
        If they have another number of dimensions.

    Examples
    --------
    >>> pack([[[1, 0], [1, 1]]]).tolist()
    [[13]]
    """
    masks = np.asarray(masks)
    if masks.ndim != 3:
        raise ArrayError(f"masks has shape {masks.shape}; it must be (frames, height, width)")
    pixels = masks.shape[1] * masks.shape[2]
    packed = np.zeros((len(masks), -(-pixels // 64) * 8), np.uint8)
    packed[:, : -(-pixels // 8)] = np.packbits(masks.reshape(len(masks), pixels) != 0, 1, "little")
    return packed.view("<u8")


def unpack(bits: ArrayLike) -> np.ndarray:
    """Turn aligned frames into pixels.

    Parameters
    ----------
    bits
        (n, 64) uint64.

    Returns
    -------
    ndarray
        (n, 64, 64) uint8, of 0 and 1.

    Examples
    --------
    >>> unpack(pack(np.ones((2, 64, 64)))).shape
    (2, 64, 64)
    """
    return np.unpackbits(contiguous(bits, "<u8", "bits")[..., None].view(np.uint8), -1, bitorder="little")


def mirror(bits: ArrayLike) -> np.ndarray:
    """Flip aligned frames left to right about column 32, which holds their median.

    Parameters
    ----------
    bits
        (n, 64) uint64.

    Returns
    -------
    ndarray
        The same shape and type.

    Examples
    --------
    >>> int(unpack(mirror(np.full((1, 64), 1 << 30, np.uint64)))[0, 0].argmax())
    34
    """
    return _REVERSED_BYTES.take(contiguous(bits, "<u8", "bits").view(np.uint8)).view(">u8") << np.uint64(1)


def nac(bits: ArrayLike, lags: int, centred: bool = True) -> np.ndarray:
    """Compute the normalised autocorrelation (NAC) of packed frames.

    Parameters
    ----------
    bits
        (n, words) uint64. An empty frame counts as missing.
    lags
        The longest lag, in frames.
    centred
        Whether to subtract the mean frame first.

    Returns
    -------
    ndarray
        (lags + 1,) float64, from lag 0. A lag at which no two frames vary gives 0.

    Examples
    --------
    >>> nac(pack([[[1, 0]], [[0, 1]]] * 4), lags=2).round().tolist()
    [1.0, -1.0, 1.0]
    """
    return native_nac.nac(contiguous(bits, np.uint64, "bits"), lags, centred)


def pool(bits: ArrayLike, weights: ArrayLike) -> np.ndarray:
    """Make weighted sums of aligned frames.

    Parameters
    ----------
    bits
        (n, 64) uint64.
    weights
        (maps, n).

    Returns
    -------
    ndarray
        (maps, 64, 64) float32.

    Examples
    --------
    >>> gei = pool(pack(np.ones((4, 64, 64))), np.full((1, 4), 0.25))[0]
    >>> float(gei.mean())
    1.0
    """
    return native_pool.pool(contiguous(bits, np.uint64, "bits"), contiguous(weights, np.float32, "weights"))


def whole_frames(bits: ArrayLike) -> np.ndarray:
    """(n,) bool: which aligned frames (n, 64) have about the usual head and shoulders."""
    return native_maps.whole_frames(contiguous(bits, np.uint64, "bits"))


def pooled_maps(bits: ArrayLike, phases: ArrayLike) -> np.ndarray:
    """The gait network's input, (8, 64, 44) float32, for aligned frames (n, 64) at rising `phases` (n,).

    The maps are the GEI, a cosine and a sine of the cycle and of the step, motion, and two contours.
    """
    return maps_of_each([(bits, phases)])[0]


def maps_of_each(segments: Sequence[tuple[ArrayLike, ArrayLike]]) -> np.ndarray:
    """(n, 8, 64, 44): the `pooled_maps` of each pair of bits and phases, on all cores. Channels lie last."""
    return native_maps.pooled_maps(
        [contiguous(bits, np.uint64, "bits") for bits, _ in segments],
        [contiguous(phases, np.float64, "phases") for _, phases in segments],
    ).transpose(0, 3, 1, 2)


def gait_phases(bits: ArrayLike, times: ArrayLike, period: float, smoothing: float) -> np.ndarray:
    """Find each frame's phase in the gait cycle.

    Parameters
    ----------
    bits
        (n, 64) uint64: aligned frames.
    times
        (n,): their rising frame numbers.
    period
        Frames in a cycle.
    smoothing
        Changes of pace are followed if they take longer than this many frames.

    Returns
    -------
    ndarray
        (n,) radians; 0 is near a heel's strike.
    """
    bits, times = contiguous(bits, np.uint64, "bits"), contiguous(times, np.int64, "times")
    return native_phases.phases(bits, times, period, smoothing)


def outline(bits: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Measure aligned frames row by row.

    Parameters
    ----------
    bits
        (n, 64) uint64.

    Returns
    -------
    edges : ndarray
        (12, 2, 64) float32: how often each kind of 2×2 edge or corner occurs in each half of a row, on
        average.
    extents : ndarray
        (4, 4, 64) float32: a row's area, left end, right end and span, each sorted over the frames and
        averaged by quarters.
    """
    edges, extents = outline_of_each([bits])
    return edges[0], extents[0]


def outline_of_each(segments: Sequence[ArrayLike]) -> tuple[np.ndarray, np.ndarray]:
    """What `outline` gives for each segment's bits, along a first axis, on all cores."""
    return native_outline.outlines([contiguous(bits, np.uint64, "bits") for bits in segments])
