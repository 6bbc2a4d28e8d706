"""Simulated sites to train the built-in network on: a dozen people each, and the cameras that see them.

A network learns its own simulator, so variety between kinds of body and motion counts for more than the
realism of any one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, islice
from os import PathLike
from typing import NamedTuple

import numpy as np

from gaitcore.base.progress import tracked
from gaitcore.freeview.corpus import Viewpoint, simulated_segment
from gaitcore.freeview.segment import Segment
from gaitcore.simulate import Walker
from gaitcore.simulate.lookalikes import look_alikes
from gaitcore.simulate.makehuman import MakeHuman
from gaitcore.simulate.recorded import RecordedGaits

PEOPLE = 12
# Each person walks once within each of these ranges of view. Most mistakes are between the side and the
# front or back, so everyone has those.
VIEWS = (-10, 16), (164, 190), (65, 115), (10, 70), (110, 170), (-10, 190)
FIRST_SEED = 10**12  # far from the walkers of the demo, the tests and `gaitcore simulate`
SEEDS_PER_SITE = 1000


class Kind(NamedTuple):
    """What a site is like."""

    meshes: bool  # MakeHuman's bodies, or ellipsoids
    recorded: bool  # recorded gaits, or textbook curves
    alike: bool  # whether its people are look-alikes
    shared_cameras: bool  # whether all are seen by the same cameras, whose faults then make them look alike


SHARES = 0.6, 0.5, 0.6, 0.5  # of the sites for which each field of `Kind` is true


class Sites:
    """Numbered sites, which are simulated when asked for.

    Parameters
    ----------
    assets
        The folder with MakeHuman's files and the recorded walks. Without it, all bodies are ellipsoids and
        all gaits are curves.
    """

    def __init__(self, assets: str | PathLike[str] | None) -> None:
        self._bodies = MakeHuman(assets) if assets else None
        self._gaits = RecordedGaits(assets) if assets else None

    def kind(self, site: int) -> Kind:
        """What one site is like."""
        return Kind(*(np.random.default_rng([site, 4]).random(len(SHARES)) < SHARES).tolist())

    def segments(self, site: int) -> list[Segment]:
        """The PEOPLE × len(VIEWS) walks of one site, person after person."""
        kind, rng = self.kind(site), np.random.default_rng([site, 5])
        segments, viewpoints = [], None
        for walker in self._walkers(site, kind, rng):
            if not (viewpoints and kind.shared_cameras):
                viewpoints = [Viewpoint.random(rng, *views) for views in VIEWS]
            segments += [simulated_segment(walker, *numbered) for numbered in enumerate(viewpoints)]
        return segments

    def people(self, sites: Sequence[int]) -> tuple[list[Segment], np.ndarray]:
        """The walks of these `sites`, and whose each is, numbered from 0."""
        segments = [each for site in tracked(sites, "simulating", len(sites)) for each in self.segments(site)]
        return segments, np.arange(len(segments)) // len(VIEWS)

    def _walkers(self, site: int, kind: Kind, rng: np.random.Generator) -> list[Walker]:
        candidates: Iterator[Walker] = map(Walker.random, count(FIRST_SEED + site * SEEDS_PER_SITE))
        first = next(candidates)
        if kind.alike:
            candidates = (walker for walker in candidates if walker.build.female == first.build.female)
        walkers = [first, *islice(candidates, PEOPLE)]
        if kind.meshes and self._bodies:
            walkers = [self._bodies.walker(walker.seed) for walker in walkers]
        if kind.recorded and self._gaits:
            walkers = [replace(walker, gait=self._gaits.gait(rng)) for walker in walkers]
        swing = rng.lognormal(0.15, 0.15)  # sites differ in how far people swing their arms
        walkers = [replace(walker, gait=walker.gait.amplified(arm=swing, elbow=swing)) for walker in walkers]
        return look_alikes(walkers, rng) if kind.alike else walkers[1:]
