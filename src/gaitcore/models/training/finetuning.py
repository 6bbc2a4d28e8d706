"""Train the gait network further, on a user's people."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike

from gaitcore import kernels
from gaitcore.base.errors import GaitError
from gaitcore.freeview.maps import SHAPE, segment_maps, timed_frames
from gaitcore.freeview.network import Network
from gaitcore.freeview.segment import Segment
from gaitcore.kernels import pooled_maps
from gaitcore.models.training.augment import Augmentation
from gaitcore.models.training.layers import Layers
from gaitcore.models.training.loop import forward, in_steps, optimise, optimisers_for
from gaitcore.models.training.losses import ClassifierHead, strip_loss

# People in a batch, and walks of each.
FEW_PEOPLE, MANY_PEOPLE = (24, 4), (32, 3)
# Beyond so many people, the warp of each body weakens, since it would hide how they really differ.
WARPED_PEOPLE, LEAST_WARP = 24, 0.4
# A stronger warp changes identity, so the classification loss is off.
MOST_WARP_TO_CLASSIFY = 0.6
# Nearly all mistakes are between a side view and the front or the back, which are drawn this much more often.
FRONTAL_WEIGHT, FRONTAL_DEGREES = 3, 14
# The steps for so many segments. Longer training overfits the people and their clothes.
STEPS = {60: 30, 2600: 1300, 8000: 1600, 30_000: 6000}
CLASSIFIER_RATE, DECAY = 0.003, 0.04


class Regimen(NamedTuple):
    """How a network is trained further."""

    widening: int  # its channels are multiplied by this
    length: int  # and the usual steps by this
    rate: float
    augmentation: Augmentation


REGIMENS = {
    "net": Regimen(1, 1, 0.01, Augmentation(1.5, walk=0.7, local=0, coats=0.1, patches=0.2, gei_only=0.02)),
    # More weights learn more people, and overfit them sooner, so the batches are changed more.
    "deep": Regimen(
        3, 2, 0.015, Augmentation(2, walk=0.7, local=0.25, coats=0.2, patches=0.3, gei_only=0.02)
    ),
}


def steps_for(segments: int) -> int:
    """How many steps suit a set of so many segments."""
    return int(np.interp(segments, list(STEPS), list(STEPS.values())))


def train_network(
    segments: Sequence[Segment],
    labels: ArrayLike,
    start: Network,
    seed: int = 0,
    steps: int | None = None,
    unsure: np.ndarray | None = None,
    regimen: Regimen = REGIMENS["net"],
) -> Network:
    """Train `start` further, to tell people apart.

    Parameters
    ----------
    segments, labels
        The training segments, and whose each is.
    start
        The network whose weights are the starting point.
    seed
        For the batches.
    steps
        By default, `steps_for` the segments, times the `regimen`'s length.
    unsure
        (people, people), in the order of the sorted labels: the pairs of labels that may be one person.
    regimen
        One of `REGIMENS`.

    Returns
    -------
    Network

    Raises
    ------
    GaitError
        If there are fewer than two people, or `start` has other layers than this release trains.
    """
    rng, labels = np.random.default_rng(seed), np.asarray(labels)
    people = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    if len(people) < 2 or len(labels) != len(segments):
        raise GaitError("training needs segments of two people or more, and one label for each segment")
    sampler, layers = _Sampler(segments, rng), Layers(rng, start, regimen.widening)
    size, walks = MANY_PEOPLE if len(people) >= MANY_PEOPLE[0] else FEW_PEOPLE
    # Labels that may be one person count as one here.
    distinct = len(people) if unsure is None else (1 / unsure.sum(1)).sum()
    warp = np.clip(WARPED_PEOPLE / distinct, LEAST_WARP, 1)
    augment = replace(regimen.augmentation, person=warp * regimen.augmentation.person)
    optimisers, head = optimisers_for(layers, regimen.rate, DECAY), None
    if warp <= MOST_WARP_TO_CLASSIFY and unsure is None:
        head = ClassifierHead(len(people), rng)
        optimisers.append(torch.optim.Adam(head.parameters(), CLASSIFIER_RATE))

    def loss() -> torch.Tensor:
        chosen = rng.permutation(len(people))[:size]
        rows = np.array([sampler.rows(people[person], walks) for person in chosen])
        maps = np.reshape([sampler.maps(row) for row in rows.flat], (*rows.shape, *SHAPE))
        embeddings, who = forward(layers, augment(maps, sampler.views[rows], rng)), chosen.repeat(walks)
        masked = None if unsure is None else torch.from_numpy(unsure[np.ix_(who, who)])
        targets = torch.from_numpy(who)
        return strip_loss(embeddings, targets, masked) + (head(embeddings, targets) if head else 0)

    optimise(loss, optimisers, in_steps(steps or regimen.length * steps_for(len(segments))))
    return layers.to_network()


class _Sampler:
    """Draws segments, and maps of a random run of each one's frames."""

    def __init__(self, segments: Sequence[Segment], rng: np.random.Generator) -> None:
        self.views = np.array([segment.folded_view for segment in segments])
        self._segments, self._rng = segments, rng
        self._off_axis = np.minimum(self.views, 180 - self.views)
        self._weights = 1 + (FRONTAL_WEIGHT - 1) * np.exp(-((self._off_axis / FRONTAL_DEGREES) ** 2))
        self._timed = [None if segment.bits is None else timed_frames(segment) for segment in segments]

    def rows(self, rows: np.ndarray, count: int) -> np.ndarray:
        """`count` of `rows`, drawn by weight, and repeated only if there are too few."""
        return np.resize(rows[np.argsort(self._rng.exponential(1 / self._weights[rows]))], count)

    def maps(self, row: int) -> np.ndarray:
        segment, rng = self._segments[row], self._rng
        if (frames := self._timed[row]) is None:
            return segment_maps(segment)
        bits, phases = frames
        # From the front, a lopsided build tells nothing of the side view, and would only be overfitted.
        if self._off_axis[row] < FRONTAL_DEGREES and rng.random() < 0.5:
            bits, phases = kernels.mirror(bits), phases + np.pi
        count = rng.integers(min(int(segment.period), len(bits)), len(bits) + 1)
        first = rng.integers(len(bits) - count + 1)
        return pooled_maps(bits[first : first + count], phases[first : first + count])
