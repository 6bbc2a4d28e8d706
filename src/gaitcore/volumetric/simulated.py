"""Templates of simulated walkers in varied rigs, to train a model that needs no real people."""

from dataclasses import replace

import numpy as np

from gaitcore.base.progress import tracked
from gaitcore.base.workers import spread
from gaitcore.geometry.camera import Camera
from gaitcore.io.calibration import Calibration
from gaitcore.simulate import BAGS, Motion, Outfit, Walker, film
from gaitcore.simulate.gait import LIMBS, MEANS
from gaitcore.volumetric.rig import RigTracker
from gaitcore.volumetric.template import RigTemplate

FPS = 25.0
SKELETON = (
    "thigh",
    "shank",
    "arm",
    "forearm",
    "neck",
    "back",
    "shoulder_width",
    "shoulder_drop",
    "head_forward",
)
# People's limbs differ this much more than usual, or LDA would overlook them beside the trunk.
LIMB_VARIETY = 0.7
PADDING = 0.012  # in statures: up to a thick jumper
SHOES_M = 0.012  # how much soles and posture change a person's height


def filmed_template(
    motion: Motion, cameras: list[Camera], faults: float = 0.0, seed: int = 0
) -> RigTemplate | None:
    """Film one walk with a rig, and make its template."""
    rig = RigTracker(Calibration(tuple(cameras)), FPS, corrections=tuple)  # simulated cameras are in step
    for masks in film([motion], cameras, faults=faults, seed=seed):
        rig.push(masks)
    return next(filter(None, map(rig.template, rig.finish())), None)


def simulated_templates(
    people: int = 200, walks: int = 6, seed: int = 0
) -> tuple[list[RigTemplate], list[int]]:
    """Templates of `people` walkers, and whose each is. Rig, path, pace, outfit and faults vary by walk."""
    jobs = [(seed + person, walk) for person in range(people) for walk in range(walks)]
    made = dict(tracked(spread(_random_walk, jobs), "simulating", len(jobs)))
    found = [(template, job[0]) for job in jobs if (template := made[job])]
    return [template for template, _ in found], [person for _, person in found]


def _random_walk(job: tuple[int, int]) -> RigTemplate | None:
    person, walk = job
    rng = np.random.default_rng([person, walk])
    count = rng.integers(4, 7)
    turns = 2 * np.pi * (rng.random() + (np.arange(count) + rng.uniform(-0.3, 0.3, count)) / count)
    places = rng.uniform(4, 5.5, count) * np.exp(1j * turns)
    cameras = [
        Camera.looking_at(
            (place.real, place.imag, rng.uniform(1.5, 3)), (0, 0, 0.9), (512, 384), 68, f"cam{n}"
        )
        for n, place in enumerate(places)
    ]
    bend = rng.normal(0, 0.35)
    bag = str(rng.choice(BAGS)) if walk % 3 == 2 else None
    outfit = Outfit(coat=walk % 3 == 1, bag=bag)
    walker = _on_another_day(Walker.random(person), rng)
    motion = walker.walk([(-1.6, 0), (0, bend), (1.6, 0)], walk, outfit=outfit, pace=rng.uniform(0.9, 1.1))
    return filmed_template(motion, cameras, rng.choice([0, 0, 0.5, 1]), int(rng.integers(1 << 30)))


def _on_another_day(walker: Walker, rng: np.random.Generator) -> Walker:
    """The same bones and gait, under other flesh, hair and clothes: a hull shows those only roughly."""
    other = Walker.random(int(rng.integers(1 << 30, 1 << 31)))
    sizes = other.build.sizes | {name: walker.build.sizes[name] for name in SKELETON}
    build = replace(walker.build, height_m=walker.build.height_m + rng.normal(0, SHOES_M), sizes=sizes)
    curves = walker.gait.curves.copy()
    curves[: 2 * LIMBS] += LIMB_VARIETY * (curves - MEANS)[: 2 * LIMBS]
    gait = replace(walker.gait, curves=curves).varied(rng, 1.0).varied(rng, 1.0)
    padding = rng.uniform(0, PADDING)
    eases = {name: getattr(other.clothes, name) + padding for name in ("top_ease", "sleeve_ease")}
    return replace(other, build=build, gait=gait, clothes=replace(other.clothes, **eases))
