"""Fit a model to named walks, or adapt one to a site from walks with no names."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from importlib.util import find_spec
from itertools import compress
from typing import Any, cast

import numpy as np

from gaitcore.base.errors import GaitError, expect
from gaitcore.base.progress import tracked
from gaitcore.freeview import Segment
from gaitcore.freeview.cadence import Cadence
from gaitcore.freeview.commonness import STRENGTH, TRAINED_NETWORK_STRENGTH, Commonness
from gaitcore.freeview.embedding import CameraEmbedder, features_of, joined, recipes_for, views_of
from gaitcore.freeview.ranksvm import fit_ranksvm
from gaitcore.freeview.reduction import Reduction
from gaitcore.freeview.vtm import KNOT_DEGREES
from gaitcore.matching import sphere
from gaitcore.matching.lda import fit_lda, principal_axes
from gaitcore.matching.strangers import Strangers, cross_validate
from gaitcore.models.model import Model, built_in_model
from gaitcore.walks.groups import as_walks
from gaitcore.walks.walk import Walk

# Cross-validation refits in this many principal directions, which is quick and changes little.
VALIDATION_DIMS = 448
# A smaller or narrower set does not show all the ways in which people differ, and could name strangers.
# So many simulated people, with so many walks each, are then added to it.
ENOUGH_PEOPLE, ENOUGH_SEGMENTS, ENOUGH_VIEWS = 12, 1000, 5
EXTRAS = 40, 10
# No network is trained on the simulated walkers from this seed on.
FRESH_WALKERS = 10**7
# With fewer walks than this, a site's mean would mostly be the looks of whoever happened to walk.
FEWEST_SITE_WALKS = 20
# With fewer people than this, a rig's model leans on the built-in one.
FEWEST_RIG_PEOPLE = 48


def train(people: Mapping[str, Walk | Iterable[Walk]], features: str = "lda", *, seed: int = 0) -> Model:
    """Learn what tells `people` apart. Their walks decide the engine, and may have any views.

    For one camera, `features="net"` also trains the built-in network further, which needs PyTorch.
    """
    expect(people, Mapping, "a dictionary of names and walks")
    if features not in ("lda", "net"):
        raise GaitError(f"there are no features {features!r}; choose 'lda' or 'net'")
    groups = [walks for walks in map(as_walks, people.values()) if walks]
    if len(groups) < 2:
        raise GaitError(f"training needs walks of two people or more, and got {len(groups)}")
    engines = {walk.engine for walks in groups for walk in walks}
    if len(engines) > 1:
        raise GaitError("some walks are one camera's and some a rig's; train a model for each kind")
    rows = [
        (sample, person) for person, walks in enumerate(groups) for walk in walks for sample in walk.samples
    ]
    samples, labels = [sample for sample, _ in rows], np.array([person for _, person in rows])
    if engines == {"rig"}:
        if features == "net":
            raise GaitError("a rig has Radon features and no network; leave `features` at 'lda'")
        return _train_rig(samples, labels)
    if features == "lda":
        return fit_camera(samples, labels, None)

    if not (find_spec("torch") and find_spec("onnxscript")):
        raise GaitError('training the network needs PyTorch and ONNX; run: pip install "gaitcore[train]"')
    from gaitcore.models.training.recipes import train_network

    start, cadence = built_in_model().camera_embedder().network, Cadence.fit(samples, labels)
    # The new network has seen every person, so strangers are measured on the one it starts from.
    strangers = _camera_strangers(samples, features_of(samples, start), labels, start, cadence)
    network = train_network(samples, labels, start, seed)
    return fit_camera(samples, labels, network, cadence, strangers, TRAINED_NETWORK_STRENGTH)


def adapt(walks: Iterable[Walk], model: Model | None = None) -> Model:
    """`model`, or the built-in one, with the view means of one site. `walks` need no names.

    They should be of ten people or more, and come from the cameras that will be used.
    """
    walks, model = as_walks(walks, one_person=False), model or built_in_model()
    embedder = model.camera_embedder()
    if any(walk.engine != "camera" for walk in walks):
        raise GaitError("a rig's walks have no views to adapt to; give walks from single cameras")
    if len(walks) < FEWEST_SITE_WALKS:
        raise GaitError(
            f"adapting needs {FEWEST_SITE_WALKS} walks or more, of many people, and got {len(walks)}"
        )
    return replace(model, embedder=embedder.adapted([sample for walk in walks for sample in walk.samples]))


def fit_camera(
    segments: Sequence[Segment],
    people: np.ndarray,
    network: Any,
    cadence: Cadence | None = None,
    strangers: Strangers | None = None,
    commonness_strength: float = STRENGTH,
) -> Model:
    """Fit all that follows the features, which are `network`'s unless it is None."""
    count = int(people.max()) + 1
    if (
        count < ENOUGH_PEOPLE
        or len(segments) < ENOUGH_SEGMENTS
        or len(set(_cells(views_of(segments)))) < ENOUGH_VIEWS
    ):
        extras, walkers = simulated_people(*EXTRAS)
        segments, people = [*segments, *extras], np.r_[people, count + walkers]
    features, views = features_of(segments, network), views_of(segments)
    embedder = CameraEmbedder.fit(segments, features, people, network, cadence)
    points = sphere.place(embedder.embed(segments, features))
    weights = fit_ranksvm(points / points.std(), people, _cells(views))
    strangers = strangers or _camera_strangers(segments, features, people, network, cadence)
    return Model("camera", embedder, weights, strangers, count, Commonness.fit(points, commonness_strength))


