"""The view transformation model (VTM), by truncated SVD (Eq. 5-6).

Three departures. Each view's mean is already removed. The pseudo-inverse has a ridge, so that with little
training data a transform stays near the identity. And probe and gallery are both transformed to the mean
view, not the gallery to the probe's view, so that a template is computed once. Everything is kept at
knots and interpolated between them, so views need no grid and may be absent from training.
"""

from dataclasses import dataclass

import numpy as np

from gaitcore.freeview.weights import hat_weights
from gaitcore.matching.lda import group_means

KNOT_DEGREES = 18
KNOTS = np.arange(0, 181, KNOT_DEGREES)
RANK = 48
# A knot learns from the segments around it, weighted by a Gaussian this wide.
KERNEL_DEGREES = 15.0
# As a share of the features' mean variance.
RIDGE = 2.0


def knot_weights(views: np.ndarray) -> np.ndarray:
    """(n, knots) weights that interpolate linearly at folded `views` (n,)."""
    return hat_weights(np.asarray(views, float), KNOT_DEGREES, len(KNOTS))


@dataclass(frozen=True, eq=False)
class ViewTransform:
    """At each knot, a row g becomes g + g·P⁺·(mean view's P − P)."""

    inverses: np.ndarray  # (knots, d, rank): P⁺
    changes: np.ndarray  # (knots, rank, d): the mean view's P, less P

    @classmethod
    def fit(
        cls, features: np.ndarray, views: np.ndarray, people: np.ndarray, rank: int = RANK
    ) -> ViewTransform:
        """Factorise, for each knot, the segments near it beside their people's means over all views."""
        pairs = np.hstack([features, group_means(features, people)[people] - features])
        ridge = RIDGE * float(features.var(0).mean()) + 1e-12
        inverses, changes = [], []
        for knot in KNOTS:
            nearness = np.exp(-0.5 * ((views - knot) / KERNEL_DEGREES) ** 2).astype(np.float32)
            # The Gram matrix has the same singular vectors. A knot with few segments near it fades out.
            axes, squares, _ = np.linalg.svd(
                (pairs.T * nearness) @ pairs / (nearness.sum() + 1), hermitian=True
            )
            basis, change = np.hsplit((axes * np.sqrt(squares))[:, :rank].T, 2)
            inverses.append(np.linalg.solve(basis @ basis.T + ridge * np.eye(len(basis)), basis).T)
            changes.append(change)
        return cls(np.array(inverses, np.float32), np.array(changes, np.float32))

    def apply(self, features: np.ndarray, views: np.ndarray) -> np.ndarray:
        """`features` (n, d), seen from folded `views` (n,), as they would look from the mean view."""
        if not self.changes.size:
            return features
        weights, moved = knot_weights(views), features.copy()
        for knot in set(weights.nonzero()[1].tolist()):
            moved += weights[:, knot, None] * (features @ self.inverses[knot]) @ self.changes[knot]
        return moved
