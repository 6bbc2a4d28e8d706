"""Simulated clips, good and poor, from which the quality's networks learn."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaitcore import kernels
from gaitcore.freeview.cues import FIGURES
from gaitcore.geometry.camera import Camera
from gaitcore.models.training.quality.spoiling import flawed, spoilt, varied
from gaitcore.simulate import BAGS, Motion, Outfit, Walker, close_up
from gaitcore.simulate.motion import standing_poses
from gaitcore.simulate.skeleton import ARM, CHEST, FOOT, FOREARM, GROUND, HEAD, SHANK, THIGH, rotations

FIRST_SEED = 3 * 10**12  # far from the walkers of the tests and of the other networks
PEOPLE = 3  # who walk each scene's path, so that one can take another's place
SPOILT_FRAMES = 4  # of each kind that a walk lends itself to
FAULT_SHARES = np.array([3, 2, 1.5, 2, 1.5, 1.5, 1, 1.5]) / 14  # of FIGURES[1:]
# The share of scenes in which people turn, and the sharpest turn in degrees a metre.
TURNING, SHARPEST_TURN = 0.35, 65
CORNERS = 0.15  # the share in which they round a corner or turn back


class Clip(NamedTuple):
    bits: np.ndarray  # (n, 64) aligned frames
    views: np.ndarray  # (n,) degrees
    phases: np.ndarray  # (n,) cycles; NaN for someone who does not walk
    period: float
    fps: float


class Scene(NamedTuple):
    """What one camera filmed."""

    walks: list[Clip]  # by different people
    idle: Clip  # one of them stands, sits or gestures
    spoilt: np.ndarray  # (n, 64) aligned frames that show no whole, upright person
    figures: np.ndarray  # (n,): what each shows, as an index of FIGURES


def simulated_scene(number: int, walker_of: Callable[[int], Walker] = Walker.random) -> Scene:
    """A random path, camera and kind of mask, with people whom `walker_of` makes from seeds."""
    rng = np.random.default_rng([FIRST_SEED, number])
    path, camera = random_path(rng), random_camera(rng)
    fps, pace = rng.choice([10, 12, 15, 20, 25], p=[0.3, 0.25, 0.2, 0.1, 0.15]), rng.uniform(0.6, 1.25)
    stature, faults, style = int(rng.uniform(6.5, 10.5) ** 2), 1.4 * rng.random() ** 1.5, rng.integers(2**32)

    def filmed(motion: Motion) -> np.ndarray:
        masks = close_up(motion, camera, stature, faults=faults, seed=int(rng.integers(2**32)))
        return varied(np.pad(masks, ((0, 0), (stature // 10, 0), (0, 0))), np.random.default_rng(style))

    def clip(motion: Motion, masks: np.ndarray) -> Clip:
        masks = flawed(masks, rng) if rng.random() < 0.25 * faults else masks
        bits = kernels.align_silhouettes(masks).bits
        return Clip(bits, motion.views(camera), motion.phases, motion.period, float(fps))

    walks, films = [], []
    for person in range(PEOPLE):
        walker = walker_of(FIRST_SEED + PEOPLE * number + person)
        outfit = Outfit(rng.random() < 0.2, rng.choice(BAGS) if rng.random() < 0.25 else None)
        motion = walker.walk(path, outfit=outfit, pace=pace * rng.lognormal(0, 0.05), fps=fps)
        motion = gesturing(motion, walker, fps, rng)
        films.append(filmed(motion))
        walks.append(clip(motion, films[-1]))
    idle = _idle(motion, walker, fps, rng)
    figures, frames = 1 + rng.choice(len(FAULT_SHARES), 3 * PEOPLE, p=FAULT_SHARES), []
    for index, figure in enumerate(figures):
        own, others = (rng.choice(films[(index + k) % PEOPLE], SPOILT_FRAMES) for k in (0, 1))
        frames.append(kernels.align_silhouettes(spoilt(own, FIGURES[figure], others, rng)).bits)
    return Scene(walks, clip(idle, filmed(idle)), np.concatenate(frames), figures.repeat(SPOILT_FRAMES))


def random_path(rng: np.random.Generator) -> np.ndarray:
    """A line, an arc or a corner about the origin, two or three cycles long."""
    along = np.linspace(-0.5, 0.5, 40) * rng.uniform(2.8, 4.2)
    bend = np.radians(rng.uniform(-1, 1) * SHARPEST_TURN) * (rng.random() < TURNING)
    corner = rng.uniform(-0.5, 0.5) * np.pi * (rng.random() < CORNERS)
    headings = bend * along + corner * np.tanh((along - rng.normal(0, 0.4)) / rng.uniform(0.15, 0.5))
    points = np.exp(1j * headings).cumsum() * (along[1] - along[0])
    points -= points.mean()
    return np.c_[points.real, points.imag]


def random_camera(rng: np.random.Generator) -> Camera:
    """Level or steep, a little askew, and with pixels that are not quite square."""
    distance = 3.8 * 3 ** rng.random()
    # Walks at and away from the camera are the hardest, and common in corridors.
    bearing = np.pi * rng.integers(2) + rng.normal(0, 0.1) if rng.random() < 0.2 else 2 * np.pi * rng.random()
    height = 1 + distance * rng.uniform(0.1, 1) if rng.random() < 0.3 else rng.uniform(0.6, 2)
    position = distance * np.cos(bearing), distance * np.sin(bearing), height
    camera = Camera.looking_at(position, (*rng.normal(0, 0.08 * distance, 2), 0.9), (640, 480), 50)
    askew = rotations(np.array([0, 0, rng.normal(0, 2.5)]))
    matrix = np.diag([rng.lognormal(0.03, 0.07), 1, 1]) @ camera.matrix
    return replace(
        camera, matrix=matrix, rotation=askew @ camera.rotation, translation=askew @ camera.translation
    )


def gesturing(motion: Motion, walker: Walker, fps: float, rng: np.random.Generator) -> Motion:
    """`motion`, in which the walker may also hold or wave something, and look about."""
    arms = _arms(len(motion), fps, rng.random() < 0.25, rng) if rng.random() < 0.3 else {}
    return _reposed(motion, walker, arms | (_glances(len(motion), fps, rng) if rng.random() < 0.4 else {}))


def _reposed(motion: Motion, walker: Walker, angles: dict[int, np.ndarray]) -> Motion:
    """`motion` with some bones at other `angles` (frames, 3) to the heading."""
    if not angles:
        return motion
    turns = motion.poses[..., :3].copy()
    for bone, degrees in angles.items():
        turns[:, bone] = turns[:, GROUND] @ rotations(degrees)
    return replace(motion, poses=standing_poses(walker.build, turns, motion.positions, np.zeros(len(motion))))


def _arms(count: int, fps: float, waving: bool, rng: np.random.Generator) -> dict[int, np.ndarray]:
    """Hands on the hips, at a phone or in the air, from the start or from some moment on."""
    seconds, angles = np.arange(count)[:, None] / fps, {}
    wave = np.sin(2 * np.pi * (seconds * rng.uniform(0.5, 2) + rng.random())) * waving
    raised = np.clip((seconds - rng.uniform(-3, 2)) / rng.uniform(0.3, 0.8), 0, 1)
    for side in rng.permutation(2)[: rng.integers(1, 3)]:
        outwards = np.array([1 - 2 * side, 1, 0])
        arm = rng.uniform((0, -30, 0), (150, 60, 0) if waving else (45, 30, 0))
        forearm = rng.uniform((-50, 0, 0), (170, 60, 0) if waving else (20, 150, 0))
        for bone, held in (ARM, arm), (FOREARM, forearm):
            angles[bone + side] = outwards * ((7, 0, 0) + raised * (held + wave * rng.normal(0, 30, 3)))
    return angles


def _glances(count: int, fps: float, rng: np.random.Generator) -> dict[int, np.ndarray]:
    """The head turns and nods, and sometimes the trunk stoops."""
    moments = rng.uniform(0.25, 0.8, 16).cumsum() - 0.5
    keys = rng.normal(0, (3, 12, 30), (8, 3)).repeat(2, 0)
    head = np.transpose([np.interp(np.arange(count) / fps, moments, key) for key in keys.T])
    stoop = np.array([0, -rng.exponential(7), 0]) if rng.random() < 0.4 else None
    return {HEAD: head} if stoop is None else {HEAD: head + stoop, CHEST: 0.3 * head + stoop}


def _idle(motion: Motion, walker: Walker, fps: float, rng: np.random.Generator) -> Motion:
    """The walker stays in one place, and stands, freezes in a stride, sits, bows, squats or jumps."""
    count = min(len(motion), 32)
    rows = np.full(count, rng.integers(len(motion)))
    frozen = {name: getattr(motion, name)[rows] for name in ("poses", "positions", "headings")}
    motion = replace(motion, **frozen, phases=np.full(count, np.nan))
    seconds = np.arange(count)[:, None] / fps
    wave = (1 + np.sin(2 * np.pi * (seconds * rng.uniform(0.3, 1.3) + rng.random()))) / 2
    roll, pitch = np.eye(3)[:2]
    action = rng.choice(
        ["stand", "freeze", "sit", "bow", "squat", "jump"], p=[0.45, 0.25, 0.06, 0.08, 0.08, 0.08]
    )
    angles = _arms(count, fps, rng.random() < 0.7, rng)
    angles[CHEST] = angles[HEAD] = wave * (
        rng.normal(0, 2, 3) - pitch * rng.uniform(20, 70) * (action == "bow")
    )
    bent = {"sit": 85 + 0 * wave, "squat": rng.uniform(25, 70) * wave}.get(action, 0 * wave)
    apart = rng.uniform(-2, 6) + wave * rng.uniform(8, 20) * (action == "jump")
    sway = wave * rng.normal(0, 1, 3)
    for side in () if action == "freeze" else (0, 1):
        leg = (1 - 2 * side) * apart * roll + rng.normal(0, 4) * pitch + sway
        angles[THIGH + side] = leg + bent * pitch
        angles[SHANK + side] = leg - 0.6 * bent * pitch * (action == "squat")
        angles[FOOT + side] = 0 * leg + (0, 0, (1 - 2 * side) * rng.uniform(0, 25))
    return _reposed(motion, walker, angles)
