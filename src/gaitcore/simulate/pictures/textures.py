"""Random colours and textures, for clothes and for scenery."""

import colorsys
import string
from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.random import Generator

TILE = 192  # pixels a side


def one_of(rng: Generator, images: Sequence[np.ndarray]) -> np.ndarray:
    return images[int(rng.integers(len(images)))]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def colour(rng: Generator, darkest: float = 0.05) -> np.ndarray:
    """BGR from 0 to 255. As in photographs, most are dull, and earth, leaf and sky hues are common."""
    hue = (
        rng.random() if rng.random() < 0.4 else rng.normal((0.07, 0.1, 0.25, 0.6)[rng.integers(4)], 0.03) % 1
    )
    saturation = rng.random() if rng.random() < 0.25 else min(rng.exponential(0.16), 1)
    return 255 * np.array(colorsys.hsv_to_rgb(hue, saturation, rng.uniform(darkest, 1))[::-1], np.float32)


def fractal_noise(rng: Generator, size: tuple[int, int], roughness: float, stretch: float = 1) -> np.ndarray:
    """(height, width) with unit variance. Each octave is `roughness` times as strong as the coarser one."""
    total: np.ndarray = np.zeros((2, 2), np.float32)
    cells, strength = 3.0, 1.0
    while cells < 1.5 * max(size):
        shape = [
            int(min(max(cells * scale, 2), side))
            for scale, side in zip((stretch, 1 / stretch), size, strict=True)
        ]
        total = cv2.resize(total, shape, interpolation=cv2.INTER_CUBIC)
        total = total + strength * rng.standard_normal(total.shape, np.float32)
        cells, strength = 2 * cells, strength * roughness
    total = cv2.resize(total, size)
    return (total - total.mean()) / total.std()


def texture(rng: Generator) -> np.ndarray:
    """A (TILE, TILE, 3) BGR picture of some surface."""
    pattern = PATTERNS[rng.integers(len(PATTERNS))](rng)
    pattern += log_uniform(rng, 0.01, 0.15) * fractal_noise(rng, (TILE, TILE), rng.uniform(0.5, 1.3))
    base, contrast = colour(rng, 0.15), rng.uniform(0.15, 1.2)
    stops = np.array(
        [colour(rng) if rng.random() < 0.35 else base * shade for shade in (0.15, 0.7, 1.2, 1.8)]
    )
    palette = cv2.resize((base + contrast * (stops - base)).clip(0, 255).astype(np.uint8)[:, None], (1, 256))
    return cv2.applyColorMap((255 * pattern).clip(0, 255).astype(np.uint8), palette)


def _clouds(rng: Generator) -> np.ndarray:
    noise = fractal_noise(rng, (TILE, TILE), rng.uniform(0.5, 1.4), log_uniform(rng, 0.3, 3))
    return 0.5 + 0.4 * np.tanh(noise * log_uniform(rng, 0.4, 4))


def _grain(rng: Generator) -> np.ndarray:
    """Grass, gravel, bark or planks."""
    return 0.5 + 0.2 * fractal_noise(rng, (TILE, TILE), rng.uniform(1, 1.6), log_uniform(rng, 0.2, 6))


def _stripes(rng: Generator) -> np.ndarray:
    widths = log_uniform(rng, 1.5, 14) * rng.uniform(0.4, 2, rng.integers(2, 6))
    line = np.resize(rng.random(len(widths), np.float32).repeat(np.ceil(widths).astype(int)), TILE)
    across = rng.choice([0, 0.5, 1])
    return (across * line + (1 - across) * line[:, None]).astype(np.float32)


def _grid(rng: Generator) -> np.ndarray:
    """Bricks, tiles, windows or a fence."""
    tall = int(log_uniform(rng, 4, 40))
    wide, joint = int(tall * log_uniform(rng, 0.6, 3)) + 2, log_uniform(rng, 0.06, 0.6)
    y, x = np.ogrid[:TILE, :TILE]
    x = x + (y // tall % 2) * (wide // 2) * rng.integers(2)
    cells = rng.uniform(0.2, 0.8) + rng.uniform(0, 0.2) * rng.standard_normal((TILE, TILE), np.float32)
    inside = (y % tall >= joint * tall) & (x % wide >= joint * min(tall, wide))
    return np.where(inside, cells[y // tall, x // wide], np.float32(rng.integers(2)))


def _leaves(rng: Generator) -> np.ndarray:
    """The dead-leaves model: ellipses of many sizes, lighter and darker in clumps."""
    light = 0.5 + 0.18 * fractal_noise(rng, (TILE, TILE), 0.9)
    picture, size = 0.6 * light, log_uniform(rng, 2, 9)
    for x, y, long, short, angle, shade in rng.random((int(min(9000 / size, 1200)), 6)).tolist():
        centre, length = (x * TILE, y * TILE), size / (long + 0.02) ** 0.4
        level = float(light[int(centre[1]), int(centre[0])]) * (0.3 + 1.4 * shade)
        cv2.ellipse(picture, (centre, (length, length * (0.2 + 0.7 * short)), 180 * angle), level, cv2.FILLED)
    return picture


def _lettering(rng: Generator) -> np.ndarray:
    picture, row = np.full((TILE, TILE), rng.integers(256), np.uint8), 0
    while row < TILE:
        size = log_uniform(rng, 0.3, 2)
        row += int(30 * size * rng.uniform(1, 2))
        text = "".join(rng.choice(list(string.ascii_letters + "     "), 30))
        cv2.putText(
            picture, text, (int(rng.integers(-9, 60)), row), 0, size, int(rng.integers(256)), 1 + int(size)
        )
    return picture / np.float32(255)


PATTERNS: list[Callable[[Generator], np.ndarray]] = [
    _clouds, _clouds, _grain, _grain, _stripes, _grid, _grid, _leaves, _leaves, _lettering,
]  # fmt: skip
