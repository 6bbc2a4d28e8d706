"""Hubness: how ordinary a person's templates are, which counts against them in a ranking.

Neither paper has this step. Someone who lies where most people differ comes near many probes by chance, most
of all across views, and takes first place from the true person.
"""

from typing import NamedTuple

import numpy as np

# The rest of the directions are alike for everyone.
AXES = 16
# A distance's logarithm grows by this much for each unit of spread in a template's cosines to other people.
# A network trained on real people crowds new ones round them, and needs more.
STRENGTH, TRAINED_NETWORK_STRENGTH = 0.5, 0.85


class Hubness(NamedTuple):
    axes: np.ndarray  # (dims, AXES): the training templates' main directions, times their spread and strength
    usual: np.ndarray  # (): the mean length of a training template along them

    @classmethod
    def fit(cls, templates: np.ndarray, strength: float) -> Hubness:
        """From training `templates` (n, dims). It keeps their second moments, and none of them."""
        variances, directions = np.linalg.eigh(templates.T @ templates / len(templates))
        axes = strength * directions[:, -AXES:] * np.sqrt(variances[-AXES:].clip(0))
        return cls(axes, np.linalg.norm(templates @ axes, axis=1).mean())

    def penalties(self, templates: np.ndarray, enrolled: np.ndarray) -> np.ndarray:
        """A factor near 1 for each person, from their `enrolled` `templates` (people, views, dims)."""
        lengths = np.linalg.norm(templates @ self.axes, axis=2)
        return np.exp(lengths.mean(1, where=enrolled) - self.usual)