@lru_cache(1)
def simulated_people(people: int, walks: int) -> tuple[list[Segment], np.ndarray]:
    """Segments of simulated walkers at all views, and whose each is."""
    from gaitcore.freeview.corpus import simulated_segment
    from gaitcore.simulate import Walker

    walkers = tracked(map(Walker.random, range(FRESH_WALKERS, FRESH_WALKERS + people)), "simulating", people)
    segments = [simulated_segment(walker, walk) for walker in walkers for walk in range(walks)]
    return segments, np.arange(people).repeat(walks)


def _camera_strangers(
    segments: Sequence[Segment],
    features: list[np.ndarray],
    people: np.ndarray,
    network: Any,
    cadence: Cadence | None,
) -> Strangers:
    views, heads = views_of(segments), []
    for own, recipe in zip(features, recipes_for(network), strict=True):
        tamed = Reduction.centring(own, views, people, recipe).tamed(own, views)
        heads.append((tamed @ principal_axes(tamed, VALIDATION_DIMS), recipe))

    def embed(seen: np.ndarray) -> np.ndarray:
        parts = [
            fit_lda(own[seen], people[seen], recipe.dims, recipe.shrinkage).apply(own[~seen])
            for own, recipe in heads
        ]
        shares = [recipe.share for _, recipe in heads]
        return joined(parts, shares, cadence, list(compress(segments, ~seen)))

    return cross_validate(embed, people, _cells(views))


def _cells(views: np.ndarray) -> np.ndarray:
    return np.round(views / KNOT_DEGREES)


def _train_rig(templates: list, people: np.ndarray) -> Model:
    from gaitcore.volumetric.features import RadonFeatures, Selection

    selection = Selection.of(templates)
    embedder = selection.fit(people)
    if people.max() + 1 < FEWEST_RIG_PEOPLE:
        general = built_in_model("rig")
        embedder, strangers = embedder.backed_by(cast(RadonFeatures, general.embedder)), general.strangers
    else:
        strangers = cross_validate(
            lambda seen: selection.fit(people, seen).projection.apply(selection.rows[~seen]),
            people,
            0 * people,
        )
    dims = embedder.projection.matrix.shape[1]
    return Model("rig", embedder, np.ones(dims, np.float32), strangers, int(people.max()) + 1)
