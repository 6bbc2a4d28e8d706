"""Learn which feature differences tell people apart: RankSVM (Eq. 13–15), by Newton's method in the primal.

Each walk is a query. A match (its person's walk) and a rival (another's) from its group make a pair, and

    ½‖w‖² + c · mean over pairs of max(0, 1 + w·|query − match| − w·|query − rival|)²

is minimised. Eq. 15's hinge is squared, since Newton's method needs a second derivative, and its sum is a
mean, so that one `c` suits any amount of data. Loss and gradient are exact; the Hessian comes from a
bounded sample of the pairs that have a cost, which changes the path but not the minimum.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from gaitcore.base.errors import ArrayError
from gaitcore.kernels.rank_loss import rank_loss

# Queries are thinned evenly to this many (query, walk) scores, so time stays linear in the walks.
# CASIA-B's 74 training people come to 6 million.
MAX_SCORES = 8_000_000
# With this many pairs for each dimension, a sampled Newton step gains about a digit.
SAMPLE_PER_DIM = 48
# The fit starts from that of every eighth query, as long as this many remain.
COARSER, MIN_QUERIES = 8, 100
MAX_STEPS = 100
BLOCK_PAIRS = 512


def fit_ranksvm(
    features: ArrayLike, people: ArrayLike, groups: ArrayLike, c: float = 100.0, tolerance: float = 1e-3
) -> np.ndarray:
    """The (dims,) weights for which a smaller `weights @ abs(a - b)` means a nearer neighbour.

    `features` is (walks, dims); `people` and `groups` (views) label each walk. The fit stops when Newton's
    method expects to lower the objective by less than the share `tolerance`. With no pair to learn from,
    all weights are 1: the plain L1 distance.
    """
    features = np.asarray(features, np.float32)
    if features.ndim != 2 or not np.shape(people) == np.shape(groups) == features.shape[:1]:
        raise ArrayError(
            f"features has shape {features.shape}; it needs a row for each person and group label"
        )
    if not np.isfinite(features).all() or not c > 0:
        raise ArrayError("RankSVM needs finite features and a positive c")
    order, queries = _list_queries(np.asarray(people), np.asarray(groups))
    if not len(queries):
        return np.ones(features.shape[1], np.float32)
    scores = np.sum(queries[:, 4] - queries[:, 0])
    return _minimise(features[order], queries[:: math.ceil(scores / MAX_SCORES)], c, tolerance)


def _list_queries(people: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order that sorts walks by group and person, and `rank_loss`'s queries: those that have pairs."""
    person, group = (np.unique(labels, return_inverse=True)[1] for labels in (people, groups))
    order = np.lexsort((person, group))
    group, cell = group[order], (group * len(person) + person)[order]
    begins = [np.searchsorted(keys, keys, "left") for keys in (group, cell)]
    ends = [np.searchsorted(keys, keys, "right") for keys in (cell, group)]
    queries = np.column_stack([*begins, np.arange(len(order)), *ends])
    return order, queries[_pair_counts(queries) > 0]


def _pair_counts(queries: np.ndarray) -> np.ndarray:
    own, everyone = queries[:, 3] - queries[:, 1], queries[:, 4] - queries[:, 0]
    return (own - 1) * (everyone - own)


def _minimise(features: np.ndarray, queries: np.ndarray, c: float, tolerance: float) -> np.ndarray:
    dims = features.shape[1]
    per_pair = c / _pair_counts(queries).sum()

    def evaluate(weights: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        loss, gradient, sample = rank_loss(features, queries, weights, SAMPLE_PER_DIM * dims)
        return weights @ weights / 2 + per_pair * loss, weights + per_pair * gradient, sample

    weights = np.zeros(dims)
    if len(queries) >= COARSER * MIN_QUERIES:
        weights += _minimise(features, queries[::COARSER], c, max(tolerance, 0.1))
    objective, gradient, sample = evaluate(weights)
    for _ in range(MAX_STEPS):
        step = -np.linalg.solve(np.eye(dims) + 2 * per_pair * _scatter(features, sample), gradient)
        # Halve the step until it gives some of the fall that it promises.
        while (promise := -gradient @ step) > 2 * tolerance * objective:
            trial = evaluate(weights + step)
            if trial[0] < objective - promise / 100:
                break
            step /= 2
        else:
            break
        weights += step
        objective, gradient, sample = trial
    return weights.astype(np.float32)


def _scatter(features: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """Σ zzᵀ over the pairs that the sample stands for, with z = |query − match| − |query − rival|."""
    total = np.zeros((features.shape[1],) * 2)
    for start in range(0, len(sample), BLOCK_PAIRS):
        query, match, rival, share = sample[start : start + BLOCK_PAIRS].T
        ours = features[query]
        pairs = np.abs(features[match] - ours) - np.abs(features[rival] - ours)
        pairs *= np.sqrt(share, dtype=np.float32)[:, None]
        total += pairs.T @ pairs
    return total
