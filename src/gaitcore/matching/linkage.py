"""Average-linkage clustering, by the nearest-neighbour chain."""

import numpy as np


def average_linkage(distances: np.ndarray, limit: float) -> np.ndarray:
    """Join the nearest two clusters until the mean distance between any two is above `limit`.

    Parameters
    ----------
    distances
        (n, n) symmetric floats, which are overwritten. Points infinitely far apart never share a cluster.
    limit
        A finite distance.

    Returns
    -------
    (n,) int
        Each point's cluster, numbered from 0.

    Examples
    --------
    >>> places = np.array([0.0, 5.0, 1.0, 6.0])
    >>> average_linkage(abs(places - places[:, None]), 2).tolist()
    [0, 1, 0, 1]
    """
    np.fill_diagonal(distances, np.inf)
    labels, sizes = np.arange(len(distances)), [1] * len(distances)
    for first in range(len(distances)):
        # Each cluster of the chain is the nearest to the one before it, so the chain ends in a mutual pair.
        chain = [first] if labels[first] == first else []
        while chain:
            row = distances[chain[-1]]
            nearest = int(row.argmin())
            if row[nearest] > limit:
                chain.pop()
            elif len(chain) > 1 and row[chain[-2]] <= row[nearest]:
                kept, gone = sorted([chain.pop(), chain.pop()])
                total = sizes[kept] + sizes[gone]
                mean = (sizes[kept] * distances[kept] + sizes[gone] * distances[gone]) / total
                distances[kept] = distances[:, kept] = mean
                distances[gone] = distances[:, gone] = np.inf
                labels[labels == gone], sizes[kept] = kept, total
                chain = chain or [kept]
            else:
                chain.append(nearest)
    return np.unique(labels, return_inverse=True)[1]
