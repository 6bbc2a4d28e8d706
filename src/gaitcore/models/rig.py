"""Fit a rig's model: Radon features, and their open-set calibration."""

from typing import cast

import numpy as np

from gaitcore.matching.strangers import cross_validate
from gaitcore.models.model import Model, built_in_model

# With fewer people than this, a rig's model leans on the built-in one.
FEWEST_RIG_PEOPLE = 48


def fit_rig(templates: list, people: np.ndarray) -> Model:
    """A model from `RigTemplate`s, and whose each is, numbered from 0."""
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
    count = int(people.max()) + 1
    return Model(engine="rig", features="radon", people=count, embedder=embedder, strangers=strangers)
