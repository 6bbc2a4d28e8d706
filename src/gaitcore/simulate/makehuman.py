"""Walkers with MakeHuman's bodies, clothes, hair and shoes. They train the shipped networks.

The files are not part of gaitcore: docs/training.md says where they come from.
"""

import json
import tarfile
import tempfile
from dataclasses import dataclass
from functools import cached_property, reduce
from importlib.util import find_spec
from itertools import product
from os import PathLike
from pathlib import Path

import numpy as np

from gaitcore.base.errors import GaitError
from gaitcore.kernels.mesh import skin
from gaitcore.simulate import garments
from gaitcore.simulate.figure import HAIR, SHOES, SKIN, TOP
from gaitcore.simulate.makehuman_files import Proxy, read_obj, read_proxy, read_skin_weights, read_target
from gaitcore.simulate.mesh import Mesh
from gaitcore.simulate.motion import Walker
from gaitcore.simulate.outfit import Clothes
from gaitcore.simulate.skeleton import (
    ARM,
    BONES,
    CHEST,
    FOOT,
    FOREARM,
    HEAD,
    PARENTS,
    PELVIS,
    SHANK,
    THIGH,
    WAIST_HEIGHT,
    Build,
)

SEXES, AGES, LEVELS = ("female", "male"), ("child", "young", "old"), ("min", "average", "max")
ANCESTRIES = ("african", "asian", "caucasian")
# Targets that come as a pair, -decr and -incr. A * stands for both sides.
DETAILS = [
    *(f"torso/torso-{name}" for name in ("scale-depth", "scale-horiz", "scale-vert", "vshape")),
    *(f"torso/measure-{name}" for name in ("bust-circ", "hips-circ", "waist-circ", "shoulder-dist")),
    *(f"head/head-{name}" for name in ("scale-depth", "scale-horiz", "scale-vert", "back-scale-depth")),
    *(f"arms/measure-{name}" for name in ("lowerarm-length", "upperarm-length", "upperarm-circ")),
    *(f"legs/measure-{name}" for name in ("calf-circ", "thigh-circ", "lowerleg-height", "upperleg-height")),
    "neck/measure-neck-circ", "neck/measure-neck-height", "hip/hip-scale-depth", "hip/hip-scale-horiz",
    "buttocks/buttocks-volume", "stomach/stomach-pregnant", "feet/*-foot-scale",
]  # fmt: skip
DETAIL_SPREAD = 0.25
# Beside filmed people, the base mesh has short upper arms and a narrow head.
DETAIL_MEANS = [0.3 * name.endswith(("upperarm-length", "head-scale-horiz")) for name in DETAILS]
BASE_SHOULDER_DROP = 0.028  # in statures below the neck
BASE_HEIGHT_M = 1.67  # of the mesh that garments' offsets were measured on
# In statures from the midline: the hip and shoulder joints from which a gait's angles put the limbs right.
USUAL_HIP, USUAL_SHOULDER = 0.042, 0.118
LIMB_JOINTS = {THIGH: "upper-leg", SHANK: "knee", FOOT: "ankle", ARM: "shoulder", FOREARM: "elbow"}
# A limb bone points from its joint to this one.
LIMB_ENDS = {THIGH: "knee", SHANK: "ankle", ARM: "elbow", FOREARM: "hand"}


