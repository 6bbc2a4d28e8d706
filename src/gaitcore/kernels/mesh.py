"""Pose and draw the simulator's triangle meshes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gaitcore.kernels._native import mesh as native
from gaitcore.kernels.arrays import contiguous

BONES_PER_VERTEX = 3
NEAREST_M = 0.05  # triangles are not clipped, so those that reach nearer than this are left out


class Raster(NamedTuple):
    faces: np.ndarray  # (height, width) int32: the nearest triangle, or -1
    nearness: np.ndarray  # (height, width): its inverse depth, or 0
    barycentric: np.ndarray  # (height, width, 2): the weights of its second and third corners, if asked for


def skin(poses: ArrayLike, vertices: ArrayLike, bones: ArrayLike, weights: ArrayLike) -> np.ndarray:
    """Linear blend skinning: move `vertices` (n, 3) by their `bones` (n, 3), blended by `weights` (n, 3).

    `poses` (bones, 3, 4) are affine maps, and may include a camera's projection.
    """
    return native.skin(
        contiguous(poses, np.float32, "poses"),
        contiguous(vertices, np.float32, "vertices"),
        contiguous(bones, np.int32, "bones"),
        contiguous(weights, np.float32, "weights"),
    )


def rasterise(
    size: tuple[int, int], points: ArrayLike, triangles: ArrayLike, barycentric: bool = False
) -> Raster:
    """Draw `triangles` (t, 3) of `points` (n, 3), in homogeneous pixels of a (width, height) image."""
    x, y, depth = contiguous(points, np.float32, "points").T
    nearness = (depth > NEAREST_M) / np.maximum(depth, np.float32(NEAREST_M))
    shape = size[::-1]
    raster = Raster(
        np.empty(shape, np.int32),
        np.empty(shape, np.float32),
        np.zeros((*shape, 2 * barycentric), np.float32),
    )
    projected = np.stack([x * nearness, y * nearness, nearness], 1)
    native.rasterise(projected, contiguous(triangles, np.int32, "triangles"), *raster)
    return raster
