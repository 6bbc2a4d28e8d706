"""Simulated passes of people who resemble each other, before one camera with one kind of mask.

In the scenes of `clips`, each person's masks have faults of their own. Here only the person differs.
"""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike

import numpy as np

from gaitcore import kernels
from gaitcore.base.progress import tracked
from gaitcore.models.training.quality import clips
from gaitcore.models.training.quality.clips import PEOPLE, Clip
from gaitcore.models.training.quality.spoiling import varied
from gaitcore.simulate import BAGS, Outfit, Walker, close_up
from gaitcore.simulate.faults import Faults
from gaitcore.simulate.lookalikes import look_alikes
from gaitcore.simulate.makehuman import MakeHuman
from gaitcore.simulate.recorded import RecordedGaits

FIRST_SEED = 4 * 10**12  # far from the walkers of the tests and of the other networks
MESHES, RECORDED, ALIKE = 0.35, 0.5, 0.4  # the shares of passes with such bodies, gaits and people
RATES = {10: 0.08, 15: 0.12, 20: 0.15, 25: 0.5, 30: 0.15}  # frames a second, and their shares


def simulated_passes(count: int, assets: str | PathLike[str] | None) -> list[list[Clip]]:
    """For each of `count` cameras, the walks of `PEOPLE`. Without `assets`, all bodies are ellipsoids."""
    bodies, gaits = (MakeHuman(assets), RecordedGaits(assets)) if assets else (None, None)
    found = []
    for number in tracked(range(count), "simulating", count):
        rng = np.random.default_rng([FIRST_SEED, number])
        meshes, recorded, alike = rng.random(3) < (MESHES, RECORDED, ALIKE)
        walker_of = bodies.walker if bodies and meshes else Walker.random
        walkers = [walker_of(FIRST_SEED + (PEOPLE + 1) * number + k) for k in range(PEOPLE + 1)]
        if gaits and recorded:
            walkers = [replace(walker, gait=gaits.gait(rng)) for walker in walkers]
        found.append(_filmed(look_alikes(walkers, rng) if alike else walkers[1:], rng))
    return found


def _filmed(walkers: Sequence[Walker], rng: np.random.Generator) -> list[Clip]:
    path, camera = rng.uniform(1, 1.2) * clips.random_path(rng), clips.random_camera(rng)
    fps, pace = float(rng.choice(list(RATES), p=list(RATES.values()))), rng.uniform(0.75, 1.15)
    stature, style = int(rng.uniform(7, 10.5) ** 2), rng.integers(2**32)
    faults = Faults.of_segmenter(rng) if rng.random() < 0.25 else Faults.random(rng, 1.3 * rng.beta(1.3, 2.6))
    walks = []
    for walker in walkers:
        outfit = Outfit(rng.random() < 0.1, rng.choice(BAGS) if rng.random() < 0.12 else None)
        motion = walker.walk(path, outfit=outfit, pace=pace * rng.lognormal(0, 0.04), fps=fps)
        motion = clips.gesturing(motion, walker, fps, rng) if rng.random() < 0.6 else motion
        masks = close_up(motion, camera, stature, faults=faults, seed=int(rng.integers(2**32)))
        masks = varied(np.pad(masks, ((0, 0), (stature // 10, 0), (0, 0))), np.random.default_rng(style))
        bits = kernels.align_silhouettes(masks).bits
        walks.append(Clip(bits, motion.views(camera), motion.phases, motion.period, fps))
    return walks