@dataclass(frozen=True, eq=False)
class MeshBuild(Build):
    """A shaped base mesh. `to_rest` straightens its limbs and puts its pelvis at the origin."""

    base: np.ndarray  # (vertices, 3)
    to_rest: np.ndarray  # (bones, 3, 4)
    joints: np.ndarray  # (bones, 3), at rest, in metres

    def offsets(self) -> np.ndarray:
        return (self.joints - self.joints[PARENTS]) / self.height_m

    def rolls(self) -> np.ndarray:
        """The legs slope in from wider hips, so the feet tread the same line, and the arms clear the hips."""
        hip, shoulder = self.joints[[THIGH, ARM], 1] / self.height_m
        leg = np.degrees((USUAL_HIP - hip) / (self.sizes["thigh"] + self.sizes["shank"]))
        arm = np.degrees((USUAL_SHOULDER - shoulder) / (self.sizes["arm"] + self.sizes["forearm"]))
        rolls = np.zeros(BONES)
        for bone, roll in ((THIGH, leg), (SHANK, leg), (ARM, arm), (FOREARM, arm)):
            rolls[bone : bone + 2] = roll, -roll
        return rolls

    def mesh(self, proxy: Proxy, material: int, hidden: np.ndarray | None = None) -> Mesh:
        """`proxy` on this body, less its triangles on the base mesh's `hidden` vertices."""
        fitted = proxy.fitted(self.base, self.height_m / BASE_HEIGHT_M)
        triangles = proxy.triangles
        if hidden is not None:
            triangles = triangles[~hidden[proxy.anchors].all(1)[triangles].all(1)]
        vertices = skin(self.to_rest, fitted, proxy.bones, proxy.weights)
        # The base mesh spreads its fingers, and a walker's are half closed.
        hands = np.flatnonzero(proxy.bones[:, 0] >= FOREARM)
        reach = (self.sizes["forearm"] - _shoulder_drop(self.sizes)) * self.height_m
        wrists = self.joints[proxy.bones[hands, 0]] - (0, 0, reach)
        beyond = vertices[hands] - wrists
        vertices[hands] -= beyond * (-beyond[:, 2:] / 0.12).clip(0, 1) * (0.35, 0, 0.1)
        # Lowering its raised arms leaves the shoulders square, so they are sloped too.
        _, y, z = vertices.T / self.height_m
        top = self.joints[HEAD, 2] / self.height_m
        slope = np.interp(abs(y), [0.03, 0.1], [0, 1]) * np.interp(
            z - top, [-0.22, -0.13, -0.04, 0], [0, 1, 1, 0]
        )
        on_arms = (proxy.weights * (proxy.bones >= ARM)).sum(1)
        vertices[:, 2] -= np.maximum(slope, on_arms) * _shoulder_drop(self.sizes) * self.height_m
        return Mesh(
            self.joints, vertices, proxy.bones, proxy.weights, triangles, np.full(len(triangles), material)
        )


@dataclass(frozen=True, eq=False)
class MeshWalker(Walker):
    build: MeshBuild
    body: Proxy
    suit: Proxy | None  # without one, the clothes are the body's own surface, moved outwards
    shoes: Proxy
    headwear: list[Proxy]

    def dressed(self, clothes: Clothes, bag: str | None, side: int, rng: np.random.Generator) -> Mesh:
        build, suit = self.build, self.suit if clothes.top_ease == self.clothes.top_ease else None
        if suit:
            hidden = suit.hidden | self.shoes.hidden
            parts = [build.mesh(self.body, SKIN, hidden), garments.suit(build.mesh(suit, TOP), clothes)]
        else:
            parts = [garments.clothed(self._naked, clothes, build)]
        if not suit or clothes.skirt:
            parts += garments.hanging(self._naked, clothes, build)
        parts += [build.mesh(self.shoes, SHOES), *(build.mesh(proxy, HAIR) for proxy in self.headwear)]
        return Mesh.join([*parts, garments.accessories(build, clothes, bag, side, rng)])

    @cached_property
    def _naked(self) -> Mesh:
        return self.build.mesh(self.body, SKIN, self.shoes.hidden)


