"""Film walks with pinhole cameras, as masks or in colour."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from gaitcore.base.errors import ArrayError
from gaitcore.geometry.camera import Camera
from gaitcore.simulate.faults import Faults
from gaitcore.simulate.figure import MATERIALS, SHADOW
from gaitcore.simulate.motion import Motion

SENSOR_NOISE = 6  # grey levels, from darkest to brightest
SHADOW_LIGHT = 0.8


def film(
    motions: Sequence[Motion], cameras: Sequence[Camera], *, faults: float = 0.0, seed: int = 0
) -> Iterator[list[np.ndarray]]:
    """Film walks as masks, until the last one ends.

    Parameters
    ----------
    motions
        From `Walker.walk`.
    cameras
        Each with an image size and no distortion.
    faults
        0 for exact masks, 1 for those of ordinary background subtraction, and 2 for poor ones.
    seed
        For the faults.

    Yields
    ------
    list of ndarray
        For each frame, a (height, width) mask of 0 and 255 from each camera.

    Raises
    ------
    GaitError
        If a camera has no size, or a lens that distorts.

    Examples
    --------
    >>> from gaitcore.simulate import Walker, camera_ring
    >>> motion = Walker.random(1).walk([(-2, 0), (2, 0)])
    >>> [mask.shape for mask in next(film([motion], camera_ring(2)))]
    [(480, 640), (480, 640)]
    """
    rng = np.random.default_rng(seed)
    flaws = [Faults.random(rng, faults) for _ in cameras]
    for frame in range(_length(motions)):
        masks = []
        for camera, flaw in zip(cameras, flaws, strict=True):
            image = np.zeros((1, *_size(camera)[::-1]), np.uint8)
            for _, layer in _layers(motions, camera, frame, flaw.contrasts):
                np.maximum(image, layer, out=image)
            masks.append(flaw.masks(image, rng)[0])
        yield masks


def film_colour(
    motions: Sequence[Motion], cameras: Sequence[Camera], *, seed: int = 0
) -> Iterator[list[np.ndarray]]:
    """Film walks in colour, with a mottled background, shadows and noise.

    Parameters
    ----------
    motions, cameras
        As for `film`.
    seed
        For the background and the noise.

    Yields
    ------
    list of ndarray
        For each frame, a (height, width, 3) BGR picture from each camera.

    Raises
    ------
    GaitError
        As `film` does.

    Examples
    --------
    >>> from gaitcore.simulate import Walker, straight_walk
    >>> motion, camera = straight_walk(Walker.random(1), 90)
    >>> next(film_colour([motion], [camera]))[0].shape
    (240, 352, 3)
    """
    rng = np.random.default_rng(seed)
    patches = rng.integers(140, 215, (len(cameras), 9, 12, 3), np.uint8)
    rooms = [cv2.resize(patch, _size(camera)) for patch, camera in zip(patches, cameras, strict=True)]
    labels = np.arange(1, len(MATERIALS) + 1, dtype=np.uint8)
    for frame in range(_length(motions)):
        pictures = []
        for camera, room in zip(cameras, rooms, strict=True):
            picture = room.copy()
            for motion, layer in _layers(motions, camera, frame, labels):
                where = np.divmod(np.flatnonzero(layer > 0), layer.shape[2])
                materials = layer[0][where] - 1
                shaded = (materials == SHADOW)[:, None]
                picture[where] = np.where(shaded, picture[where] * SHADOW_LIGHT, motion.colours[materials])
            noise = rng.integers(0, 256, picture.shape, np.uint8)
            pictures.append(cv2.addWeighted(picture, 1, noise, SENSOR_NOISE / 255, 0))
        yield pictures


def close_up(
    motion: Motion, camera: Camera, stature_px: int = 96, *, faults: float | Faults = 0.0, seed: int = 0
) -> np.ndarray:
    """Film one walk as masks that are cropped around the walker.

    They keep the camera's perspective but not the trajectory, and cost far less than whole frames.

    Parameters
    ----------
    motion, camera
        One of each.
    stature_px
        About how tall the walker comes out.
    faults, seed
        As for `film`.

    Returns
    -------
    ndarray
        (frames, height, width) uint8.

    Examples
    --------
    >>> from gaitcore.simulate import Walker, straight_walk
    >>> close_up(*straight_walk(Walker.random(1), 90)).shape[1:]
    (120, 76)
    """
    rng = np.random.default_rng(seed)
    flaw = faults if isinstance(faults, Faults) else Faults.random(rng, faults)
    size = int(0.8 * stature_px), int(1.25 * stature_px)
    projection = _projection(camera)
    middles = np.c_[motion.positions, np.tile([0.48 * motion.height_m, 1], (len(motion), 1))] @ projection.T
    zoom = stature_px * middles[:, 2] / (camera.matrix[1, 1] * motion.height_m)
    crops = np.tile(np.eye(3), (len(motion), 1, 1))
    crops[:, 0, 0] = crops[:, 1, 1] = zoom
    centres = np.divide(size, 2) + rng.random((len(motion), 2))  # a real walker is never locked to the pixels
    crops[:, :2, 2] = centres - zoom[:, None] * middles[:, :2] / middles[:, 2:]
    return flaw.masks(_draw(motion, motion.poses, (crops @ projection)[:, None], size, flaw.contrasts), rng)


def _length(motions: Sequence[Motion]) -> int:
    return max((motion.start + len(motion) for motion in motions), default=0)


def _size(camera: Camera) -> tuple[int, int]:
    if camera.size is None or camera.fisheye or np.any(camera.distortion):
        raise ArrayError(
            f"camera {camera.name}: the simulator needs an image size and a lens with no distortion"
        )
    return camera.size


def _projection(camera: Camera) -> np.ndarray:
    return camera.matrix @ np.column_stack([camera.rotation, camera.translation])


def _layers(
    motions: Sequence[Motion], camera: Camera, frame: int, shades: np.ndarray
) -> Iterator[tuple[Motion, np.ndarray]]:
    """An image (1, height, width) of each walker who is in this frame, furthest first."""
    present = [motion for motion in motions if 0 <= frame - motion.start < len(motion)]
    present.sort(key=lambda motion: -np.hypot(*(motion.positions[frame - motion.start] - camera.centre[:2])))
    for motion in present:
        poses = motion.poses[frame - motion.start][None]
        yield motion, _draw(motion, poses, _projection(camera), _size(camera), shades)


def _draw(
    motion: Motion, poses: np.ndarray, projection: np.ndarray, size: tuple[int, int], shades: np.ndarray
) -> np.ndarray:
    projection = projection.astype(np.float32)
    projected = projection[..., :3] @ poses
    projected[..., 3] += projection[..., 3]
    return motion.figure.draw(size, projected, shades)
