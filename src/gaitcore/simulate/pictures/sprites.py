"""People in many poses, and things that are painted like people and are none."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from gaitcore.simulate.figure import BAG, SHOES, Figure, Limb
from gaitcore.simulate.gait import PITCH, ROLL
from gaitcore.simulate.mesh import Mesh
from gaitcore.simulate.motion import Walker, standing_poses
from gaitcore.simulate.outfit import BAGS
from gaitcore.simulate.pictures.shading import sprite
from gaitcore.simulate.pictures.textures import log_uniform
from gaitcore.simulate.skeleton import ARM, BONES, CHEST, FOOT, FOREARM, HEAD, SHANK, THIGH, rotations


def people(
    rng: Generator, walker: Walker, textures: Sequence[np.ndarray], count: int
) -> Iterator[np.ndarray]:
    """Sprites of `walker` in one cut of clothes, each with its own pose, colours and light."""
    clothes = walker.clothes.under_coat(rng) if rng.random() < 0.3 else walker.clothes
    bag = str(rng.choice(BAGS)) if rng.random() < 0.35 else None
    figure = walker.dressed(clothes, bag, int(rng.integers(2)), rng)
    mesh = figure if isinstance(figure, Mesh) else Mesh.of_figure(figure, walker.build.rest_joints())
    for angles in walker.gait.varied(rng, rng.uniform(0.6, 1.5)).angles(rng.random(count)):
        turns = rotations(_varied(rng, angles)[None])
        yield sprite(
            rng, mesh, standing_poses(walker.build, turns, np.zeros((1, 2)), np.zeros(1))[0], textures
        )


def _varied(rng: Generator, angles: np.ndarray) -> np.ndarray:
    """A walking pose (bones, 3) as it is, or standing, running or seated, with the arms anywhere."""
    kind, legs = rng.random(), slice(THIGH, FOOT + 2)
    if kind < 0.17:
        angles[legs, PITCH] *= rng.uniform(0, 0.3)
        angles[THIGH : SHANK + 2, ROLL] += np.array([1, -1, 1, -1]) * rng.uniform(0, 8)
    elif kind < 0.22:
        angles[legs, PITCH] *= 1.4
        angles[FOREARM:, PITCH] += 60
    elif kind < 0.245:
        angles[legs, PITCH] = rng.normal([85, 85, 0, 0, 0, 0], 9)
        angles[ARM:, PITCH] = rng.normal([15, 15, 65, 65], 12)
    for side, left in enumerate((1, -1)):
        if (gesture := rng.random()) < 0.22:  # a phone, a strap or a pocket
            angles[ARM + side, :2] = left * rng.uniform(3, 22), rng.uniform(-20, 25)
            angles[FOREARM + side, :2] = -left * rng.uniform(0, 40), rng.uniform(20, 165)
        elif gesture < 0.25:
            angles[[ARM + side, FOREARM + side], :2] = rng.uniform(0, (90, 140), (2, 2)) * (left, 1)
    angles[CHEST : HEAD + 1] += rng.normal(0, [(2, 4, 6), (4, 9, 20)])
    angles[THIGH:] += rng.normal(0, 2, angles[THIGH:].shape)
    return angles


def distractor(rng: Generator, textures: Sequence[np.ndarray]) -> np.ndarray:
    """A sprite of an animal, a vehicle, a stack of shapes or a tangle of them."""
    limbs: list[Limb] = []

    def limb(start: ArrayLike, end: ArrayLike, radii: ArrayLike, material: int | None = None) -> None:
        one, other = ((0, *np.array(at), *(np.full(3, radii) * rng.uniform(0.7, 1.2))) for at in (start, end))
        limbs.append((int(rng.integers(SHOES, BAG + 1)) if material is None else material, one, other))

    kind, coat = rng.random(), int(rng.integers(SHOES, BAG + 1))
    if kind < 0.3:
        long, girth, high = rng.uniform((0.25, 0.1, 0.3), (0.5, 0.22, 0.7))
        head = np.array([long + 0.2, rng.normal(0, 0.08), high + rng.uniform(-0.25, 0.3)])
        limb((-long, 0, high), (long, 0, high), girth, coat)
        limb((long, 0, high), head, 0.7 * girth, coat)
        limb(head, head + np.array([0.15, 0, -0.08]), 0.45 * girth, coat)
        limb((-long, 0, high), rng.normal((-long - 0.3, 0, high), 0.12), 0.03, coat)
        for x, y in (long, 0.1), (long, -0.1), (-long, 0.1), (-long, -0.1):
            limb((x, y, high), (x + rng.normal(0, 0.12), y, 0), 0.35 * girth, coat)
    elif kind < 0.5:
        for y in -0.4, 0.4:
            limb((-1.4, y, 0.6), (1.4, y, 0.6), (0.5, 0.45, 0.35), coat)
            limb((-0.8, y, 1.05), (0.3, y, 1.05), (0.6, 0.35, 0.4))
            for x in -1.1, 1.1:
                limb((x, 1.9 * y, 0.3), (x, 2 * y, 0.3), (0.33, 0.1, 0.33), SHOES)
    elif kind < 0.75:
        levels = np.sort(rng.uniform(0, 1.8, rng.integers(3, 7)))
        for low, high in pairwise(levels):
            limb(
                (0, 0, low),
                (*rng.normal(0, 0.03, 2), high),
                np.array([1, 1, 0.3]) * log_uniform(rng, 0.03, 0.35),
            )
    else:
        joints = [np.zeros(3)]
        for _ in range(rng.integers(2, 10)):
            start = joints[rng.integers(len(joints))]
            joints.append(start + rng.normal(0, (0.25, 0.25, 0.4)))
            limb(start, joints[-1], log_uniform(rng, 0.02, 0.25))
    mesh = Mesh.of_figure(Figure.of_limbs(limbs, 1), np.zeros((BONES, 3)))
    return sprite(rng, mesh, np.tile(np.eye(3, 4), (BONES, 1, 1)), textures)
