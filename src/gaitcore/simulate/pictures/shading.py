"""Paint and light a posed mesh, to make a sprite: a BGRA picture with premultiplied alpha, cut tightly."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from gaitcore.geometry.camera import Camera
from gaitcore.kernels.mesh import rasterise
from gaitcore.simulate.figure import BAG, HAIR, SHADOW, SHOES, SKIN, TOP, TROUSERS
from gaitcore.simulate.garments import ARMS
from gaitcore.simulate.mesh import Mesh
from gaitcore.simulate.pictures.textures import TILE, colour, fractal_noise, log_uniform, one_of

SPRITE_PX = 140  # along its longer side: a little more than the segmenter's largest crop shows
DARK_SKIN, PALE_SKIN = np.array([35, 50, 85]), np.array([175, 195, 240])
DENIM = np.array([150, 105, 70])
# Flat colour with no shading is how `film_colour` draws, and how a figure looks against the light.
FLAT_SHARE = 0.08


class Surface(NamedTuple):
    """What each covered pixel shows."""

    materials: np.ndarray  # (n,)
    places: np.ndarray  # (n, 3): on the body at rest, in metres from the pelvis
    on_arm: np.ndarray  # (n,)


def sprite(rng: Generator, mesh: Mesh, poses: np.ndarray, textures: Sequence[np.ndarray]) -> np.ndarray:
    """`mesh` in `poses` (bones, 3, 4), from any side and from level to steeply above."""
    shown = mesh.materials != SHADOW
    triangles, vertices = mesh.triangles[shown], mesh.posed(poses)
    normals = mesh.normals(vertices)
    wrinkles = np.sin(mesh.vertices @ rng.normal(0, 25, (3, 3)).astype(np.float32)).mean(1, keepdims=True)
    vertices += normals * wrinkles * rng.uniform(0, 0.018)
    camera = _camera(rng, vertices.mean(0))
    points = (vertices @ camera.rotation.T + camera.translation) @ camera.matrix.T
    pixels = (points[:, :2] / points[:, 2:])[triangles[:, 0]]
    zoom = SPRITE_PX / np.ptp(pixels, axis=0).max()
    points[:, :2] = zoom * (points[:, :2] - (pixels.min(0) - 2 / zoom) * points[:, 2:])
    width, height = (zoom * np.ptp(pixels, axis=0) + 5).astype(int).tolist()
    raster = rasterise((width, height), points, triangles, barycentric=True)

    covered = np.flatnonzero(raster.faces >= 0)
    faces, (u, v) = raster.faces.ravel()[covered], raster.barycentric.reshape(-1, 2)[covered].T[..., None]
    a, b, c = (
        np.c_[normals, mesh.vertices, mesh.share_of(*ARMS)].astype(np.float32).take(triangles[faces].T, 0)
    )
    values = a + u * (b - a) + v * (c - a)
    surface = Surface(mesh.materials[shown][faces], values[:, 3:6], values[:, 6] > 0.5)
    flat = rng.random() < FLAT_SHARE
    paint = _paint(rng, surface, () if flat else textures)
    if not flat:
        towards = camera.centre - vertices.mean(0)
        paint *= _light(rng, surface, values[:, :3], towards / np.linalg.norm(towards))
        paint *= _ambient_occlusion(rng, raster.nearness).ravel()[covered, None]
    picture = np.zeros((height, width, 4), np.uint8)
    picture.reshape(-1, 4)[covered] = np.c_[paint.clip(0, 255), np.full(len(paint), 255, np.float32)]
    x, y, width, height = cv2.boundingRect(picture[..., 3])
    return picture[y : y + height, x : x + width].copy()


def _camera(rng: Generator, target: np.ndarray) -> Camera:
    elevation = np.radians(rng.uniform(*((-6, 12), (10, 35), (30, 60))[rng.choice(3, p=(0.65, 0.27, 0.08))]))
    bearing, level = rng.uniform(0, 2 * np.pi), np.cos(elevation)
    direction = np.array([level * np.cos(bearing), level * np.sin(bearing), np.sin(elevation)])
    return Camera.looking_at(target + log_uniform(rng, 2.5, 14) * direction, target, (2, 2), 50)


def _cloth(rng: Generator) -> np.ndarray:
    kind = rng.random()
    if kind < 0.35:
        return colour(rng) * rng.uniform(0.08, 0.35)
    return colour(rng, 0.85) * 0.3 + 170 if kind < 0.48 else colour(rng, 0.15)


def _paint(rng: Generator, surface: Surface, textures: Sequence[np.ndarray]) -> np.ndarray:
    """Each pixel's own colour, (n, 3)."""
    materials, (x, y, z) = surface.materials, surface.places.T
    palette = np.array([_cloth(rng) for _ in range(BAG + 1)], np.float32)
    if rng.random() < 0.9:
        palette[SKIN] = (DARK_SKIN + rng.beta(2, 1.4) * (PALE_SKIN - DARK_SKIN)) * rng.lognormal(0, 0.04, 3)
        palette[HAIR] = PALE_SKIN * (0.05 + 0.8 * rng.random() ** 4) * (rng.uniform(0.6, 1.3), 1, 1)
    if rng.random() < 0.3:
        palette[TROUSERS] = DENIM * rng.uniform(0.3, 1.2) + rng.uniform(0, 40)
    if rng.random() < 0.12:
        palette[TROUSERS] = palette[TOP]
    paint, top = palette[materials], materials == TOP
    for material, chance in (TOP, 0.3), (TROUSERS, 0.08), (BAG, 0.4), (SHOES, 0.4):
        if textures and rng.random() < chance:
            rows, scale = materials == material, log_uniform(rng, 50, 300)
            across, down = ((scale * axis[rows]).astype(int) % TILE for axis in (x + y + 0.4, 0.8 - z))
            paint[rows] = one_of(rng, textures)[down, across]
    details = [
        (0.25, top & ~surface.on_arm & (x > 0) & (abs(y) < rng.uniform(0.01, 0.09)), None),  # an open jacket
        (0.1, top & surface.on_arm, None),
        (
            0.2,
            top
            & (abs(z - rng.uniform(0.1, 0.45)) < rng.uniform(0.02, 0.1))
            & (abs(y) < rng.uniform(0.05, 0.4)),
            None,
        ),
        (0.15, top & ~surface.on_arm & (z > 0.15) & (abs(abs(y) - 0.1) < 0.02), None),  # straps
        (0.15, ~surface.on_arm & (abs(z - 0.06) < 0.02), None),  # a belt
        (0.22, top & surface.on_arm & (z < rng.uniform(0.15, 0.55)), palette[SKIN]),
        (0.2, (materials == TROUSERS) & (z < -rng.uniform(0.15, 0.6)), palette[SKIN]),
        (0.05, materials == SHOES, palette[SKIN]),
        (0.08, materials == HAIR, None),  # a cap
    ]
    for chance, rows, own in details:
        if rng.random() < chance:
            paint[rows] = _cloth(rng) if own is None else own
    return paint


