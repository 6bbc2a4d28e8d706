"""A walker, and one walk of theirs along a path."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gaitcore.base.errors import ArrayError
from gaitcore.geometry.camera import Camera
from gaitcore.simulate.figure import MATERIALS, Figure
from gaitcore.simulate.gait import PITCH, ROLL, YAW, Gait
from gaitcore.simulate.mesh import Mesh
from gaitcore.simulate.outfit import Clothes, Hair, Outfit
from gaitcore.simulate.skeleton import (
    ANCESTORS,
    ANKLE_HEIGHT,
    ARM,
    FOOT,
    FOREARM,
    GROUND,
    PARENTS,
    PELVIS,
    Build,
    rotations,
)  # fmt: skip

TURN_M = 0.4  # a corner is rounded over this far on each side
# In statures: the scale of the soft minimum over the soles' heights, so that weight shifts smoothly.
CONTACT_SOFTNESS = 0.012


@dataclass(frozen=True, eq=False)
class Motion:
    """One walk in the world, with its truth. Row i of each array is frame `start + i` of a film."""

    figure: Figure | Mesh
    colours: np.ndarray  # (materials, 3), BGR
    poses: np.ndarray  # (frames, bones, 3, 4), from each bone's axes to the world
    positions: np.ndarray  # (frames, 2), on the ground
    headings: np.ndarray  # (frames,), degrees anticlockwise from +X
    phases: np.ndarray  # (frames,), in cycles; the left heel strikes at whole numbers
    period: float  # frames per cycle of two steps
    height_m: float
    start: int = 0

    def __len__(self) -> int:
        return len(self.poses)

    def views(self, camera: Camera) -> np.ndarray:
        """Give the true view in each frame.

        Parameters
        ----------
        camera
            The one that sees the walk.

        Returns
        -------
        ndarray
            (frames,) degrees, from 0 to 360.
        """
        east, north = (camera.centre[:2] - self.positions).T
        return (np.degrees(np.arctan2(north, east)) - self.headings) % 360


@dataclass(frozen=True, eq=False)
class Walker:
    """A person: a build, a gait, hair and usual clothes."""

    seed: int
    build: Build
    gait: Gait
    hair: Hair
    clothes: Clothes
    colours: np.ndarray

    @classmethod
    def random(cls, seed: int) -> Walker:
        """Draw a person, with a body of ellipsoids.

        Parameters
        ----------
        seed
            The same one always gives the same person.

        Returns
        -------
        Walker
        """
        rng = np.random.default_rng([seed, 0])
        build = Build.random(rng)
        appearance = Hair.random(rng, build.female), Clothes.random(rng, build.female)
        return cls(
            seed, build, Gait.random(rng), *appearance, rng.integers(0, 110, (len(MATERIALS), 3), np.uint8)
        )

    def walk(
        self,
        path: ArrayLike,
        seed: int = 0,
        *,
        outfit: Outfit | None = None,
        pace: float = 1.0,
        fps: float = 25.0,
        start: int = 0,
    ) -> Motion:
        """Walk along a path.

        Parameters
        ----------
        path
            (points, 2) on the ground, in metres.
        seed
            Each gives another walk by the same person.
        outfit
            Departures from their usual clothes.
        pace
            Scales their natural speed, from 0.3 to 2.
        fps, start
            The film's frame rate, and the frame in which the walk begins.

        Returns
        -------
        Motion

        Raises
        ------
        ArrayError
            If the path has no length, or `pace` or `fps` is out of range.

        Examples
        --------
        >>> Walker.random(1).walk([(0, 0), (3, 0)]).poses.shape[1:]
        (14, 3, 4)
        """
        if not (0.3 <= pace <= 2 and 0 < fps <= 1000):
            raise ArrayError(f"pace is {pace} and fps {fps}; pace must be from 0.3 to 2, and fps up to 1000")
        rng = np.random.default_rng([self.seed, 1, seed])
        outfit, build = outfit or Outfit(), self.build
        clothes = Clothes.random(rng, build.female) if outfit.other_clothes else self.clothes
        clothes = clothes.under_coat(rng) if outfit.coat else clothes
        gait, side = self.gait.varied(rng, pace), int(rng.integers(2))
        period = gait.cycle_s * fps
        leg_m = (build.sizes["thigh"] + build.sizes["shank"]) * build.height_m
        positions, headings = _follow(path, gait.stride(leg_m) / period)

        cycles = np.arange(len(positions)) / period
        # No two strides are quite alike: timing and angles drift slowly.
        drift = np.sin(2 * np.pi * (np.outer(cycles, rng.uniform(0.15, 0.6, 2)) + rng.random(2)))
        phases = rng.random() + cycles + 0.012 * drift[:, 0]
        angles = gait.angles(phases)
        angles[:, PELVIS:] += drift[:, 1, None, None] * rng.normal(0, 1.0, angles[0, PELVIS:].shape)
        _carry(angles, outfit, side, rng)
        angles[..., ROLL] += build.rolls()
        angles[..., YAW] += headings[:, None]
        poses = standing_poses(
            build, rotations(angles), positions, gait.sway * np.sin(2 * np.pi * (phases - 0.05))
        )
        figure = self.dressed(clothes, outfit.bag, side, rng)
        return Motion(figure, self.colours, poses, positions, headings, phases, period, build.height_m, start)

    def dressed(
        self, clothes: Clothes, bag: str | None, side: int, rng: np.random.Generator
    ) -> Figure | Mesh:
        """What is drawn of this person. A `bag` is carried on the left (`side` 0) or the right (1)."""
        return Figure.dressed(self.build, self.hair, clothes, bag, side, rng)


def _follow(path: ArrayLike, step_m: float) -> tuple[np.ndarray, np.ndarray]:
    """Positions and headings every `step_m` along a path."""
    points = np.asarray(path, float)
    if points.shape[1:] != (2,) or len(points) < 2 or not 0 < np.ptp(points, axis=0).max() < np.inf:
        raise ArrayError(f"the path has shape {points.shape}; it must be two or more different (x, y) points")
    lengths = np.r_[0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()]
    along = np.arange(0, lengths[-1], step_m) + np.array([[-TURN_M], [0], [TURN_M]])
    behind, here, ahead = np.interp(along, lengths, points[:, 0] + 1j * points[:, 1])
    return np.c_[here.real, here.imag], np.angle(ahead - behind, deg=True)


def _carry(angles: np.ndarray, outfit: Outfit, side: int, rng: np.random.Generator) -> None:
    """Damp the swing of the arms that hold a load or its strap, or are in a coat's pockets."""
    if outfit.bag == "hand":
        sides, swing, bend = [side], rng.uniform(0.2, 0.7), 3.0
    elif outfit.bag == "box":
        sides, swing, bend = [0, 1], 0.1, rng.uniform(55, 85)
    elif outfit.bag == "umbrella":
        sides, swing, bend = [side], 0.1, rng.uniform(100, 130)
    elif outfit.bag == "shoulder" and rng.random() < 0.6:
        sides, swing, bend = [side], rng.uniform(0.1, 0.6), rng.choice([15, 25, 70, 140])
    elif outfit.coat and rng.random() < 0.1:
        sides, swing, bend = [0, 1], 0.15, 45.0
    else:
        return
    for held in sides:
        angles[:, ARM + held, PITCH] *= swing
        angles[:, FOREARM + held, PITCH] = angles[:, ARM + held, PITCH] + bend


def standing_poses(build: Build, turns: np.ndarray, positions: np.ndarray, sway: np.ndarray) -> np.ndarray:
    """Hang the bones from the pelvis, and stand the lower foot on the ground."""
    joints = ANCESTORS @ np.einsum("fbij,bj->fbi", turns[:, PARENTS], build.offsets())
    foot = build.sizes["foot"]
    soles = np.array([[-0.15 * foot, 0.65 * foot], [0, 0], [-ANKLE_HEIGHT] * 2])
    heights = joints[:, FOOT : FOOT + 2, 2:] + turns[:, FOOT : FOOT + 2, 2] @ soles
    joints[:, PELVIS:, 2] += (
        CONTACT_SOFTNESS * np.log(np.exp(-heights / CONTACT_SOFTNESS).sum((1, 2)) / 1.5)[:, None]
    )
    joints[:, PELVIS:] += (sway[:, None] * turns[:, GROUND, :, 1])[:, None]
    joints *= build.height_m
    joints[..., :2] += positions[:, None]
    return np.concatenate([turns, joints[..., None]], axis=-1, dtype=np.float32)
