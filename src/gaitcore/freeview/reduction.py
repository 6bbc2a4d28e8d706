"""From a segment's features to a short vector: take off its view's mean, soft-clip outliers, and apply LDA.

A fault in the masks, such as a shirt that matches the wall, moves a few features very far, and would make
two strangers who share it look alike. So each feature saturates at a few times its usual spread.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gaitcore.freeview.vtm import KNOTS, RANK, knot_weights
from gaitcore.matching.lda import fit_lda, group_means

# In segments: the penalty on the difference between neighbouring knots' means.
STIFFNESS = 1.0
# This share of the mean spread is added to each, since a feature that never varied in training still may.
FLOOR = 0.3
# As a share of the features' total variance.
GEI_RIDGE = 0.3


class Recipe(NamedTuple):
    """How one extractor's features are reduced. A huge shrinkage and no VTM keep their plain cosine."""

    dims: int
    saturation: float  # in standard deviations
    shrinkage: float  # of the within-person scatter
    share: float  # of the distance between two walks
    vtm_rank: int = RANK  # 0 switches the view transformation off


def view_means(features: np.ndarray, views: np.ndarray) -> np.ndarray:
    """The (knots, d) curve that fits `features` (n, d) best; it runs straight where there are none."""
    weights, steps = knot_weights(views), np.diff(np.eye(len(KNOTS)), axis=0)
    normal = weights.T @ weights + STIFFNESS * steps.T @ steps
    return np.linalg.solve(normal, weights.T @ features).astype(np.float32)


def view_effects(features: np.ndarray, views: np.ndarray, people: np.ndarray) -> np.ndarray:
    """As `view_means`, without crediting a view with the looks of the people who happen to have it."""
    weights = knot_weights(views)
    # What is left of the views' weights within each person fixes the curve's shape, and the mean its level.
    within, steps = weights - group_means(weights, people)[people], np.diff(np.eye(len(KNOTS)), axis=0)
    normal = within.T @ within + STIFFNESS * steps.T @ steps + 1
    shape = np.linalg.solve(normal, within.T @ features).astype(np.float32)
    return shape + (features.mean(0) - weights.mean(0) @ shape)


@dataclass(frozen=True, eq=False)
class Reduction:
    means: np.ndarray  # (knots, inputs)
    limits: np.ndarray  # (inputs,)
    matrix: np.ndarray  # (inputs, dims)

    @classmethod
    def centring(
        cls, features: np.ndarray, views: np.ndarray, people: np.ndarray, recipe: Recipe
    ) -> Reduction:
        """The means and limits, with no matrix yet."""
        means = view_effects(features, views, people)
        spreads = (features - knot_weights(views) @ means).std(0)
        return cls(means, recipe.saturation * (spreads + FLOOR * spreads.mean()) + 1e-9, np.empty(0))

    @classmethod
    def fit(cls, features: np.ndarray, views: np.ndarray, people: np.ndarray, recipe: Recipe) -> Reduction:
        blank = cls.centring(features, views, people, recipe)
        matrix = fit_lda(blank.soft_clipped(features, views), people, recipe.dims, recipe.shrinkage).matrix
        return replace(
            blank, matrix=matrix / np.abs(matrix).max()
        )  # only directions count, and this fits float16

    def deviations(self, features: np.ndarray, views: np.ndarray) -> np.ndarray:
        """How far `features` (n, inputs) lie from their views' means, soft-clipped to between -1 and 1."""
        return np.tanh((features - knot_weights(views) @ self.means) / self.limits)

    def soft_clipped(self, features: np.ndarray, views: np.ndarray) -> np.ndarray:
        return self.deviations(features, views) * self.limits

    def apply(self, features: np.ndarray, views: np.ndarray) -> np.ndarray:
        """`features` (n, inputs), seen from folded `views` (n,), to (n, dims)."""
        return self.soft_clipped(features, views) @ self.matrix

    def recentred(self, features: np.ndarray, views: np.ndarray) -> Reduction:
        """With the view means of other `features`, which need no names."""
        return replace(
            self, means=self.means + view_means(features - knot_weights(views) @ self.means, views)
        )

    def regressed_onto(self, stand_ins: np.ndarray, features: np.ndarray, views: np.ndarray) -> Reduction:
        """One that takes `stand_ins`, such as a lone GEI's features, to where this one takes `features`."""
        moved = replace(self, means=self.means + view_means(stand_ins - features, views))
        inputs = moved.soft_clipped(stand_ins, views)
        gram = (inputs @ inputs.T).astype(float)
        gram += (GEI_RIDGE * gram.diagonal().mean() + 1e-9) * np.eye(len(gram))
        errors = self.apply(features, views) - inputs @ self.matrix
        return replace(
            moved, matrix=self.matrix + inputs.T @ np.linalg.solve(gram, errors).astype(np.float32)
        )
