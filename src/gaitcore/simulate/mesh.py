"""A figure as a skinned triangle mesh, in the rest pose: facing +X with every limb hanging straight down."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from gaitcore.kernels.mesh import BONES_PER_VERTEX, rasterise, skin
from gaitcore.simulate.figure import Figure


@dataclass(frozen=True, eq=False)
class Mesh:
    joints: np.ndarray  # (bones, 3), in metres from the pelvis
    vertices: np.ndarray  # (n, 3), likewise
    bones: np.ndarray  # (n, 3): those that move each vertex
    weights: np.ndarray  # (n, 3)
    triangles: np.ndarray  # (t, 3)
    materials: np.ndarray  # (t,)

    @classmethod
    def join(cls, parts: Sequence[Mesh]) -> Mesh:
        """One mesh of `parts`, which share their joints."""
        starts = np.cumsum([0, *(len(part.vertices) for part in parts[:-1])])
        return cls(
            parts[0].joints,
            np.concatenate([part.vertices for part in parts], dtype=np.float32),
            np.concatenate([part.bones for part in parts], dtype=np.int32),
            np.concatenate([part.weights for part in parts], dtype=np.float32),
            np.concatenate(
                [p.triangles + start for p, start in zip(parts, starts, strict=True)], dtype=np.int32
            ),
            np.concatenate([part.materials for part in parts]),
        )

    @classmethod
    def of_figure(cls, figure: Figure, joints: np.ndarray) -> Mesh:
        """Each limb as a sphere that is cut in half, with one half on each of its ellipsoids."""
        points, triangles = _sphere()
        centres = figure.ends[..., :3] + joints[figure.bones]
        axes = centres[:, 1] - centres[:, 0] + 1e-6
        axes /= np.linalg.norm(axes, axis=1, keepdims=True)
        across = np.cross(axes, [0.01, 1, 0.02])
        across /= np.linalg.norm(across, axis=1, keepdims=True)
        turned = points @ np.stack([across, np.cross(axes, across), axes], 1)
        end = (points[:, 2] > 0).astype(int)
        vertices = (centres[:, end] + turned * figure.ends[:, end, 3:]).reshape(-1, 3)
        return cls(
            joints,
            vertices,
            figure.bones[:, end].reshape(-1, 1).repeat(BONES_PER_VERTEX, 1),
            np.tile([1.0, 0, 0], (len(vertices), 1)),
            (triangles + len(points) * np.arange(len(axes))[:, None, None]).reshape(-1, 3),
            figure.materials.repeat(len(triangles)),
        )

    def share_of(self, *bones: int) -> np.ndarray:
        """How much each vertex follows these bones, from 0 to 1."""
        return (self.weights * np.bincount(bones, minlength=len(self.joints))[self.bones]) @ np.ones(3)

    def normals(self, vertices: np.ndarray) -> np.ndarray:
        """The outward unit normal (n, 3) at each of `vertices`, which are this mesh's in some pose."""
        a, b, c = vertices.take(self.triangles.T, 0)
        corners = self.triangles.T.ravel()
        sums = np.array(
            [np.bincount(corners, np.tile(axis, 3), len(vertices)) for axis in np.cross(b - a, c - a).T]
        )
        return (sums / (np.sqrt((sums * sums).sum(0)) + 1e-12)).T.astype(np.float32)

    def inflated(self, distances_m: np.ndarray) -> Mesh:
        """With each vertex moved outwards by its distance."""
        return replace(self, vertices=self.vertices + distances_m[:, None] * self.normals(self.vertices))

    def posed(self, poses: np.ndarray) -> np.ndarray:
        """The vertices (n, 3) under `poses` (bones, 3, 4), which map each bone's axes to the result's."""
        from_rest = poses.astype(np.float32)
        from_rest[..., 3] -= np.einsum("bij,bj->bi", poses[..., :3], self.joints)
        return skin(from_rest, self.vertices, self.bones, self.weights)

    def draw(self, size: tuple[int, int], poses: np.ndarray, shades: np.ndarray) -> np.ndarray:
        """As `Figure.draw`."""
        face_shades = shades[self.materials]
        triangles, face_shades = (
            self.triangles[face_shades > 0],
            np.r_[face_shades[face_shades > 0], np.uint8(0)],
        )
        return np.array(
            [face_shades.take(rasterise(size, self.posed(pose), triangles).faces) for pose in poses]
        )


def tube_triangles(rings: int, sides: int) -> np.ndarray:
    """The triangles between successive rings of vertices, which run anticlockwise about the tube's axis."""
    here = np.arange((rings - 1) * sides).reshape(-1, sides)
    following = np.roll(here, -1, 1)
    corners = here, following, following + sides, here, following + sides, here + sides
    return np.stack(corners, -1).reshape(-1, 3)


@cache
def _sphere(sides: int = 12) -> tuple[np.ndarray, np.ndarray]:
    """Points and triangles of a unit sphere whose equator is doubled, so that its halves can part."""
    latitudes = np.radians([-90, -60, -30, -0.1, 0.1, 30, 60, 90])[:, None]
    around = np.cos(latitudes) * np.exp(2j * np.pi * np.arange(sides) / sides)
    points = np.stack([around.real, around.imag, np.sin(latitudes).repeat(sides, 1)], -1).reshape(-1, 3)
    return points, tube_triangles(len(latitudes), sides)
