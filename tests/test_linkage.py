import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform

from gaitcore.matching.linkage import average_linkage


@pytest.mark.parametrize("limit", [0, 0.5, 1, 2, 100])
@pytest.mark.parametrize("count", [2, 7, 300])
def test_the_clusters_are_scipys(count, limit):
    distances = pdist(np.random.default_rng(count).normal(size=(count, 3)))
    ours = average_linkage(squareform(distances), limit)
    theirs = fcluster(linkage(distances, "average"), limit, "distance")
    assert np.array_equal(ours == ours[:, None], theirs == theirs[:, None])
    assert set(ours) == set(range(ours.max() + 1))


def test_equal_points_join_unless_they_are_kept_apart():
    distances = np.zeros((50, 50), np.float32)
    distances[0, 9] = distances[9, 0] = np.inf
    labels = average_linkage(distances, 0.1)
    assert labels.max() == 1 and labels[0] != labels[9]
