"""Varied copies of an `upright` volume. They show LDA what changes from one walk of a person to the next."""

from collections.abc import Iterator

import cv2
import numpy as np

from gaitcore.volumetric.posture import MIDDLE, warp_layers
from gaitcore.volumetric.template import PHASES

UP, FORWARDS, LEFT, PHASE = range(4)
HEADING_ERROR = 4.0  # degrees


def variations(volume: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """The same walk with other masks, clothes and bags, in another direction, and aligned less well."""
    top = np.flatnonzero(volume.any(axis=(1, 2, 3))).max(initial=1)
    up, side, diagonal, turn, late, aside = rng.choice([-1, 1], 6)
    yield _blended(volume, np.roll(volume, up, UP), 0.4)  # other soles
    yield _blended(volume, np.zeros_like(volume), 0.1)  # holes in the masks
    padded = _dilated(_dilated(_dilated(volume, (1, 0, 0)), (0, 1, 0)), (0, 0, 1))
    yield _blended(volume, padded, 0.25)  # fatter masks

    hem, collar = (top * rng.uniform((0.4, 0.84), (0.5, 0.92))).astype(int)
    jacket = np.concatenate([volume[:hem], padded[hem:collar], volume[collar:]])
    yield jacket
    skirt = (top * rng.uniform(0.42, 0.5), *MIDDLE)
    yield _with_ellipsoid(jacket, skirt, rng.uniform((10, 7.5, 8.5), (18, 9.5, 10.5)))
    hand = top * rng.uniform(0.25, 0.6), MIDDLE[0] + rng.normal(0, 3), MIDDLE[1] + side * rng.uniform(11, 15)
    yield _with_ellipsoid(volume, hand, rng.uniform((6, 5, 3), (10, 9, 6)))
    back = top * rng.uniform(0.6, 0.75), MIDDLE[0] - rng.uniform(6, 10), MIDDLE[1]
    yield _with_ellipsoid(volume, back, rng.uniform((8, 4, 6), (13, 7, 9)))

    # A hull is too thick where no camera looks along it, and that turns with the walk's direction.
    for step in (0, 1, 0), (0, 0, 1), (0, 1, diagonal):
        yield _blended(volume, _dilated(volume, step), 0.5)
    rotation = cv2.getRotationMatrix2D(tuple(MIDDLE[::-1]), float(turn * HEADING_ERROR), 1)
    yield warp_layers(volume, np.broadcast_to(rotation, (len(volume), 2, 3)))
    yield _blended(volume, np.roll(volume, late, PHASE), 0.4)
    yield _blended(volume, np.roll(volume, aside, rng.choice([FORWARDS, LEFT])), 0.4)


def mirrored(volume: np.ndarray) -> np.ndarray:
    """Left and right swapped, which also moves the left leg's step by half a cycle."""
    return np.ascontiguousarray(volume.view(f"V{PHASES // 2}")[:, :, ::-1, ::-1]).view(np.uint8)


def _dilated(volume: np.ndarray, step: tuple[int, int, int]) -> np.ndarray:
    """Thicker by one `step` each way."""
    ahead, behind = (np.roll(volume, np.multiply(step, sign), (UP, FORWARDS, LEFT)) for sign in (1, -1))
    return np.maximum(volume, np.maximum(ahead, behind))


def _blended(first: np.ndarray, second: np.ndarray, share: float) -> np.ndarray:
    flat = len(first), -1
    return cv2.addWeighted(first.reshape(flat), 1 - share, second.reshape(flat), share, 0).reshape(
        first.shape
    )


def _with_ellipsoid(volume: np.ndarray, centre: tuple[float, ...], radii: np.ndarray) -> np.ndarray:
    """A copy with an ellipsoid filled in every phase."""
    up, forwards, left = (
        ((np.arange(n) - at) / r) ** 2 for n, at, r in zip(volume.shape, centre, radii, strict=False)
    )
    filled = volume.copy()
    filled[up[:, None, None] + forwards[:, None] + left < 1] = 255
    return filled
