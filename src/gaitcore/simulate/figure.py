"""A dressed body as limbs for the rasteriser: each is swept between two ellipsoids that ride on bones."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gaitcore.kernels.draw import draw_limbs
from gaitcore.simulate.outfit import Clothes, Hair
from gaitcore.simulate.skeleton import (
    ANKLE_HEIGHT,
    ARM,
    CHEST,
    FOOT,
    FOREARM,
    GROUND,
    HEAD,
    PELVIS,
    SHANK,
    THIGH,
    Build,
)  # fmt: skip

MATERIALS = SHADOW, SHOES, TROUSERS, TOP, SKIN, HAIR, BAG = range(7)
End = tuple[float, ...]  # bone, centre (3), radii (3), in statures
Limb = tuple[int, End, End]


@dataclass(frozen=True, eq=False)
class Figure:
    """A dressed body of ellipsoid limbs."""

    materials: np.ndarray  # (limbs,)
    bones: np.ndarray  # (limbs, 2)
    ends: np.ndarray  # (limbs, 2, 6), in metres

    @classmethod
    def dressed(
        cls, build: Build, hair: Hair, clothes: Clothes, bag: str | None, side: int, rng: np.random.Generator
    ) -> Figure:
        """A `bag` is carried on the left (`side` 0) or the right (1)."""
        size = build.sizes
        limbs = [_shadow(rng), *_legs(size, clothes), *_arms(size, clothes), *_trunk(size, clothes)]
        limbs += [*_neckwear(size, clothes), *_head(size, hair), *(_bag(size, bag, side, rng) if bag else ())]
        return cls.of_limbs(limbs, build.height_m)

    @classmethod
    def accessories(
        cls, build: Build, clothes: Clothes, bag: str | None, side: int, rng: np.random.Generator
    ) -> Figure:
        """The shadow, the collar, the hood and the bag alone."""
        size = build.sizes
        limbs = [_shadow(rng), *_neckwear(size, clothes), *(_bag(size, bag, side, rng) if bag else ())]
        return cls.of_limbs(limbs, build.height_m)

    @classmethod
    def of_limbs(cls, limbs: list[Limb], height_m: float) -> Figure:
        ends = np.array([limb[1:] for limb in limbs], np.float32)
        materials = np.array([limb[0] for limb in limbs])
        return cls(materials, ends[..., 0].astype(np.int32), ends[..., 1:] * height_m)

    def draw(self, size: tuple[int, int], poses: np.ndarray, shades: np.ndarray) -> np.ndarray:
        """Images (frames, height, width) in each material's shade; a material of shade 0 is left out.

        `poses` (frames, bones, 3, 4) take each bone's axes to homogeneous pixels of a (width, height) image.
        """
        return draw_limbs(size, poses, self.bones, self.ends, shades[self.materials])


def _ball(bone: int, z: float, radius: float, x: float = 0, y: float = 0) -> End:
    return bone, x, y, z, radius, radius, radius


def _chain(material: int, *ends: End) -> list[Limb]:
    return [(material, ends[i], ends[i + 1]) for i in range(len(ends) - 1)]


def _shadow(rng: np.random.Generator) -> Limb:
    x, y = rng.normal(0, 0.06, 2)
    return SHADOW, (GROUND, 0, 0, 0, 0.13, 0.08, 0.004), (GROUND, x, y, 0, 0.07, 0.07, 0.004)


def _legs(size: dict[str, float], clothes: Clothes) -> Iterator[Limb]:
    ease, calf, shoe = clothes.trouser_ease * (not clothes.skirt), size["calf_girth"], clothes.shoe
    cuff = 0.02 if clothes.skirt else clothes.cuff
    knee = 0.55 * calf + 0.28 * size["thigh_girth"] + ease
    for side in (0, 1):
        heel = (FOOT + side, -0.12 * size["foot"], 0, 0.022 - ANKLE_HEIGHT, 0.022, 0.02 * shoe, 0.023)
        toe = (FOOT + side, 0.58 * size["foot"], 0, 0.016 - ANKLE_HEIGHT, 0.03, 0.025 * shoe, 0.013 * shoe)
        yield from _chain(SHOES, heel, toe, _ball(FOOT + side, 0, 0.021 * shoe))
        yield from _chain(
            TROUSERS,
            _ball(THIGH + side, -0.02, size["thigh_girth"] + 0.5 * ease + 0.003),
            _ball(THIGH + side, -0.45 * size["thigh"], 0.88 * size["thigh_girth"] + ease, x=0.003),
            _ball(SHANK + side, 0, knee),
            _ball(SHANK + side, -0.33 * size["shank"], calf + 0.8 * ease, x=-0.005),
            (SHANK + side, 0, 0, 0.008 - size["shank"], cuff, 0.85 * cuff, 0.015),
        )


def _arms(size: dict[str, float], clothes: Clothes) -> Iterator[Limb]:
    girth, ease = size["arm_girth"], clothes.sleeve_ease
    material, cover = (SKIN, 0.0) if clothes.short_sleeves else (TOP, ease)
    for side in (0, 1):
        shoulder, elbow = (
            _ball(ARM + side, -0.006, girth + 0.7 * ease),
            _ball(FOREARM + side, 0, 0.85 * girth + cover),
        )
        wrist = _ball(FOREARM + side, 0.01 - size["forearm"], 0.6 * girth + 0.7 * cover)
        hand = (FOREARM + side, 0.004, 0, -0.045 - size["forearm"], 0.022, 0.014, 0.034)
        yield SKIN, _ball(FOREARM + side, -size["forearm"], 0.015), hand
        yield material, elbow, wrist
        yield from _chain(TOP, _ball(CHEST, size["back"], 0.024 + 0.5 * ease, x=-0.006), shoulder, elbow)


def _trunk(size: dict[str, float], clothes: Clothes) -> Iterator[Limb]:
    ease, back, curve = clothes.top_ease, size["back"], size["back_curve"]
    hip = np.array([size["hip_depth"], size["hip_width"]])
    chest = np.array([size["chest_depth"], size["chest_width"]]) + ease
    waist = np.array([size["waist_depth"], size["waist_width"]]) + 0.6 * ease
    belt = (CHEST, waist[0] - 0.056 - 0.6 * ease, 0, 0, *waist, 0.04)
    yield TROUSERS, (PELVIS, -0.008, 0, 0, *hip, 0.055), belt
    waist += clothes.drape * np.maximum((chest + hip + ease) / 2 - waist, 0)
    around = np.maximum(hip * (1 + min(clothes.hem, 0) * 2) + 0.5 * ease + clothes.flare, 0.97 * waist)
    yield from _chain(
        TOP,
        (PELVIS, -0.004, 0, -min(clothes.hem, 0.11), *around, 0.012),
        (CHEST, 0.6 * belt[1], 0, 0, *waist, 0.04),
        (CHEST, size["bust"] / 2 - 0.4 * curve, 0, 0.55 * back, chest[0] + size["bust"] / 2, chest[1], 0.06),
        (CHEST, -curve, 0, back - 0.045, 0.72 * chest[0], 0.92 * chest[1], 0.045),
    )
    for material, length in ((TROUSERS, clothes.skirt), (TOP, clothes.hem)):
        if length > 0.11:  # cloth this long swings with the thighs, and spans them
            radius = size["thigh_girth"] + 0.008 + clothes.flare
            left, right = ((THIGH + side, 0, 0, -length, 1.15 * radius, radius, 0.015) for side in (0, 1))
            seat = (PELVIS, -0.004, 0, -0.03, *around, 0.04)
            yield from _chain(material, seat, left, right, seat)


def _neckwear(size: dict[str, float], clothes: Clothes) -> Iterator[Limb]:
    back, curve, depth = size["back"], size["back_curve"], size["chest_depth"] + clothes.top_ease
    if clothes.collar:
        radius = size["neck_girth"] + clothes.collar
        yield (
            TOP,
            _ball(CHEST, back - 0.01, radius + 0.006, x=-0.01),
            (CHEST, -0.006, 0, back + 0.024, radius, radius, 0.012),
        )
    if clothes.hood:
        hood = (CHEST, -0.045 - curve, 0, back + 0.005, clothes.hood, 0.055, clothes.hood)
        yield TOP, hood, _ball(CHEST, back - 0.07, 0.02, x=-depth)


def _head(size: dict[str, float], hair: Hair) -> Iterator[Limb]:
    depth, width, height = size["head_depth"], size["head_width"], size["head_height"]
    girth, thick = size["neck_girth"], hair.thickness
    yield SKIN, _ball(CHEST, size["back"] - 0.005, girth, x=-0.002), _ball(HEAD, 0, 0.92 * girth, x=-0.004)
    skull = (HEAD, 0.006, 0, 0.52 * height, depth, width, 0.74 * height)
    yield SKIN, skull, (HEAD, 0.5 * depth, 0, -0.3 * height, 0.5 * depth, 0.68 * width, 0.4 * height)
    cap = (
        HEAD,
        0.003 + hair.crown / 2,
        0,
        0.66 * height,
        depth + thick,
        width + thick,
        0.62 * height + thick,
    )
    yield (
        HAIR,
        cap,
        (HEAD, 0.5 * depth + hair.fringe, 0, 0.85 * height, 0.45 * depth, 0.7 * width, 0.35 * height),
    )
    if hair.length:
        level = size["back"] + size["neck"] - hair.length
        yield HAIR, cap, (CHEST, -0.3 * hair.length - 0.005, 0, level, 0.036, width + thick, 0.02)
    if hair.tail:
        knot = _ball(HEAD, hair.tail_height, 0.018 + thick / 2, x=-depth - 0.006)
        yield HAIR, knot, _ball(HEAD, hair.tail_height - hair.tail, 0.012, x=-depth - 0.02)


def _bag(size: dict[str, float], kind: str, side: int, rng: np.random.Generator) -> Iterator[Limb]:
    left = 1 - 2 * side
    bottom: End
    long, thick, tall = rng.uniform((0.06, 0.02, 0.1), (0.115, 0.05, 0.19))
    if kind == "box":
        x, top = size["waist_depth"] + long, rng.uniform(0.05, 0.13)
        yield BAG, (CHEST, x, 0, top, long, 0.12, 0.01), (CHEST, x, 0, top - tall, long, 0.12, 0.01)
    elif kind == "umbrella":
        rim, y = size["back"] + rng.uniform(0.15, 0.22), left * 0.05
        yield BAG, _ball(CHEST, 0.4 * size["back"], 0.006, 0.12, 2 * y), _ball(CHEST, rim, 0.006, 0.04, y)
        yield BAG, (CHEST, 0.04, y, rim, 0.27, 0.27, 0.01), (CHEST, 0.04, y, rim + 0.06, 0.15, 0.15, 0.035)
    elif kind == "backpack":
        x, top = -size["chest_depth"] - thick - 0.005, size["back"] - rng.uniform(0.03, 0.1)
        bottom = (CHEST, x - 0.012, 0, top - tall - 0.02, thick + 0.014, 0.085, 0.035)
        yield BAG, (CHEST, x + 0.008, 0, top, thick, 0.07, 0.035), bottom
    elif kind == "hand":
        top = -size["forearm"] - rng.uniform(0.06, 0.12)
        mouth, bottom = ((FOREARM + side, 0, left * 0.01, z, long, thick, 0.015) for z in (top, top - tall))
        yield BAG, mouth, bottom
        yield BAG, _ball(FOREARM + side, -size["forearm"] - 0.04, 0.012), (*mouth[:4], long / 2, 0.01, 0.01)
    else:
        around, top = np.radians(rng.uniform(-65, 35)), rng.uniform(0.02, 0.17)  # 0 is at the side
        x = np.sin(around) * (size["hip_depth"] + 0.04)
        y = left * np.cos(around) * (size["hip_width"] + thick)
        radii = np.hypot(np.cos(around) * np.array([long, thick]), np.sin(around) * np.array([thick, long]))
        yield BAG, (PELVIS, x, y, top, *(0.9 * radii), 0.018), (PELVIS, x, 1.1 * y, top - tall, *radii, 0.018)
        strap = _ball(CHEST, size["back"] - 0.02, 0.01, y=rng.choice([-0.06, 0.08]) * left)
        yield BAG, strap, (PELVIS, x, y, top, *(radii * rng.uniform(0.1, 0.7)), 0.01)
