"""The two ways to train: from nothing on simulated walkers, and further on a user's people."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import ArrayLike

from gaitcore import kernels
from gaitcore.base.errors import GaitError
from gaitcore.freeview.corpus import LEVELS, WALKS, simulated_maps
from gaitcore.freeview.maps import SHAPE, pooled_maps, segment_maps, timed_frames
from gaitcore.freeview.network import Network
from gaitcore.freeview.segment import Segment
from gaitcore.models.training.augment import Augmentation
from gaitcore.models.training.layers import STRIPS, Layers
from gaitcore.models.training.loop import forward, in_steps, optimise, optimisers_for
from gaitcore.models.training.losses import ClassifierHead, strip_loss

# People in a batch, and walks of each.
FEW_PEOPLE, MANY_PEOPLE = (24, 4), (32, 3)
# Simulated people are plenty, so they need little warping.
FOR_SIMULATED = Augmentation(person=0.3, walk=0.5, coats=0, patches=0.1, lone=0.03)
FOR_REAL = Augmentation(person=1.5, walk=0.7, coats=0.1, patches=0.2, lone=0.02)
# Beyond so many real people, the warp of each weakens: it would drown how they really differ.
WARPED_PEOPLE, LEAST_WARP, MOST_WARP_ON_ROSTER = 24, 0.4, 0.6
# Nearly all mistakes are between a side view and the front or the back, which are drawn this much more often.
FRONTAL_WEIGHT, FRONTAL_DEGREES = 3, 14
# The steps for so many segments. Longer training learns the people by heart, and their clothes.
STEPS = {60: 30, 2600: 1300, 8000: 1600, 30_000: 6000}
FRESH_RATE, FURTHER_RATE, DECAY = 0.02, 0.01, 0.04


def pretrain(people: int = 12_000, steps: int = 9_000, seed: int = 0) -> Network:
    """Train a network on simulated walkers alone. The defaults give the built-in one."""
    rng = np.random.default_rng(seed)
    maps, views = simulated_maps(people)

    def batch() -> tuple[torch.Tensor, torch.Tensor]:
        chosen = rng.choice(people, min(people, FEW_PEOPLE[0]), replace=False)[:, None]
        walks = rng.random((len(chosen), WALKS)).argsort(1)[:, : FEW_PEOPLE[1]]
        picked = maps[chosen, walks] * np.float32(1 / LEVELS)
        return FOR_SIMULATED(picked, views[chosen, walks], rng), _labels(chosen, walks)

    layers = Layers(rng)
    _optimise(layers, batch, steps, FRESH_RATE, DECAY)
    return layers.to_network()


def train_network(
    segments: Sequence[Segment],
    labels: ArrayLike,
    start: Network | None,
    seed: int = 0,
    steps: int | None = None,
) -> Network:
    """Train `start`, or new layers, to tell apart the people in `labels`, one for each segment.

    Unless `steps` is given, it grows with the number of segments.
    """
    rng = np.random.default_rng(seed)
    labels = np.asarray(labels)
    people = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    if len(people) < 2 or len(labels) != len(segments):
        raise GaitError("training needs segments of two people or more, and one label for each segment")
    views = np.array([segment.folded_view for segment in segments])
    off_axis = np.minimum(views, 180 - views)
    weights = 1 + (FRONTAL_WEIGHT - 1) * np.exp(-((off_axis / FRONTAL_DEGREES) ** 2))
    warp = np.clip(WARPED_PEOPLE / len(people), LEAST_WARP, 1)
    augment = replace(FOR_REAL, person=warp * FOR_REAL.person)
    size, walks = MANY_PEOPLE if len(people) >= MANY_PEOPLE[0] else FEW_PEOPLE
    timed = [None if s.bits is None else timed_frames(s) for s in segments]

    def some_frames(row: int) -> np.ndarray:
        if (frames := timed[row]) is None:
            return segment_maps(segments[row])
        bits, phases = frames
        # From the front, a lopsided build tells nothing of the side view, and would only be learnt by heart.
        if off_axis[row] < FRONTAL_DEGREES and rng.random() < 0.5:
            bits, phases = kernels.mirror(bits), phases + np.pi
        count = rng.integers(min(int(segments[row].period), len(bits)), len(bits) + 1)
        first = rng.integers(len(bits) - count + 1)
        return pooled_maps(bits[first : first + count], phases[first : first + count])

    def some_walks(rows: np.ndarray) -> np.ndarray:
        drawn = rows[np.argsort(rng.exponential(1 / weights[rows]))]  # by weight, and with no repeats
        return np.resize(drawn, walks)

    def batch() -> tuple[torch.Tensor, torch.Tensor]:
        chosen = rng.permutation(len(people))[:size]
        rows = np.array([some_walks(people[person]) for person in chosen])
        maps = np.reshape([some_frames(row) for row in rows.flat], (*rows.shape, *SHAPE))
        return augment(maps, views[rows], rng), _labels(chosen, rows)

    layers = Layers(rng)
    if start:
        layers.load(start)
    # A strong warp makes a new person, whom no roster should know.
    roster = ClassifierHead(len(people), rng) if warp <= MOST_WARP_ON_ROSTER else None
    steps = steps or int(np.interp(len(segments), list(STEPS), list(STEPS.values())))
    _optimise(layers, batch, steps, FURTHER_RATE if start else FRESH_RATE, DECAY, roster)
    return layers.to_network()


def _labels(people: np.ndarray, walks: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(people.repeat(walks.shape[1]))


def _optimise(
    layers: Layers, batch: Callable, steps: int, rate: float, decay: float, head: ClassifierHead | None = None
) -> None:
    def loss() -> torch.Tensor:
        maps, people = batch()
        strips = forward(layers, maps).view(len(maps), STRIPS, -1)
        return strip_loss(strips, people) + (head(strips, people) if head else 0)

    optimisers = optimisers_for(layers, rate, decay)
    if head:
        optimisers.append(torch.optim.Adam(head.parameters(), 0.003))
    optimise(loss, optimisers, in_steps(steps))
