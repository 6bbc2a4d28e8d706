"""`adapt`: a model for one site, from walks with no names.

It takes off the site's view means, clusters the walks by person, and fits to the clusters as `train` does to
people. The fit is kept only if it does better on clusters that it has not seen.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import cast

import numpy as np

from gaitcore.base.errors import GaitError
from gaitcore.freeview.hubness import STRENGTH, TRAINED_NETWORK_STRENGTH
from gaitcore.freeview.vtm import knot_weights
from gaitcore.matching.strangers import Strangers
from gaitcore.models.embedding import CameraEmbedder, views_of
from gaitcore.models.fitting import fit_camera
from gaitcore.models.model import Model, built_in_model
from gaitcore.models.site_check import Site, check
from gaitcore.models.training import can_train_networks
from gaitcore.walks.groups import as_walks
from gaitcore.walks.quality import POOR_BELOW
from gaitcore.walks.walk import Walk

# With fewer walks than this, a site's mean would mostly be the looks of whoever happened to walk.
FEWEST_WALKS = 20
# Beyond this many, a random sample is used: clustering takes memory as the square of their number.
MOST_WALKS = 6000
# The view means of the starting model count for this many of the site's people. With fewer, the coats
# and bags of a small sample move the means.
PRIOR_PEOPLE = 10
# A smaller cluster may be chance, and teaches little. With fewer clusters than this, none can be held out.
FEWEST_SEGMENTS, FEWEST_CLUSTERS = 4, 12
HELD_OUT = 0.25  # the share of the clusters that check the fit
# This share of the network's steps comes before the check, and the rest is on all the clusters.
TRIAL_STEPS = 0.5


def adapt(walks: Iterable[Walk], model: Model | None = None, *, seed: int = 0) -> Model:
    """Learn one site from walks that have no names.

    If PyTorch is installed and people walk often enough to be told apart, the network is trained too, which
    takes minutes. With few walks of each person, only the view means change.

    Parameters
    ----------
    walks
        At least 20, of ten people or more, from the cameras that will be used.
    model
        The model to start from; by default, the built-in one.
    seed
        Chooses the held-out clusters and the network's batches.

    Returns
    -------
    Model

    Raises
    ------
    GaitError
        If there are too few walks, or the walks or the model are a rig's.

    Examples
    --------
    >>> from gaitcore import Walk, simulate
    >>> passers_by = [simulate.side_on(simulate.Walker.random(person)) for person in range(20)]
    >>> adapt(map(Walk.from_masks, passers_by)).save("site.gait")
    """
    from gaitcore.models.clustering import cluster_walks

    model, rng = model or built_in_model(), np.random.default_rng(seed)
    start, walks = model.camera_embedder(), _usable(walks, rng)
    segments = [segment for walk in walks for segment in walk.samples]
    owners = np.arange(len(walks)).repeat([len(walk.samples) for walk in walks])
    centred, views = start.adapted(segments), views_of(segments)
    model = replace(model, embedder=_shrunk(centred, start, views, owners))
    model.templates(walks)  # in batches, with progress
    clusters = cluster_walks(walks, np.array([model.embed(walk) for walk in walks]))
    model = replace(model, embedder=_shrunk(centred, start, views, clusters.labels[owners]))
    site = Site(segments, clusters.labels[owners], clusters.unsure)
    # Without the site's means, what is left of strangers differs more, most of all across views.
    model = replace(model, strangers=check(model, site).widened(cast(Strangers, model.strangers)))
    return _fitted_if_better(model, site.only(np.bincount(site.labels) >= FEWEST_SEGMENTS), rng)


def _usable(walks: Iterable[Walk], rng: np.random.Generator) -> list[Walk]:
    given = as_walks(walks, one_person=False)
    if any(walk.engine != "camera" for walk in given):
        raise GaitError("a rig's walks have no views to adapt to; give walks from single cameras")
    if len(given) < FEWEST_WALKS:
        raise GaitError(f"adapting needs {FEWEST_WALKS} walks or more, of many people, and got {len(given)}")
    # Poor walks look alike for their faults, and would cluster by them.
    good = [walk for walk in given if walk.quality >= POOR_BELOW]
    if len(good) < FEWEST_WALKS:
        raise GaitError(
            f"adapting needs {FEWEST_WALKS} good walks or more, and {len(given) - len(good)} of the "
            f"{len(given)} are poor; `gaitcore inspect` says why"
        )
    return [good[row] for row in np.sort(rng.permutation(len(good))[:MOST_WALKS])]


def _shrunk(
    centred: CameraEmbedder, start: CameraEmbedder, views: np.ndarray, people: np.ndarray
) -> CameraEmbedder:
    """`centred`, with each view's means drawn back to `start`'s if few `people` were seen from near it."""
    weights = knot_weights(views)
    seen = np.zeros((people.max() + 1, weights.shape[1]))
    np.maximum.at(seen, people, weights)
    near = np.convolve(seen.sum(0), [0.5, 1, 0.5], "same")  # the means are smoothed between knots
    trust = (near / (near + PRIOR_PEOPLE)).astype(np.float32)[:, None]
    heads = []
    for new, old in zip(centred.heads, start.heads, strict=True):
        for name in ("reduction", "gei_reduction"):
            moved, means = getattr(new, name), getattr(old, name).means
            new = new._replace(**{name: replace(moved, means=means + trust * (moved.means - means))})
        heads.append(new)
    return replace(centred, heads=heads)


def _fitted_if_better(model: Model, site: Site, rng: np.random.Generator) -> Model:
    if len(site.unsure) < FEWEST_CLUSTERS:
        return model
    held, seen = _split(site.unsure, rng)
    if held.sum() < 3 or seen.sum() < FEWEST_CLUSTERS // 2:
        return model
    old = cast(Strangers, model.strangers)
    trial = _fit(model, site.only(seen), TRIAL_STEPS, old, rng)
    before, after = (check(each, site.only(held)) for each in (model, trial))
    if not after.separation > before.separation:
        return model
    return _fit(trial, site, 1 - TRIAL_STEPS, after.widened(old), rng)


def _split(unsure: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the clusters to hold out and to fit to. Those that may be one person are held out together."""
    held = np.zeros(len(unsure), bool)
    for cluster in np.argsort(unsure.sum(1) + 2 * rng.random(len(unsure))):
        if held.mean() < HELD_OUT:
            held |= unsure[cluster]
    return held, ~held


def _fit(model: Model, site: Site, share: float, strangers: Strangers, rng: np.random.Generator) -> Model:
    """Fit to `site`, after this `share` of the usual steps on `model`'s network."""
    embedder, strength = model.camera_embedder(), STRENGTH
    if (network := embedder.network) and can_train_networks():
        from gaitcore.models.training.finetuning import steps_for, train_network

        steps, seed = round(share * steps_for(len(site.segments))), int(rng.integers(2**32))
        network = train_network(site.segments, site.labels, network, seed, steps, site.unsure)
        strength = TRAINED_NETWORK_STRENGTH
    return fit_camera(
        site.segments, site.labels, network, embedder.cadence, strangers, strength, features=model.features
    )
