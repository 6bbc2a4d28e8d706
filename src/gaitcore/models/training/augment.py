"""New people and new walks from old ones, by warping their maps.

A person's warp stands for one change of a body in 3D, so it agrees between their walks at any view. With it,
a few dozen people stand in for thousands. A walk's own warp imitates cameras and clothes.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from gaitcore.freeview.maps import SHAPE

_, HEIGHT, WIDTH = SHAPE
ROWS = np.arange(HEIGHT) + 0.5
LOCAL_GRID = 12, 9  # rows and columns of the points that move independently
ORDERS = np.arange(5)[:, None]
# A Fourier basis down the body. The sines leave the top and bottom rows in place.
COSINES, SINES = (wave(np.pi * ORDERS * ROWS / HEIGHT) / np.sqrt(ORDERS.clip(1)) for wave in (np.cos, np.sin))


@dataclass(frozen=True)
class Augmentation:
    """How strongly a batch is changed."""

    person: float  # the strength of each person's warp
    walk: float  # and of each walk's
    local: float  # in pixels: a walk's edges also move by about this much, each in its own way
    coats: float  # the share of walks whose trunk is padded out
    patches: float  # the share with a patch covered, as by a bag, or lost
    gei_only: float  # the share that keeps only its GEI

    def __call__(self, maps: np.ndarray, views: np.ndarray, rng: np.random.Generator) -> torch.Tensor:
        """Maps (people, walks, *SHAPE) at `views` (people, walks) as one batch (people × walks, *SHAPE)."""
        batch = torch.from_numpy(maps).flatten(0, 1)
        batch = functional.grid_sample(
            batch, self._grid(views, rng), padding_mode="border", align_corners=False
        )
        pixels = batch.numpy()
        for row in np.flatnonzero(rng.random(len(batch)) < self.patches):
            top, left, tall, wide = rng.integers((0, 8, 5, 4), (56, 30, 16, 14))
            patch = pixels[row, :, top : top + tall, left : left + wide]
            patch[:] = 0
            patch[0] = top > 14 and rng.random() < 0.6
        pixels[rng.random(len(batch)) < self.gei_only, 1:] = 0
        return batch

    def _grid(self, views: np.ndarray, rng: np.random.Generator) -> torch.Tensor:
        """Each row is moved up or down, stretched, and shifted sideways. Lengths are pixels."""

        def person(spread: float, curves: np.ndarray = COSINES) -> np.ndarray:
            return rng.normal(0, self.person * spread, (len(views), 1, len(curves))) @ curves

        def walk(*spreads: float, curves: np.ndarray = COSINES) -> np.ndarray:
            return (
                rng.normal(0, self.walk * np.array(spreads), (*views.shape, len(spreads)))
                @ curves[: len(spreads)]
            )

        def uniform(low: float, high: float) -> np.ndarray:
            return rng.uniform(low, high, (*views.shape, 1))

        turn = np.radians(views)[..., None]
        rows = (
            ROWS
            + person(0.6, SINES)
            + walk(0, 0.15, 0.15, 0.15, 0.15, curves=SINES)
            + walk(0.25) * ROWS / HEIGHT
        )
        stretch = 1 + person(0.025) + person(0.018) * np.cos(2 * turn) + walk(0.025, 0.012, 0.005, 0.005)
        trunk = ((ROWS - uniform(6, 11)) / 6).clip(0, 1) * ((uniform(35, 46) - ROWS) / 4).clip(0, 1)
        stretch -= (uniform(0, 1) < self.coats) * uniform(0.03, 0.2) * trunk
        shift = person(0.3) * np.sin(turn) + person(0.12) * np.cos(turn) + walk(0.25, 0.35)
        rows, stretch, shift = (
            torch.from_numpy(a).float().reshape(-1, HEIGHT, 1) for a in (rows, stretch, shift)
        )
        coarse = torch.from_numpy(self.local * rng.standard_normal((views.size, 2, *LOCAL_GRID), np.float32))
        across, down = functional.interpolate(coarse, (HEIGHT, WIDTH), mode="bicubic").unbind(1)
        x = (torch.arange(WIDTH) + 0.5 - WIDTH / 2) * stretch + shift + across
        return torch.stack([2 * x / WIDTH, 2 * (rows + down) / HEIGHT - 1], -1)
