"""Ready-made paths and cameras."""

from typing import Any

import numpy as np

from gaitcore.geometry.camera import Camera
from gaitcore.simulate.filming import film
from gaitcore.simulate.motion import Motion, Walker
from gaitcore.simulate.outfit import Outfit


def camera_at(
    view: float,
    *,
    distance_m: float = 6.0,
    camera_height_m: float = 1.3,
    size: tuple[int, int] = (352, 240),
    fov: float = 50.0,
) -> Camera:
    """A camera, named for its `view` of someone who walks along +X through the origin."""
    bearing = np.radians(view)
    position = distance_m * np.cos(bearing), distance_m * np.sin(bearing), camera_height_m
    return Camera.looking_at(position, (0, 0, 0.9), size, fov, f"{view:03g}")


def straight_walk(
    walker: Walker,
    view: float,
    seed: int = 0,
    *,
    outfit: Outfit | None = None,
    pace: float = 1.0,
    fps: float = 25.0,
    length_m: float = 4.0,
    **camera: Any,
) -> tuple[Motion, Camera]:
    """A walk along +X through the origin, and a `camera_at` its `view`, which takes the other keywords."""
    motion = walker.walk([(-length_m / 2, 0), (length_m / 2, 0)], seed, outfit=outfit, pace=pace, fps=fps)
    return motion, camera_at(view, **camera)


def side_on(
    walker: Walker, view: float = 90, seed: int = 0, *, faults: float = 0.0, **stage: Any
) -> np.ndarray:
    """Whole masks (frames, height, width) of a `straight_walk`, which takes the other keywords."""
    motion, camera = straight_walk(walker, view, seed, **stage)
    return np.array(
        [mask for (mask,) in film([motion], [camera], faults=faults, seed=hash((walker.seed, seed)) % 2**32)]
    )


def camera_ring(
    count: int = 5,
    *,
    radius_m: float = 5.0,
    height_m: float = 2.4,
    size: tuple[int, int] = (640, 480),
    fov: float = 70.0,
) -> list[Camera]:
    """Cameras cam1, cam2... spaced evenly around the origin, and looking at it."""
    turns = 2 * np.pi * (np.arange(count) + 0.3) / count
    return [
        Camera.looking_at(
            (radius_m * np.cos(turn), radius_m * np.sin(turn), height_m),
            (0, 0, 0.9),
            size,
            fov,
            f"cam{number}",
        )
        for number, turn in enumerate(turns, 1)
    ]
