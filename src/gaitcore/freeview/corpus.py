"""Simulated walks to train on, filmed from anywhere that a camera may plausibly stand."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaitcore import kernels
from gaitcore.freeview.segment import Segment
from gaitcore.geometry.camera import Camera
from gaitcore.simulate import Outfit, Walker, close_up
from gaitcore.simulate.faults import Faults
from gaitcore.simulate.figure import SHADOW
from gaitcore.simulate.skeleton import rotations

# The shares of cameras that are mounted high, that see the walker's right, and that use a segmenter.
# Folding mirrors a person's lopsidedness. Most walks keep it, so that it counts for something, not for all.
HIGH, FROM_THE_RIGHT, SEGMENTED = 0.14, 0.08, 0.2
STEEPEST_DEGREES = 45
SHADOWED = 0.2  # the share of the other cameras whose masks keep the shadow
# The shares of walks in a coat, in other clothes, at another pace, round a bend, and cut to a few frames.
COAT, OTHER_CLOTHES, OTHER_PACE, TURNING, SHORT = 0.17, 0.04, 0.1, 0.07, 0.02
LOADS = {None: 0.77, "shoulder": 0.125, "backpack": 0.055, "hand": 0.036, "box": 0.01, "umbrella": 0.004}
# So few frames over two or three cycles cost what one cycle does, and keep a long walk's blur of views.
FRAMES, LEAST_FRAMES_PER_CYCLE = 32, 12
USUAL_SPEED = 1.25  # in metres a second


class Viewpoint(NamedTuple):
    """A camera beside a path that runs along +X through the origin, and how its masks are made."""

    view: float  # folded, 0-180
    from_the_right: bool
    camera: Camera
    stature_px: int
    faults: Faults
    fault_level: float | None  # of background subtraction; None for a segmenter
    path_m: float

    @classmethod
    def random(cls, rng: np.random.Generator, lowest: float = -10, highest: float = 190) -> Viewpoint:
        """One at a view from `lowest` to `highest` degrees; those beyond 0 and 180 are clipped."""
        high, right, segmented = (rng.random(3) < (HIGH, FROM_THE_RIGHT, SEGMENTED)).tolist()
        view = float(np.clip(rng.uniform(lowest, highest), 0, 180))
        level = None if segmented else 0.1 + rng.beta(1.3, 2.6)
        faults = Faults.of_segmenter(rng) if level is None else _subtraction(rng, level)
        camera = _camera(-view if right else view, high, rng)
        return cls(view, right, camera, int(rng.integers(70, 116)), faults, level, rng.uniform(2.5, 3.9))

    def faults_for_a_walk(self, rng: np.random.Generator) -> Faults:
        """This camera's faults, with holes that depend on the colours that the walker wears."""
        if self.fault_level is None:
            return self.faults
        own = Faults.random(rng, self.fault_level)
        above_threshold = (own.contrasts.astype(int) - own.threshold + self.faults.threshold).clip(0, 255)
        contrasts = np.where(np.isin(own.contrasts, (0, 255)), own.contrasts, above_threshold)
        contrasts[SHADOW] = self.faults.contrasts[SHADOW]
        return replace(self.faults, contrasts=contrasts.astype(np.uint8), patch=own.patch, blobs=own.blobs)


def simulated_segment(walker: Walker, seed: int, viewpoint: Viewpoint | None = None) -> Segment:
    """One walk in a random outfit and at a random pace.

    Parameters
    ----------
    walker
        Who walks.
    seed
        Each gives another walk.
    viewpoint
        Where it is seen from; by default, a random place.

    Returns
    -------
    Segment
    """
    rng = np.random.default_rng([walker.seed, 2, seed])
    seen = viewpoint or Viewpoint.random(rng)
    coat, changed, other_pace, turning, short = rng.random(5) < (
        COAT,
        OTHER_CLOTHES,
        OTHER_PACE,
        TURNING,
        SHORT,
    )
    outfit = Outfit(coat, list(LOADS)[rng.choice(len(LOADS), p=list(LOADS.values()))], changed)
    pace = rng.uniform(0.7, 1.25) if other_pace else 1
    fps = max(FRAMES * USUAL_SPEED / seen.path_m, LEAST_FRAMES_PER_CYCLE) * rng.uniform(0.95, 1.15)
    along = np.linspace(-0.5, 0.5, 9)
    bend = rng.uniform(-0.9, 0.9) if turning else 0  # the heading changes by up to 85 degrees
    path = seen.path_m * walker.build.height_m / 1.7 * np.c_[along, bend * along**2]
    motion = walker.walk(path, seed, outfit=outfit, pace=pace, fps=fps)
    faults = seen.faults_for_a_walk(rng)
    masks = close_up(motion, seen.camera, seen.stature_px, faults=faults, seed=int(rng.integers(2**32)))
    bits = kernels.align_silhouettes(masks[: rng.integers(4, 24)] if short else masks).bits
    period = motion.period * rng.lognormal(0, 0.015)
    bits = kernels.mirror(bits) if seen.from_the_right else bits
    return Segment(seen.view, 0, len(bits), period, bits, fps=fps)


def _subtraction(rng: np.random.Generator, level: float) -> Faults:
    """Even clean subtraction often swells the outline, and keeps the shadow underfoot."""
    faults = Faults.random(rng, level)
    threshold = max(faults.threshold - int(rng.integers(35)), faults.noise + 20)
    faults.contrasts[SHADOW] = (threshold + rng.integers(80)) * (rng.random() < SHADOWED)
    return replace(faults, threshold=threshold)


def _camera(view: float, high: bool, rng: np.random.Generator) -> Camera:
    distance, bearing = 4.0 * 2.2 ** rng.random(), np.radians(view + rng.normal(0, 2))
    elevation = np.radians(8 + (STEEPEST_DEGREES - 8) * rng.random() ** 2)
    height = 1 + distance * np.tan(elevation) if high else rng.uniform(0.8, 1.9)
    position = distance * np.cos(bearing), distance * np.sin(bearing), height
    target = *rng.normal(0, 0.08 * distance, 2), rng.normal(0.8, 0.3)
    camera = Camera.looking_at(position, target, (640, 480), 50)
    roll = rotations(np.array([0, 0, rng.normal(0, 1.4)]))
    return replace(camera, rotation=roll @ camera.rotation, translation=roll @ camera.translation)
