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
    """Place a camera that watches someone walk along +X through the origin.

    Parameters
    ----------
    view
        Degrees between their heading and their line of sight to the camera. The camera is named for it.
    distance_m, camera_height_m
        From the origin along the ground, and above it.
    size
        Width and height in pixels.
    fov
        Degrees across the picture.

    Returns
    -------
    Camera

    Examples
    --------
    >>> camera_at(54).name
    '054'
    """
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
    """Stage a walk along +X through the origin.

    Parameters
    ----------
    walker, seed, outfit, pace, fps
        As for `Walker.walk`.
    view, **camera
        As for `camera_at`.
    length_m
        How far they walk.

    Returns
    -------
    (Motion, Camera)

    Examples
    --------
    >>> motion, camera = straight_walk(Walker.random(1), 90, outfit=Outfit(coat=True))
    """
    motion = walker.walk([(-length_m / 2, 0), (length_m / 2, 0)], seed, outfit=outfit, pace=pace, fps=fps)
    return motion, camera_at(view, **camera)


def side_on(
    walker: Walker, view: float = 90, seed: int = 0, *, faults: float = 0.0, **stage: Any
) -> np.ndarray:
    """Film a straight walk as masks, in one call.

    Parameters
    ----------
    walker, view, seed, **stage
        As for `straight_walk`.
    faults
        As for `film`.

    Returns
    -------
    ndarray
        (frames, height, width) uint8, of 0 and 255.

    Examples
    --------
    >>> side_on(Walker.random(1)).shape[1:]
    (240, 352)
    """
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
    """Space cameras evenly around the origin, looking at it.

    Parameters
    ----------
    count
        How many.
    radius_m, height_m
        Of the ring.
    size, fov
        As for `camera_at`.

    Returns
    -------
    list of Camera

    Examples
    --------
    >>> [camera.name for camera in camera_ring(3)]
    ['cam1', 'cam2', 'cam3']
    """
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
