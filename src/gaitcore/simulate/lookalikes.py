"""Groups of walkers who resemble each other, as the people at one site do. They are hard negatives."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

from gaitcore.simulate.motion import Walker

# A member's departure from the mean is these shares of the group's and of their own. The squares sum to
# about 1, so members of all groups together vary as much as other walkers do.
GROUP_SHARE, OWN_SHARE = 0.8, 0.6
# The fields of a `Walker` or a `MeshWalker` that are shared together, and how often.
BLENDED = {("build",): 0.8, ("gait",): 0.7}
COPIED = {("hair", "headwear"): 0.4, ("clothes", "suit", "shoes"): 0.4}


def look_alikes(walkers: Sequence[Walker], rng: np.random.Generator) -> list[Walker]:
    """Make `walkers[1:]` resemble `walkers[0]` in some of build, gait, hair and clothes.

    Each group shares other traits, so a network must learn to use all of them.

    Parameters
    ----------
    walkers
        All of one kind of body.
    rng
        Chooses the traits.

    Returns
    -------
    list of Walker
        One fewer than was given.
    """
    model, *members = walkers
    blended, copied = (
        [name for names, chance in traits.items() if rng.random() < chance for name in names]
        for traits in (BLENDED, COPIED)
    )
    shared = {name: getattr(model, name) for name in copied if hasattr(model, name)}
    weights = np.full((len(members), len(walkers)), (1 - GROUP_SHARE - OWN_SHARE) / len(walkers))
    weights += np.c_[np.full(len(members), GROUP_SHARE), OWN_SHARE * np.eye(len(members))]
    traits = {name: _combined([getattr(walker, name) for walker in walkers], weights) for name in blended}
    return [
        replace(member, **shared, **{name: traits[name][row] for name in blended})
        for row, member in enumerate(members)
    ]


def _combined(values: list, weights: np.ndarray) -> list[Any]:
    """A weighted sum of `values` for each row of `weights`, field by field."""
    first = values[0]
    if isinstance(first, bool):
        return [first] * len(weights)
    if isinstance(first, dict):
        columns = [_combined([value[key] for value in values], weights) for key in first]
        return [dict(zip(first, row, strict=True)) for row in zip(*columns, strict=True)]
    if is_dataclass(first) and not isinstance(first, type):
        records = [{field.name: getattr(value, field.name) for field in fields(first)} for value in values]
        return [replace(first, **record) for record in _combined(records, weights)]
    return list(np.tensordot(weights.astype(np.asarray(first).dtype), values, 1))
