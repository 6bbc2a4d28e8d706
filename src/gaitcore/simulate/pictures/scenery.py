"""Backgrounds: walls and a floor in perspective, cluttered with things of every size."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from gaitcore.simulate.pictures.textures import TILE, colour, fractal_noise, log_uniform, one_of

SIDE = 320  # pixels


def scenery(rng: Generator, textures: Sequence[np.ndarray]) -> np.ndarray:
    """A (SIDE, SIDE, 3) BGR picture with nobody in it."""
    picture = _surface(rng, textures, (SIDE, SIDE))
    horizon, clutter = rng.uniform(0.25, 0.7) * SIDE, log_uniform(rng, 0.2, 3.5)
    for x in np.sort(rng.uniform(0, SIDE, rng.poisson(1 + 3 * clutter))):
        top = rng.uniform(-0.5, 0.4) * SIDE
        _fill(rng, textures, picture, [(x, top), (SIDE, top + rng.normal(0, 20)), (SIDE, SIDE), (x, SIDE)])
    for _ in range(rng.poisson(40 * clutter)):
        _thing(rng, textures, picture, rng.uniform(0, SIDE), rng.uniform(0, 1.2 * horizon))
    for strip in range(rng.integers(1, 4) if rng.random() < 0.85 else 0):
        left, right = horizon + strip * rng.uniform(0, 50) + rng.normal(0, log_uniform(rng, 1, 40), 2)
        _fill(rng, textures, picture, [(0, left), (SIDE, right), (SIDE, SIDE), (0, SIDE)], floor=True)
    for y in np.sort(horizon + rng.exponential(50, rng.poisson(22 * clutter))):
        _thing(rng, textures, picture, rng.uniform(0, SIDE), y)
    # Uneven light, which sometimes has the hard edges of shade.
    light = fractal_noise(rng, (SIDE // 2, SIDE // 2), rng.uniform(0.3, 0.9), log_uniform(rng, 0.4, 1.5))
    light = np.exp(rng.uniform(0.03, 0.4) * np.tanh(light * log_uniform(rng, 0.5, 10)))
    return cv2.convertScaleAbs(picture * cv2.resize(light, (SIDE, SIDE))[..., None])


def _surface(
    rng: Generator, textures: Sequence[np.ndarray], size: tuple[int, int], floor: bool = False
) -> np.ndarray:
    scale, turn = log_uniform(rng, 0.5, 2.5), rng.uniform(0, 3.2) if floor else rng.normal(0, 0.03)
    cos, sin = scale * np.cos(turn), scale * np.sin(turn)
    to_tile = np.array([[cos, -sin, rng.uniform(0, TILE)], [sin, cos, rng.uniform(0, TILE)], [0, 0, 1]])
    if floor:
        to_tile = to_tile @ [[1, 0, -size[0] / 2], [0, rng.uniform(1, 4), 0], [0, rng.uniform(0, 0.012), 1]]
    tile, flags = one_of(rng, textures), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    surface = cv2.warpPerspective(tile, to_tile, size, flags=flags, borderMode=cv2.BORDER_REFLECT)
    strength = rng.uniform(0, 0.25) if rng.random() < 0.4 else 1
    return cv2.add(
        cv2.convertScaleAbs(surface, alpha=strength), (*((1 - strength) * colour(rng)).tolist(), 0)
    )


def _fill(
    rng: Generator, textures: Sequence[np.ndarray], picture: np.ndarray, corners: object, floor: bool = False
) -> None:
    """Cover a polygon with a surface, and sometimes give it a frame."""
    points = np.array(corners).astype(np.int32)
    (left, top), (right, bottom) = points.min(0).clip(0, SIDE), (points.max(0) + 1).clip(0, SIDE)
    if left < right and top < bottom:
        area = picture[top:bottom, left:right]
        cover = cv2.fillPoly(np.zeros(area.shape[:2], np.uint8), [points - (left, top)], 1)
        area[:] = cv2.copyTo(_surface(rng, textures, area.shape[1::-1], floor), cover, area.copy())
    if rng.random() < 0.3:
        cv2.polylines(picture, [points], True, colour(rng).tolist(), int(log_uniform(rng, 1, 6)), cv2.LINE_AA)


def _thing(rng: Generator, textures: Sequence[np.ndarray], picture: np.ndarray, x: float, y: float) -> None:
    """Something that stands at (x, y)."""
    kind, tall = rng.random(), log_uniform(rng, 6, 130)
    wide, pen = tall * log_uniform(rng, 0.15, 2.5), int(log_uniform(rng, 1, 7))

    def line(start: object, end: object, paint: list[float]) -> None:
        cv2.polylines(picture, [np.array([start, end]).astype(np.int32)], False, paint, pen, cv2.LINE_AA)

    if kind < 0.4:  # a door, a window, a sign or a bin
        corners = np.array([(-0.5, 0), (0.5, 0), (0.5, -1), (-0.5, -1)]) + rng.normal(
            0, log_uniform(rng, 0.005, 0.1), (4, 2)
        )
        _fill(rng, textures, picture, corners * (wide, tall) + (x, y))
    elif kind < 0.65:  # a bush, a stone or a wheel
        turns = np.linspace(0, 2 * np.pi, 40)
        radii = 0.5 + log_uniform(rng, 0.01, 0.3) * np.convolve(rng.normal(size=42), [0.3, 0.4, 0.3], "valid")
        _fill(
            rng,
            textures,
            picture,
            np.c_[wide * radii * np.cos(turns) + x, tall * (radii * np.sin(turns) - 0.5) + y],
        )
    elif kind < 0.8:  # posts or railings
        paint, lean, spacing = colour(rng).tolist(), rng.normal(0, 0.03) * tall, pen * rng.uniform(2, 9)
        for foot in x + spacing * np.arange(rng.geometric(0.4)):
            line((foot, y), (foot + lean, y - 2 * tall), paint)
    elif kind < 0.9:  # a tripod, or a tree's branches
        paint, fork, way = colour(rng).tolist(), np.array([x, y - tall / 2]), rng.choice([-1, 1])
        line(fork, fork - (0, way * tall / 2), paint)
        for spread in rng.normal(0, 0.2, rng.integers(2, 5)):
            line(fork, fork + np.array([spread, way * 0.5]) * tall, paint)
    else:  # a kerb, a wire or a painted line
        line((x - 2 * wide, y), (x + 2 * wide, y + rng.normal(0, 0.4) * wide), colour(rng).tolist())
