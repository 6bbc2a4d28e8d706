"""Group unnamed walks by person, cautiously: splitting a person costs little, and merging two does harm.

Most pairs of walks are strangers', so each threshold is a number of standard deviations above their usual
cosine. It then suits any model, and any number of walks for each person.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaitcore.matching.lda import group_means, inverse_root
from gaitcore.matching.linkage import average_linkage
from gaitcore.matching.sphere import normalised
from gaitcore.walks.walk import Walk

# In standard deviations. The first pass makes small, pure clusters, and the second joins them across views.
FIRST_PASS, NEIGHBOUR, SECOND_PASS = 3.3, 3.5, 4.2
# Over half of one person's clusters have a higher mean cosine than this, and about 5% of strangers'.
UNSURE = 1.25
SHRINKAGE = 1.0  # of the scatter within the first clusters
SMOOTHING_ROUNDS = 3


class Clusters(NamedTuple):
    labels: np.ndarray  # (walks,), numbered from 0
    unsure: np.ndarray  # (clusters, clusters): whether two may be one person; true on the diagonal


def cluster_walks(walks: Sequence[Walk], points: np.ndarray) -> Clusters:
    """Cluster by average linkage. Walks that are in view together never share a cluster.

    Parameters
    ----------
    walks
        Two or more. Time and memory grow as the square of their number.
    points
        (walks, dims) of length 1, with the site's view means taken off.

    Returns
    -------
    Clusters
    """
    together = _seen_together(walks)
    [first_pass, unsure_above] = _thresholds(points, FIRST_PASS, UNSURE)
    labels = _average_linkage(points, first_pass, together)
    if neighbours := round(len(points) / (labels.max() + 1) / 2 - 0.25):
        # Whitening what varies within these clusters discounts views, bags and coats.
        within = points - group_means(points, labels)[labels]
        whitening = inverse_root(within.T @ within / len(within), SHRINKAGE).astype(points.dtype)
        whitened = normalised((points - points.mean(0)) @ whitening)
        least, second_pass = _thresholds(whitened, NEIGHBOUR, SECOND_PASS)
        labels = _average_linkage(_smoothed(whitened, neighbours, least, together), second_pass, together)
    means = group_means(points, labels)
    unsure = means @ means.T > unsure_above
    unsure[tuple(labels[together])] = False
    np.fill_diagonal(unsure, True)
    return Clusters(labels, unsure)


def _seen_together(walks: Sequence[Walk]) -> np.ndarray:
    """(2, pairs): the numbers of walks that overlap, both ways round."""
    pairs: list[tuple[int, int]] = []
    in_view: list[int] = []
    for row in sorted(range(len(walks)), key=lambda row: (walks[row].source, walks[row].start)):
        walk = walks[row]
        if walk.track is not None:
            in_view = [i for i in in_view if walks[i].source == walk.source and walks[i].stop > walk.start]
            pairs += [pair for i in in_view if walk.overlaps(walks[i]) for pair in ((i, row), (row, i))]
            in_view.append(row)
    return np.array(pairs, int).reshape(-1, 2).T


def _thresholds(points: np.ndarray, *deviations: float) -> list[float]:
    """The cosines that lie so many `deviations` above strangers'. Only the lower half gives the spread."""
    cosines = (points @ points.T)[np.tri(len(points), k=-1, dtype=bool)]
    low, median = np.quantile(cosines, [0.16, 0.5]).tolist()
    return [median + each * (median - low) for each in deviations]


def _average_linkage(points: np.ndarray, least_cosine: float, together: np.ndarray) -> np.ndarray:
    distances = (1 - points @ points.T).clip(0)
    distances[tuple(together)] = np.inf
    return average_linkage(distances, 1 - least_cosine)


def _smoothed(points: np.ndarray, neighbours: int, least_cosine: float, together: np.ndarray) -> np.ndarray:
    """Each point averaged over its mutual nearest neighbours, which links a person's views in a chain."""
    cosines = points @ points.T
    cosines[tuple(together)] = -1
    near = cosines >= np.partition(cosines, -neighbours - 1)[:, -neighbours - 1, None].clip(least_cosine)
    np.fill_diagonal(near, True)
    graph = near & near.T
    for _ in range(SMOOTHING_ROUNDS):
        points = normalised(np.array([points[row].sum(0) for row in graph]))
    return points
