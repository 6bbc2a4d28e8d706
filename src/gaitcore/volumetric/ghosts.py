"""Tell people from ghosts: phantom volumes where the cones of different people cross.

Every camera sees a ghost on the same lines of sight as someone else. A person, mostly, has some of their own.
"""

import math
from collections.abc import Sequence

import numpy as np

from gaitcore.geometry.camera import Camera

SIGHT_LINES = 720  # around a camera, on the floor plan: 3.5 cm apart at 4 m


def sight_lines(
    cameras: Sequence[Camera], places: np.ndarray, masses: np.ndarray, owners: np.ndarray, count: int
) -> np.ndarray:
    """The share of each of `count` bodies on each line of sight, (cameras, bodies, lines).

    The bodies' columns stand at `places` (n, 2), and `owners` say whose each is.
    """
    centres = np.array([[complex(*camera.centre[:2])] for camera in cameras])
    facings = np.array([[complex(*camera.rotation[2, :2]) or 1] for camera in cameras])
    bearings = np.angle(((places.view(complex)[:, 0] - centres) * facings.conj()).astype(np.complex64))
    lines = ((bearings + math.pi) * (SIGHT_LINES / math.tau)).astype(int)
    lines -= lines.min() - 1
    shape = len(cameras), count, lines.max() + 2
    cells = (np.arange(len(cameras))[:, None] * count + owners) * shape[2] + lines
    sums = np.bincount(cells.ravel(), np.tile(masses, len(cameras)), math.prod(shape)).reshape(shape)
    return sums / np.maximum(sums.sum(axis=2, keepdims=True), 1e-9)


def are_real(shares: np.ndarray, in_view: np.ndarray, weights: np.ndarray, needed: np.ndarray) -> np.ndarray:
    """Which bodies have their `needed` share to themselves in a camera that has them `in_view`.

    A ghost hides people too, so the lightest suspect goes first, and the others are judged again.
    """
    hides = shares > 0
    hides[..., 1:] |= shares[..., :-1] > 0  # a hull is a little thinner than its masks
    hides[..., :-1] |= shares[..., 1:] > 0
    kept = np.ones(len(weights), bool)
    while True:
        alone = hides[:, kept].sum(axis=1, keepdims=True) == 1
        exposed = ((shares * alone).sum(axis=2) * in_view).max(axis=0)
        suspects = np.flatnonzero(kept & (exposed < needed))
        if not len(suspects):
            return kept
        kept[suspects[weights[suspects].argmin()]] = False