def _light(rng: Generator, surface: Surface, normals: np.ndarray, towards: np.ndarray) -> np.ndarray:
    """(n, 3): sky and sun on cloth that has folds."""
    normals = normals * np.sign(normals @ towards.astype(np.float32) + 0.3)[:, None]
    x, y, z = surface.places.T
    noise = fractal_noise(rng, (48, 48), rng.uniform(0.9, 1.5), log_uniform(rng, 0.6, 1.8))
    folds = noise[(40 * (z + rng.normal(0, 0.5) * y)).astype(int) % 48, (60 * (x + y)).astype(int) % 48]
    folds *= np.where(surface.materials == SKIN, 0.3, 1) * rng.uniform(0.02, 0.3)
    sun = rng.normal((0, 0, 0.8), 0.7) + 0.4 * towards
    direct = (normals @ (sun / np.linalg.norm(sun)) + folds).clip(0) ** rng.uniform(0.5, 1.2)
    sky = (1 + rng.uniform(0, 0.4) * normals[:, 2] + 0.4 * folds) * (1 + rng.uniform(0, 0.3) * z)
    share = rng.uniform(0.1, 0.75)
    return np.outer(sky, (1 - share) * rng.lognormal(0, 0.04, 3)) + np.outer(
        direct, 1.5 * share * rng.lognormal(0, 0.05, 3)
    )


def _ambient_occlusion(rng: Generator, nearness: np.ndarray) -> np.ndarray:
    """Darker where nearer parts lie close by, as beside an arm or under a hem."""
    covered = (nearness > 0).astype(np.float32)
    depth = covered / np.maximum(nearness, 1e-3)
    around = cv2.blur(depth, (7, 7)) / (cv2.blur(covered, (7, 7)) + 1e-6)
    return 1 - rng.uniform(0.1, 0.6) * ((depth - around) / 0.04).clip(0, 1)
