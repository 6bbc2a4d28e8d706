"""Fit everything in a one-camera model that follows its feature extractors."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from gaitcore.freeview import Segment
from gaitcore.freeview.cadence import Cadence
from gaitcore.freeview.descriptor import Outlines
from gaitcore.freeview.hubness import STRENGTH, Hubness
from gaitcore.freeview.lookalikes import LDA_MEAN, NETWORK_MEAN, SIMULATED_MEAN, LookAlikes
from gaitcore.freeview.ranksvm import fit_ranksvm
from gaitcore.freeview.reduction import Recipe, Reduction
from gaitcore.freeview.vtm import KNOT_DEGREES
from gaitcore.matching import sphere
from gaitcore.matching.lda import fit_lda, principal_axes
from gaitcore.matching.strangers import Strangers, cross_validate
from gaitcore.models.embedding import CameraEmbedder, joined, views_of
from gaitcore.models.extractors import Extractor
from gaitcore.models.model import Model
from gaitcore.models.population import shipped_people
from gaitcore.models.ranking import Ranking

OUTLINES_ALONE = Recipe(dims=256, saturation=1.5, shrinkage=0.15, share=1.0)
OUTLINES_BESIDE = OUTLINES_ALONE._replace(dims=128, share=0.35)
# A network has already learnt to ignore faults, and a metric: whitening it hard costs five points or more.
LEARNT = Recipe(dims=128, saturation=20.0, shrinkage=3.0, share=0.65)
# Cross-validation refits in this many principal directions, which is quick and changes little.
VALIDATION_DIMS = 448
# A smaller or narrower set does not show all the ways in which people differ, and could name strangers.
# The shipped people are then added to it.
ENOUGH_PEOPLE, ENOUGH_SEGMENTS, ENOUGH_VIEWS = 12, 1000, 5
# A model of simulated walkers spreads real strangers about half as widely across views as at one, on
# CASIA-B's people 001-024. Its own people do not show that.
REAL_CROSS_VIEW_SPREAD = 0.55

Recipes = Mapping[Extractor, Recipe]


def usual_recipes(network: Extractor | None) -> Recipes:
    """The outline features, alone or beside `network`'s, since the two err on different walks."""
    return {Outlines(): OUTLINES_BESIDE, network: LEARNT} if network else {Outlines(): OUTLINES_ALONE}


def fit_camera(
    segments: Sequence[Segment],
    people: np.ndarray,
    network: Extractor | None,
    cadence: Cadence | None = None,
    strangers: Strangers | None = None,
    hubness_strength: float = STRENGTH,
    *,
    recipes: Recipes | None = None,
    features: str | None = None,
    simulated: bool = False,
) -> Model:
    """Fit the view means, LDA, the VTM, the ranking and the open-set calibration.

    Parameters
    ----------
    segments, people
        The training segments, and whose each is, numbered from 0.
    network
        Any extractor that `extractors.EXTRACTORS` lists, or None for the outline features alone.
    cadence
        Makes the period a part of each template.
    strangers
        Give it if `network` was trained on these people, since they then say nothing about strangers.
        See `measure_strangers`.
    hubness_strength
        How much an ordinary template counts against a person's rank.
    recipes
        The extractors, outlines first, and how each is reduced, in place of `usual_recipes(network)`.
    features
        What `Model.features` will say; by default "lda" or "net".
    simulated
        Whether the people, and all that `network` was trained on, are simulated.

    Returns
    -------
    Model
    """
    count, recipes = int(people.max()) + 1, recipes or usual_recipes(network)
    if count < ENOUGH_PEOPLE or len(segments) < ENOUGH_SEGMENTS or len(set(_cells(segments))) < ENOUGH_VIEWS:
        extras, walkers = shipped_people()
        segments, people = [*segments, *extras], np.r_[people, count + walkers]
    extracted = [extractor.extract(segments) for extractor in recipes]
    embedder = CameraEmbedder.fit(segments, extracted, people, recipes, cadence)
    points = sphere.place(embedder.embed(segments, extracted))
    weights = fit_ranksvm(points / points.std(), people, _cells(segments))
    mean = SIMULATED_MEAN if simulated else NETWORK_MEAN if network and strangers else LDA_MEAN
    strangers = strangers or measure_strangers(segments, people, recipes, cadence, extracted)
    if simulated:
        strangers = replace(strangers, cross_view_spread=REAL_CROSS_VIEW_SPREAD)
    return Model(
        engine="camera",
        features=features or ("net" if network else "lda"),
        people=count,
        embedder=embedder,
        strangers=strangers,
        ranking=Ranking(weights, Hubness.fit(points, hubness_strength)),
        lookalikes=LookAlikes.beside(strangers.spread, mean),
    )


def measure_strangers(
    segments: Sequence[Segment],
    people: np.ndarray,
    recipes: Recipes,
    cadence: Cadence | None = None,
    extracted: list[np.ndarray] | None = None,
) -> Strangers:
    """How alike different people look, by cross-validation. No extractor may have been trained on them.

    `extracted` holds each extractor's features of the `segments`, if they are at hand.
    """
    extracted = extracted or [extractor.extract(segments) for extractor in recipes]
    views, heads = views_of(segments), []
    for own, recipe in zip(extracted, recipes.values(), strict=True):
        clipped = Reduction.centring(own, views, people, recipe).soft_clipped(own, views)
        heads.append((clipped @ principal_axes(clipped, VALIDATION_DIMS), recipe))

    def embed(seen: np.ndarray) -> np.ndarray:
        parts = [
            fit_lda(own[seen], people[seen], recipe.dims, recipe.shrinkage).apply(own[~seen])
            for own, recipe in heads
        ]
        shares = [recipe.share for _, recipe in heads]
        return joined(parts, shares, cadence, list(compress(segments, ~seen)))

    return cross_validate(embed, people, _cells(segments), _quarter_turn)


def _cells(segments: Sequence[Segment]) -> np.ndarray:
    return np.round(views_of(segments) / KNOT_DEGREES)


def _quarter_turn(cell: int) -> int:
    cells = 90 // KNOT_DEGREES
    return (cell + cells) % (2 * cells)
