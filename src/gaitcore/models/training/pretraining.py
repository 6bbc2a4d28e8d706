"""Train the built-in network, on simulated sites alone."""

import numpy as np
import torch

from gaitcore.base.progress import tracked
from gaitcore.freeview.maps import SHAPE, segment_maps
from gaitcore.freeview.network import Network
from gaitcore.models.training.augment import Augmentation
from gaitcore.models.training.layers import Layers
from gaitcore.models.training.loop import forward, in_steps, optimise, optimisers_for
from gaitcore.models.training.losses import strip_loss
from gaitcore.models.training.sites import PEOPLE, VIEWS, Sites

SITES_PER_BATCH, WALKS_PER_PERSON = 2, 4
# Simulated people are plenty, so they need little warping.
AUGMENTATION = Augmentation(person=0.3, walk=0.5, local=0, coats=0, patches=0.1, gei_only=0.03)
FRESH_RATE, FURTHER_RATE, DECAY = 0.02, 0.012, 0.04
LEVELS = 127  # maps are kept as int8, which takes 1.6 MB a site


def pretrain(sites: Sites, count: int, steps: int, start: Network | None = None, seed: int = 0) -> Network:
    """Train a network to tell simulated people apart.

    Parameters
    ----------
    sites, count
        The first `count` of `sites` are simulated. A batch holds whole sites, so look-alikes meet in it.
    steps
        How many batches to train on.
    start
        A network to train further; by default, random weights.
    seed
        For the weights and the batches.

    Returns
    -------
    Network
    """
    rng = np.random.default_rng(seed)
    maps, views = (
        np.empty((count, PEOPLE, len(VIEWS), *SHAPE), np.int8),
        np.empty((count, PEOPLE, len(VIEWS))),
    )
    for site in tracked(range(count), "simulating", count):
        segments = sites.segments(site)
        maps[site] = np.rint(LEVELS * np.reshape([segment_maps(each) for each in segments], maps.shape[1:]))
        views[site].flat = [segment.view for segment in segments]
    layers = Layers(rng, start)
    people = np.arange(SITES_PER_BATCH * PEOPLE)[:, None]
    labels = torch.from_numpy(people.repeat(WALKS_PER_PERSON))

    def loss() -> torch.Tensor:
        chosen = rng.choice(count, SITES_PER_BATCH, replace=False)
        walks = rng.random((len(people), len(VIEWS))).argsort(1)[:, :WALKS_PER_PERSON]
        picked = chosen[people // PEOPLE], people % PEOPLE, walks
        batch = AUGMENTATION(maps[picked] * np.float32(1 / LEVELS), views[picked], rng)
        return strip_loss(forward(layers, batch), labels)

    optimise(loss, optimisers_for(layers, FURTHER_RATE if start else FRESH_RATE, DECAY), in_steps(steps))
    return layers.to_network()