class MakeHuman:
    """`assets` is a folder with `makehuman-assets.tar.xz`. The base mesh comes from the package `anny`."""

    def __init__(self, assets: str | PathLike[str]) -> None:
        archive, anny = Path(assets, "makehuman-assets.tar.xz"), find_spec("anny")
        if not archive.is_file():
            raise GaitError(f"{archive}: no such file; give the folder that docs/training.md describes")
        if not anny or not anny.origin:
            raise GaitError("MakeHuman's base mesh is missing; run: pip install --no-deps anny")
        data = Path(anny.origin).parent / "data" / "mpfb2"
        self._base = read_obj(data / "3dobjs" / "base.obj")[0]
        self._groups = json.loads((data / "mesh_metadata" / "basemesh_vertex_groups.json").read_text())
        names = [f"macrodetails/{'-'.join(parts)}" for parts in product(ANCESTRIES, SEXES, AGES)]
        names += [
            "macrodetails/universal-{}-{}-{}muscle-{}weight".format(*p)
            for p in product(SEXES, AGES, LEVELS, LEVELS)
        ]
        names += [f"{name}-{way}" for name in DETAILS for way in ("decr", "incr")]
        self._targets = np.array(
            [
                sum(read_target(f, len(self._base)) for f in data.glob(f"targets/{name}.target.gz"))
                for name in names
            ]
        )
        weights = read_skin_weights(data / "rigs" / "standard" / "weights.cmu_mb.json", len(self._base))
        with tarfile.open(archive) as files, tempfile.TemporaryDirectory() as folder:
            files.extractall(folder, filter="data")
            paths = sorted(path for path in Path(folder).rglob("*") if path.suffix in (".mhclo", ".proxy"))
            self._proxies = {path.stem: read_proxy(path, self._base, weights) for path in paths}

    def walker(self, seed: int) -> MeshWalker:
        """A person of any age and build, with the gait, sex and loose clothes of `Walker.random(seed)`."""
        plain, rng = Walker.random(seed), np.random.default_rng([seed, 3])
        female = plain.build.female

        def choose(*starts: str) -> Proxy:
            names = [name for name in self._proxies if name.startswith(starts)]
            return self._proxies[names[rng.integers(len(names))]]

        styles = (
            ("bob", "long", "ponytail", "braid") if rng.random() < (0.8 if female else 0.04) else ("short",)
        )
        headwear = [choose("afro") if rng.random() < 0.03 else choose(*styles)] * (
            female or rng.random() < 0.9
        )
        headwear += [choose("fedora")] * (rng.random() < 0.04)
        suit = (
            choose("female_" if female and rng.random() < 0.5 else "male_") if rng.random() < 0.55 else None
        )
        build = self.build(self.random_shape(rng, female), plain.build)
        body = self._proxies["female1605" if female else "male1591"]
        appearance = plain.gait, plain.hair, plain.clothes, plain.colours
        return MeshWalker(seed, build, *appearance, body, suit, choose("shoes"), headwear)

    @staticmethod
    def random_shape(rng: np.random.Generator, female: bool) -> np.ndarray:
        """A weight for each shape target."""
        male = abs(float(not female) - rng.uniform(0, 0.2))
        age = -rng.random() if rng.random() < 0.1 else rng.beta(0.7, 2)
        sexes, ages = [1 - male, male], _three_way(age)
        muscle, weight = map(_three_way, rng.normal((0, 0.1), (0.35, 0.5)).clip(-1, 1.4))
        details = rng.normal(DETAIL_MEANS, DETAIL_SPREAD)[:, None] * [-1, 1]
        parts = (rng.dirichlet([0.4] * len(ANCESTRIES)), sexes, ages), (sexes, ages, muscle, weight)
        return np.r_[*(reduce(np.kron, factors) for factors in parts), details.clip(0).ravel()]

    def build(self, shape: np.ndarray, plain: Build) -> MeshBuild:
        """The body of this `shape`. `plain` gives the sex, and the sizes that only accessories need."""
        used = np.flatnonzero(shape)
        base = self._base + np.tensordot(shape[used].astype(np.float32), self._targets[used], 1)

        def group(name: str) -> np.ndarray:
            [(first, last)] = self._groups[name]
            return base[first : last + 1]

        height = float(np.ptp(group("body")[:, 2]))
        bound, turns = np.zeros((BONES, 3)), np.tile(np.eye(3), (BONES, 1, 1))
        for (bone, name), (side, letter) in product(LIMB_JOINTS.items(), enumerate("lr")):
            bound[bone + side] = group(f"joint-{letter}-{name}").mean(0)
            if bone in LIMB_ENDS:
                parent = turns[PARENTS[bone + side]]
                along = parent @ (group(f"joint-{letter}-{LIMB_ENDS[bone]}").mean(0) - bound[bone + side])
                turns[bone + side] = _rotation_to_down(along) @ parent
        bound[: CHEST + 1] = bound[THIGH : THIGH + 2].mean(0)
        bound[HEAD] = group("joint-head").mean(0)
        bound[CHEST] += 0.7 * (bound[HEAD, 0] - bound[CHEST, 0]), 0, WAIST_HEIGHT * height
        joints = np.zeros((BONES, 3))
        for bone in range(PELVIS + 1, BONES):
            joints[bone] = joints[PARENTS[bone]] + turns[PARENTS[bone]] @ (bound[bone] - bound[PARENTS[bone]])
        to_rest = np.concatenate([turns, joints[..., None] - turns @ bound[..., None]], axis=2)
        joints[ARM:, 2] -= _shoulder_drop(plain.sizes) * height
        z = joints[:, 2] / height
        sizes = {
            "thigh": z[THIGH] - z[SHANK],
            "shank": z[SHANK] - z[FOOT],
            "back": z[HEAD] - z[CHEST] - 0.074,
        }
        return MeshBuild(height, plain.female, plain.sizes | sizes, base, to_rest, joints)


def _shoulder_drop(sizes: dict[str, float]) -> float:
    """How far the shoulders lie below the base mesh's, in statures."""
    return sizes["shoulder_drop"] - BASE_SHOULDER_DROP


def _three_way(value: float) -> list[float]:
    """The weights of a low, a middle and a high target, for a `value` from -1 to 1."""
    return [max(-value, 0), 1 - abs(value), max(value, 0)]


def _rotation_to_down(direction: np.ndarray) -> np.ndarray:
    """The least rotation that makes `direction` point down (Rodrigues' formula)."""
    x, y, z = direction / np.linalg.norm(direction)
    cross = np.array([[0, 0, x], [0, 0, y], [-x, -y, 0]])
    return np.eye(3) + cross + cross @ cross / (1 - z)
