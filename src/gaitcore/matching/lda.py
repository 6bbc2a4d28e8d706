"""Linear discriminant analysis, for more dimensions than samples and for people who were never seen.

Textbook LDA keeps only the classes − 1 directions that part the training people, and new people differ
in others too. So within-person scatter is shrunk and whitened, and the directions of most remaining
variance are kept: the textbook ones come first.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

# The scatter is modelled in this many principal directions; gait features have little beyond them.
PRINCIPAL_DIMS = 768


@dataclass(frozen=True, eq=False)
class Projection:
    mean: np.ndarray  # (inputs,)
    matrix: np.ndarray  # (inputs, dims)

    def apply(self, features: np.ndarray) -> np.ndarray:
        """(n, inputs) to (n, dims) float32."""
        return (np.asarray(features, np.float32) - self.mean) @ self.matrix

    def arrays(self) -> dict[str, np.ndarray]:
        return dict(vars(self))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Projection:
        return cls(arrays["mean"].astype(np.float32), arrays["matrix"].astype(np.float32))


def group_means(values: np.ndarray, groups: np.ndarray, count: int = 0) -> np.ndarray:
    """The mean row of `values` (n, d) for each group number; zero for a group with no rows."""
    sizes = np.bincount(groups, minlength=count)
    means = np.zeros((len(sizes), values.shape[1]), values.dtype)
    for group, rows in enumerate(np.split(np.argsort(groups, kind="stable"), np.cumsum(sizes)[:-1])):
        means[group] = values[rows].mean(0) if len(rows) else 0
    return means


def principal_axes(centred: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` orthonormal columns that span most of the variance of `centred` (n, inputs)."""
    if centred.shape[1] <= min(count, len(centred)):
        return np.eye(centred.shape[1], dtype=np.float32)
    sketch = centred
    if len(centred) > count:  # a randomised range finder with one power iteration
        sketch = np.random.default_rng(0).standard_normal((count, len(centred)), np.float32) @ centred
        sketch = (_orthonormal(sketch).T @ centred.T) @ centred
    return _orthonormal(sketch)


def _orthonormal(rows: np.ndarray) -> np.ndarray:
    rows = rows.astype(np.float64)
    values, vectors = np.linalg.eigh(rows @ rows.T)
    kept = values > 1e-12 * values[-1]
    return (rows.T @ (vectors[:, kept] / np.sqrt(values[kept]))).astype(np.float32)


def inverse_root(scatter: np.ndarray, shrinkage: float) -> np.ndarray:
    """The symmetric matrix that whitens `scatter`, after `shrinkage` times its mean variance is added."""
    values, vectors = np.linalg.eigh(scatter.astype(np.float64))
    return (vectors / np.sqrt(values.clip(0) + (shrinkage * values.mean() or 1))) @ vectors.T


def fit_lda(features: np.ndarray, labels: ArrayLike, dims: int, shrinkage: float = 0.3) -> Projection:
    """Project `features` (n, inputs) to at most `dims` directions in which one person varies alike."""
    mean = features.mean(0, dtype=np.float32)
    centred = features.astype(np.float32, copy=False) - mean
    axes = principal_axes(centred, PRINCIPAL_DIMS)
    reduced = centred @ axes
    people = np.unique(labels, return_inverse=True)[1]
    within = reduced - group_means(reduced, people)[people]
    whitening = inverse_root(within.T @ within / len(within), shrinkage)
    directions = np.linalg.eigh(whitening @ (reduced.T @ reduced) @ whitening)[1][:, ::-1][:, :dims]
    return Projection(mean, axes @ (whitening @ directions).astype(np.float32))
