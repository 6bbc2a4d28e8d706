"""LDA on the body measures of a few people, with a within-person scatter that many others have shown."""

import numpy as np

from gaitcore.matching.lda import group_means

FACTORS = 96  # of the within-person scatter that are kept; more named nobody else
LEAST_VARIANCE = 0.02  # of the mean: a measure that these walks never change may change in others


def within_scatter(bodies: np.ndarray, people: np.ndarray) -> np.ndarray:
    """The main ways in which one person's body measures vary.

    Parameters
    ----------
    bodies : (walks, MEASURES) array
    people : (walks,) int
        Whose each is, numbered from 0.

    Returns
    -------
    (factors, MEASURES) float16
        Its Gram matrix is nearly the within-person covariance.
    """
    within = (bodies - group_means(bodies, people)[people]) / len(bodies) ** 0.5
    spreads = np.linalg.norm(within, axis=0) + 1e-3
    _, sizes, directions = np.linalg.svd(within / spreads, full_matrices=False)
    return (sizes[:, None] * directions * spreads)[:FACTORS].astype(np.float16)


def body_discriminants(bodies: np.ndarray, people: np.ndarray, scatter: np.ndarray, count: int) -> np.ndarray:
    """The directions that best part some people.

    Parameters
    ----------
    bodies, people
        As for `within_scatter`.
    scatter : array
        Other people's `within_scatter`, which is added to these people's own.
    count : int
        How many directions; fewer than the people.

    Returns
    -------
    (MEASURES, count) array
    """
    means = group_means(bodies.astype(float), people)
    factors = np.r_[(bodies - means[people]) / max(len(bodies) - len(means), 1) ** 0.5, scatter]
    covariance = factors.T @ factors
    # Doubling the diagonal halves each correlation, since simulated ones hold only in part for real people.
    variances = covariance.diagonal()
    covariance = covariance + np.diag(variances + LEAST_VARIANCE * variances.mean())
    means -= means.mean(axis=0)
    directions = np.linalg.solve(covariance, means.T)
    ratios, mixes = np.linalg.eigh(means @ directions)
    return directions @ (mixes / np.sqrt(ratios.clip(1e-6)))[:, ::-1][:, :count]
