"""Simulated walks to train on, filmed from anywhere that a camera may plausibly stand."""

from dataclasses import replace

import numpy as np

from gaitcore import kernels
from gaitcore.base.progress import tracked
from gaitcore.freeview.maps import SHAPE, segment_maps
from gaitcore.freeview.segment import Segment
from gaitcore.geometry.camera import Camera
from gaitcore.simulate import BAGS, Outfit, Walker, close_up
from gaitcore.simulate.skeleton import rotations

# Folding mirrors a person's lopsidedness. Most walks keep it, so that it counts for something, not for all.
FROM_THE_RIGHT = 0.08
SHORT = 0.03  # the share of walks that are cut to a few frames
FPS = 25
FIRST_SEED = 10**12  # far from the walkers of the demo, the tests and `gaitcore simulate`
WALKS = 6  # by each person; more people teach more than more walks do
LEVELS = 127  # maps are kept as int8


def simulated_maps(people: int) -> tuple[np.ndarray, np.ndarray]:
    """The maps (people, WALKS, *SHAPE), times LEVELS, and their views (people, WALKS)."""
    maps, views = np.empty((people, WALKS, *SHAPE), np.int8), np.empty((people, WALKS))
    for person in tracked(range(people), "simulating", people):
        walker = Walker.random(FIRST_SEED + person)
        for walk in range(WALKS):
            segment = simulated_segment(walker, walk)
            maps[person, walk], views[person, walk] = np.rint(segment_maps(segment) * LEVELS), segment.view
    return maps, views


def simulated_segment(walker: Walker, seed: int) -> Segment:
    """One walk in a random outfit, at a random pace and view, with random faults."""
    rng = np.random.default_rng([walker.seed, 2, seed])
    coat, bag, other_clothes, hurried, high, right = rng.random(6) < (
        0.17,
        0.22,
        0.03,
        0.12,
        0.12,
        FROM_THE_RIGHT,
    )
    outfit = Outfit(coat, rng.choice(BAGS, p=(0.55, 0.27, 0.18)) if bag else None, other_clothes)
    pace = rng.uniform(0.75, 1.25) if hurried else 1
    # Half the frame rate over two cycles costs what one cycle does, and has a long walk's blur of views.
    fps = FPS * rng.uniform(0.6, 0.9)
    motion = walker.walk([(-1.35, 0), (1.35, 0)], seed, outfit=outfit, pace=pace, fps=fps)
    view = float(np.clip(rng.uniform(-10, 190), 0, 180))
    camera = _camera(-view if right else view, high, rng)
    masks = close_up(
        motion,
        camera,
        int(rng.integers(70, 120)),
        faults=rng.uniform(0.3, 1.2),
        seed=int(rng.integers(2**32)),
    )
    bits = kernels.align_silhouettes(masks[: rng.integers(4, 30)] if rng.random() < SHORT else masks).bits
    period = motion.period * rng.lognormal(0, 0.015)
    return Segment(view, 0, len(bits), period, kernels.mirror(bits) if right else bits, fps=fps)


def _camera(view: float, high: bool, rng: np.random.Generator) -> Camera:
    distance, bearing = 3.8 * 2.3 ** rng.random(), np.radians(view + rng.normal(0, 2))
    height = 1 + distance * rng.uniform(0.1, 0.4) if high else rng.uniform(0.9, 1.8)
    position = distance * np.cos(bearing), distance * np.sin(bearing), height
    camera = Camera.looking_at(position, (*rng.normal(0, 0.08 * distance, 2), 0.9), (640, 480), 50)
    askew = rotations(np.array([0, 0, rng.normal(0, 1.3)]))
    return replace(camera, rotation=askew @ camera.rotation, translation=askew @ camera.translation)
