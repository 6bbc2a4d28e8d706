"""Find, clean, measure and align the person in each mask."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaitcore.base.errors import ArrayError
from gaitcore.kernels._native import silhouette as native
from gaitcore.kernels.arrays import contiguous


class Aligned(NamedTuple):
    """One row for each mask; all zero for an empty one. Lengths are in the mask's pixels."""

    bits: np.ndarray  # (n, 64) uint64: the person 64 pixels tall; pixel (x, y) is bit x of word y
    boxes: np.ndarray  # (n, 4): left, top, and one past the right and the bottom
    centres: np.ndarray  # (n, 2): the barycentre's x and y
    areas: np.ndarray  # (n,)
    rival_heights: np.ndarray  # (n,): of the largest blob that was left out


def align_silhouettes(masks: np.ndarray | Sequence[np.ndarray], threshold: int = 0) -> Aligned:
    """Clean, measure and align the person in each mask.

    The person is the largest blob and the pieces that lie close to it. Other blobs are left out, and small
    holes are filled.

    Parameters
    ----------
    masks
        An (n, height, width) array, or 2-D arrays of any sizes, of uint8 or bool.
    threshold
        Pixels above it are foreground.

    Returns
    -------
    Aligned

    Raises
    ------
    GaitError
        If the masks have another type or shape, or the threshold is not from 0 to 255.

    Examples
    --------
    >>> mask = np.pad(np.ones((40, 10), bool), 5)
    >>> align_silhouettes([mask]).boxes.astype(int).tolist()
    [[5, 5, 15, 45]]
    """
    if not 0 <= threshold <= 255:
        raise ArrayError(f"the threshold is {threshold}; it must be from 0 to 255")
    stacks = [_as_bytes(masks)] if isinstance(masks, np.ndarray) else [_as_bytes(m)[None] for m in masks]
    bits, measures = native.align(stacks, threshold)
    return Aligned(bits, measures[:, :4], measures[:, 4:6], measures[:, 6], measures[:, 7])


def _as_bytes(masks: np.ndarray) -> np.ndarray:
    masks = np.asarray(masks)
    if masks.dtype not in (np.uint8, np.bool_):
        raise ArrayError(f"masks must be uint8 or bool, not {masks.dtype}")
    return contiguous(masks.view(np.uint8), np.uint8, "masks")
