"""Gaits from recorded motion: CMU's motion-capture walks, retargeted to the simulator's bones.

Textbook curves vary each joint alone. In a recording, the sway of the trunk, the arms and the legs go
together as they do in people. docs/training.md says where the file comes from.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from os import PathLike
from pathlib import Path

import numpy as np
from scipy.signal import find_peaks
from scipy.spatial.transform import Rotation

from gaitcore.base.errors import GaitError
from gaitcore.simulate.gait import KEYS, LIMB_CURVES, LIMBS, MEANS, Gait
from gaitcore.simulate.skeleton import rotations

FPS = 60
TO_BODY_AXES = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]])  # from X to the left, Y up and Z forward
TRUNK_JOINTS = "Hips", "Spine1", "Head"
STRIDE_PROMINENCE_M = 0.2  # how far an ankle swings ahead of the hips, at the least, before a heel strike
MOST_TURN_DEGREES = 15  # in one cycle
OUTLIER_DISTANCE = 2  # times the median distance from the median walk; the rest go sideways or backwards
# A curve's level owes as much to how the markers were placed as to the person, so only this share is kept.
LEVEL_SHARE = 0.5


class RecordedGaits:
    """The mean cycle of each recorded walk.

    Parameters
    ----------
    assets
        A folder with `cmu-walks.npz`.

    Raises
    ------
    GaitError
        If the file is not there.
    """

    def __init__(self, assets: str | PathLike[str]) -> None:
        if not (path := Path(assets, "cmu-walks.npz")).is_file():
            raise GaitError(f"{path}: no such file; give the folder that docs/training.md describes")
        with np.load(path) as file:
            names, parents, offsets = [file[f"skeleton/{part}"] for part in ("names", "parent", "offset_m")]
            clips = sorted(name.removesuffix("/rotvec") for name in file if name.endswith("/rotvec"))
            walks = [
                list(_cycles(names, parents, offsets, file[f"{clip}/rotvec"], file[f"{clip}/root_m"]))
                for clip in clips
            ]
        curves = np.array([np.mean(cycles, 0) for cycles in walks if cycles])
        distances = np.linalg.norm(curves - np.median(curves, 0), axis=(1, 2))
        curves = curves[distances < OUTLIER_DISTANCE * np.median(distances)]
        curves = np.concatenate([curves, _mirrored(curves)])
        levels = curves.mean(2, keepdims=True)
        self.curves = curves - levels + MEANS.mean(1, keepdims=True) + LEVEL_SHARE * (levels - levels.mean(0))

    def gait(self, rng: np.random.Generator) -> Gait:
        """A new person's gait: a blend of two recordings, with departures of their own."""
        blend = np.average(rng.choice(self.curves, 2), 0, rng.dirichlet([1, 1]))
        return replace(gait := Gait.random(rng), curves=blend + 0.7 * (gait.curves - MEANS))


def _cycles(
    names: np.ndarray, parents: np.ndarray, offsets: np.ndarray, rotvecs: np.ndarray, root: np.ndarray
) -> Iterator[np.ndarray]:
    """The curves of `Gait` for each straight cycle of one recording."""
    local = Rotation.from_rotvec(rotvecs.reshape(-1, 3) @ TO_BODY_AXES.T).as_matrix()
    turns, joints = local.reshape(len(root), -1, 3, 3), np.zeros(rotvecs.shape)
    for joint, parent in enumerate(parents[1:], 1):
        joints[:, joint] = joints[:, parent] + turns[:, parent] @ (TO_BODY_AXES @ offsets[joint])
        turns[:, joint] = turns[:, parent] @ turns[:, joint]
    index, ground = {name: i for i, name in enumerate(names.tolist())}, root @ TO_BODY_AXES.T
    lead = np.vecdot(joints[:, index["LeftFoot"], :2], turns[:, 0, :2, 0])
    for first, last in pairwise(find_peaks(lead, prominence=STRIDE_PROMINENCE_M, distance=FPS // 2)[0]):
        east, north, _ = ground[last] - ground[first]
        unturn = rotations(np.array([0, 0, -np.degrees(np.arctan2(north, east))]))
        if abs(np.diff(_euler(unturn @ turns[[first, last], 0])[2])) < MOST_TURN_DEGREES:
            frames = np.linspace(first, last, KEYS, endpoint=False).round().astype(int)
            yield _curves(joints[frames] @ unturn.T, unturn @ turns[frames], index)


def _curves(joints: np.ndarray, turns: np.ndarray, index: dict[str, int]) -> np.ndarray:
    """(curves, KEYS) from the `joints` and `turns` at each key of a cycle that heads along +X."""

    def swing(side: str, start: str, end: str) -> tuple[np.ndarray, np.ndarray]:
        """Degrees forward from hanging straight down, and outward."""
        x, y, z = (joints[:, index[side + end]] - joints[:, index[side + start]]).T
        outward = np.arctan2(y if side == "Left" else -y, np.hypot(x, z))
        return np.degrees(np.arctan2(x, -z)), np.degrees(outward)

    rows = []
    for side, lag in (("Left", 0), ("Right", KEYS // 2)):
        thigh, thigh_out = swing(side, "UpLeg", "Leg")
        shank, shank_out = swing(side, "Leg", "Foot")
        foot, toe_out = swing(side, "Foot", "ToeBase")
        arm, arm_out = swing(side, "Arm", "ForeArm")
        forearm, forearm_out = swing(side, "ForeArm", "Hand")
        curves = {
            "thigh": thigh, "knee": thigh - shank, "ankle": foot - shank, "thigh_out": thigh_out,
            "shank_out": shank_out, "leg_turn": np.zeros(KEYS), "toe_out": toe_out, "arm": arm,
            "elbow": forearm - arm, "arm_out": arm_out, "forearm_out": forearm_out,
        }  # fmt: skip
        rows += [np.roll(curves[name], -lag) for name in LIMB_CURVES]
    return np.concatenate([rows, *(_euler(turns[:, index[name]]) for name in TRUNK_JOINTS)])


def _euler(turns: np.ndarray) -> np.ndarray:
    """Roll, pitch and yaw (3, n) in degrees: the inverse of `rotations`."""
    pitch, yaw = np.arctan2(turns[:, 2, 0], turns[:, 2, 2]), np.arctan2(-turns[:, 0, 1], turns[:, 1, 1])
    return np.degrees([np.arcsin(turns[:, 2, 1]), pitch, yaw])


def _mirrored(curves: np.ndarray) -> np.ndarray:
    """The same gaits (n, curves, KEYS) with left and right exchanged."""
    left, right, trunk = np.split(curves, [LIMBS, 2 * LIMBS], 1)
    signs = np.tile([-1, 1, -1], len(TRUNK_JOINTS))[:, None]
    return np.concatenate([right, left, signs * np.roll(trunk, KEYS // 2, 2)], 1)
