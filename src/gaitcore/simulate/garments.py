"""Put `Clothes` on a mesh body: ease, skirts, the tails of tops and coats, hoods and bags."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gaitcore.simulate.figure import SKIN, TOP, TROUSERS, Figure
from gaitcore.simulate.mesh import Mesh, tube_triangles
from gaitcore.simulate.outfit import Clothes
from gaitcore.simulate.skeleton import ARM, CHEST, FOOT, FOREARM, HEAD, PELVIS, SHANK, THIGH, Build

SIDES = 16
ARMS = ARM, ARM + 1, FOREARM, FOREARM + 1
SQUARENESS = 0.8  # the power that makes an ellipse as boxy as a trunk is


def suit(garment: Mesh, clothes: Clothes) -> Mesh:
    """A ready-made suit, with what lies below its hem as trousers."""
    below = (garment.vertices[:, 2] < 0.05 - clothes.hem) & (garment.share_of(*ARMS) < 0.5)
    garment = garment.inflated(np.where(below, clothes.trouser_ease, clothes.top_ease) / 2)
    return replace(garment, materials=np.where(below[garment.triangles[:, 0]], TROUSERS, TOP))


def clothed(body: Mesh, clothes: Clothes, build: Build) -> Mesh:
    """The body's own surface as a top and trousers, moved outwards by their ease."""
    z, levels = body.vertices[:, 2] / build.height_m, body.joints[:, 2] / build.height_m
    arm, top = body.share_of(*ARMS), z > -clothes.hem
    wrist = levels[FOREARM] + (0.06 if clothes.short_sleeves else 0.01 - build.sizes["forearm"])
    legs_end = levels[THIGH] - (clothes.skirt or 1)
    bare = np.where(arm > 0.5, z < wrist, (z > levels[HEAD] - 0.06) | (z < legs_end))
    # Trouser legs hang straight, so they stand further from the ankle than from the knee.
    trousers = clothes.trouser_ease + np.interp(z, levels[[FOOT, SHANK]], [clothes.cuff - 0.024, 0])
    trunk = np.where(
        z > 0, clothes.top_ease * np.interp(z, levels[HEAD] - [0.16, 0.08], [0.7, 0.3]), trousers * 0.7
    )
    ease = np.where(bare, 0, arm * clothes.sleeve_ease + (1 - arm) * trunk)
    materials = np.where(bare, SKIN, np.where((arm > 0.5) | (top & (z > -0.05)), TOP, TROUSERS))
    return replace(body.inflated(ease * build.height_m), materials=materials[body.triangles].min(1))


def hanging(body: Mesh, clothes: Clothes, build: Build) -> Iterator[Mesh]:
    """Cloth that hangs free of the body: the top from the chest to its hem, and a skirt."""
    trunk = body.vertices[body.share_of(*ARMS) < 0.1] / build.height_m
    chest = 0.09 + 0.5 * build.sizes["back"]

    def section(z: float) -> np.ndarray:
        """The back, the front and the half width of the trunk at this height."""
        near = trunk[np.argsort(abs(trunk[:, 2] - z))[:40]]
        return np.array([near[:, 0].min(), near[:, 0].max(), abs(near[:, 1]).max()])

    outwards = np.array([-1, 1, 1])
    bust, waist, hips = section(chest), section(0.09), section(0)
    around = outwards * np.maximum(outwards * waist, outwards * hips)
    waist_drape = waist + clothes.drape * ((bust + around) / 2 - waist)
    ease = outwards * (0.003 + 0.7 * clothes.top_ease)
    rings = [(chest + 0.05, 0.75 * bust), (chest, bust + ease), (0.09, waist_drape + ease)]
    rings += [(0.0, around + ease)] * (clothes.hem > 0.02)
    rings += [(-clothes.hem, around + ease + outwards * clothes.flare)]
    yield _tube(body.joints, rings, build.height_m, TOP)
    if clothes.skirt:
        rings = [
            (0.08, waist),
            (0.0, 1.06 * around),
            (-clothes.skirt, 1.1 * around + 3 * outwards * clothes.flare),
        ]
        yield _tube(body.joints, rings, build.height_m, TROUSERS)


def _tube(joints: np.ndarray, rings: list[tuple[float, np.ndarray]], height_m: float, material: int) -> Mesh:
    """Cloth through `rings` from the top down, each a height and a section. Each side follows its thigh."""
    z = np.array([level for level, _ in reversed(rings)]).repeat(SIDES)
    back, front, half = np.array([section for _, section in reversed(rings)]).repeat(SIDES, 0).T
    turn = 2 * np.pi * (np.arange(len(z)) + 0.5) / SIDES
    ahead, left = (np.sign(wave) * abs(wave) ** SQUARENESS for wave in (np.cos(turn), np.sin(turn)))
    vertices = np.c_[(back + front + ahead * (front - back)) / 2, left * half, z] * height_m
    legs = np.interp(z, [-0.14, 0.02], [1, 0])
    on_left = legs * (0.5 + 0.8 * left).clip(0, 1)
    bones = np.c_[np.where(z > 0.05, CHEST, PELVIS), np.tile([THIGH, THIGH + 1], (len(z), 1))]
    triangles = tube_triangles(len(rings), SIDES)
    weights = np.c_[1 - legs, on_left, legs - on_left]
    return Mesh(joints, vertices, bones, weights, triangles, np.full(len(triangles), material))


def accessories(build: Build, clothes: Clothes, bag: str | None, side: int, rng: np.random.Generator) -> Mesh:
    """The shadow underfoot, the collar, the hood and the bag, as the ellipsoid figure has them."""
    return Mesh.of_figure(Figure.accessories(build, clothes, bag, side, rng), build.rest_joints())
