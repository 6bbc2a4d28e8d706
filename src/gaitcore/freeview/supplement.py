"""Estimate the views that a person lacks, from their own views and their ranked neighbours (Eq. 14, 16).

Eq. 16's weights add up to 2.1, and its neighbours lend their own looks. Here the person's views are
averaged by nearness, and the neighbours lend only how the missing view differs from their other views.
"""

import numpy as np

from gaitcore.freeview.manifold import FALL_DEGREES, ViewTable, view_gaps
from gaitcore.freeview.vtm import KNOTS
from gaitcore.kernels import l1_search
from gaitcore.matching import sphere

NEIGHBOURS = 5
NEIGHBOUR_SHARE = 0.1  # the paper's λ


class Supplementer:
    """Lends views from a fixed `pool` of neighbours, whom RankSVM's `weights` rank."""

    def __init__(self, pool: ViewTable, weights: np.ndarray) -> None:
        self._pool, self._weights = pool, weights.clip(0)
        self._changes = pool.templates - from_other_views(pool)
        self._lenders = pool.enrolled & (pool.enrolled.sum(1, keepdims=True) > 1)

    def __call__(self, table: ViewTable) -> ViewTable:
        """`table`, with its empty cells filled at each knot that someone in the pool has."""
        wanted = ~table.enrolled & self._pool.enrolled.any(0)
        if not wanted.any():
            return table
        ranking, estimates = self.scores(table), from_other_views(table)
        for knot in np.flatnonzero(wanted.any(0) & self._lenders.any(0)):
            rows, able = np.flatnonzero(wanted[:, knot]), np.flatnonzero(self._lenders[:, knot])
            nearest = able[np.argsort(ranking[np.ix_(rows, able)], 1, kind="stable")[:, :NEIGHBOURS]]
            estimates[rows, knot] += NEIGHBOUR_SHARE * self._changes[nearest, knot].mean(1)
        templates = np.where(wanted[..., None], sphere.normalised(estimates), table.templates)
        return ViewTable(templates, np.where(wanted, KNOTS, table.views), table.enrolled)

    def scores(self, table: ViewTable) -> np.ndarray:
        """(people, pool): w·|difference|, averaged over the views that both have (Eq. 14). Less is nearer.

        The pair's means over all their views count as one more view, since they may share none.
        """
        pool = self._pool
        total = self._ranked(
            sphere.normalised(table.templates.sum(1)), sphere.normalised(pool.templates.sum(1))
        )
        for knot in np.flatnonzero(table.enrolled.any(0) & pool.enrolled.any(0)):
            ours, theirs = np.flatnonzero(table.enrolled[:, knot]), np.flatnonzero(pool.enrolled[:, knot])
            total[np.ix_(ours, theirs)] += self._ranked(
                table.templates[ours, knot], pool.templates[theirs, knot]
            )
        return total / (1 + table.enrolled.astype(np.float32) @ pool.enrolled.T)

    def _ranked(self, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        return l1_search.distances(theirs * self._weights, ours * self._weights)


def from_other_views(table: ViewTable) -> np.ndarray:
    """(people, knots, dims): each cell as the person's other views predict it."""
    nearness = np.exp(-view_gaps(table.views[:, None], KNOTS[:, None]) / FALL_DEGREES) * (
        1 - np.eye(len(KNOTS))
    )
    # Scaled so that a person whose views are all far off does not fade to nothing.
    nearness /= nearness.sum(2, keepdims=True) + 1e-30
    return sphere.normalised(nearness.astype(np.float32) @ table.templates)
