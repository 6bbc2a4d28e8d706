"""Fit a rig's model: Radon features, and their open-set calibration."""

from typing import cast

import numpy as np

from gaitcore.models.model import Model, built_in_model


def fit_rig(templates: list, people: np.ndarray) -> Model:
    """A model from `RigTemplate`s, and whose each is, numbered from 0."""
    from gaitcore.volumetric.features import RadonFeatures
    from gaitcore.volumetric.fitting import fit_features

    embedder, strangers = fit_features(
        templates, people, lambda: cast(RadonFeatures, built_in_model("rig").embedder)
    )
    count = int(people.max()) + 1
    return Model(engine="rig", features="radon", people=count, embedder=embedder, strangers=strangers)
