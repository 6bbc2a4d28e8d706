"""The joint gait manifold (JGM): a person's distance from a probe at any view (Eq. 7-12, Algorithm 2).

Templates have already been through the VTM, so Φ is the identity here. α is searched for each person,
by L1. A blend of two points lies inside their sphere, and so nearer to everyone; it is moved back out
before its distance counts.
"""

from dataclasses import dataclass

import numpy as np

from gaitcore.freeview.trajectory import MERGE_DEGREES
from gaitcore.freeview.vtm import KNOT_DEGREES, KNOTS
from gaitcore.kernels import jgm
from gaitcore.matching import sphere

# Views v and 180 − v look alike once folded, about as much as views this far apart.
OPPOSITE_DEGREES = 30.0
# A reference's weight falls by a factor of e over this many degrees.
FALL_DEGREES = 18.0


@dataclass(frozen=True, eq=False)
class ViewTable:
    """Each person's mean template near each knot."""

    templates: np.ndarray  # (people, knots, dims)
    views: np.ndarray  # (people, knots): each cell's mean view; NaN where it is empty
    enrolled: np.ndarray  # (people, knots): False where the cell is empty or supplemented

    @classmethod
    def of(
        cls, people: np.ndarray, views: np.ndarray, weights: np.ndarray, templates: np.ndarray
    ) -> "ViewTable":
        """From one row for each segment. `people` numbers them from 0."""
        shape = (int(people.max()) + 1, len(KNOTS))
        cells = people * len(KNOTS) + np.round(views / KNOT_DEGREES).astype(int)
        sums = np.zeros((shape[0] * shape[1], templates.shape[1]), np.float32)
        order = np.argsort(cells, kind="stable")
        used, starts = np.unique(cells[order], return_index=True)
        sums[used] = np.add.reduceat((templates * weights[:, None])[order], starts)
        with np.errstate(invalid="ignore"):
            means = np.bincount(cells, views * weights, len(sums)) / np.bincount(cells, weights, len(sums))
        means = means.reshape(shape)
        return cls(sphere.normalised(sums).reshape(*shape, -1), means, ~np.isnan(means))

    @property
    def supplemented(self) -> np.ndarray:
        """(people, knots): True where the template is an estimate."""
        return ~self.enrolled & ~np.isnan(self.views)

    def gaps(self, view: float) -> np.ndarray:
        """(people,): how far each person's best enrolled view is from `view`."""
        return view_gaps(np.where(self.enrolled, self.views, np.nan), view).min(1)


def view_gaps(views: np.ndarray, view: float | np.ndarray) -> np.ndarray:
    """How unlike folded views are, in degrees; infinite for NaN."""
    return np.fmin(np.minimum(np.abs(views - view), np.abs(180 - views - view) + OPPOSITE_DEGREES), np.inf)


def distances(table: ViewTable, probes: np.ndarray, view: float, references: int = 2) -> np.ndarray:
    """(probes, people) distances of `probes` (n, dims), all seen from the folded `view` (Eq. 12).

    A person with a view within ε of it is compared directly. For the others, half of the `references`
    lie on each side of it, and α blends the two sides. One reference is the nearest view alone.
    """
    gaps = view_gaps(table.views, view)
    people, nearest = np.arange(len(gaps)), gaps.argmin(1)
    left = right = table.templates[people, nearest]
    far = np.flatnonzero(gaps[people, nearest] >= MERGE_DEGREES) if references > 1 else people[:0]
    if not len(far):
        return sphere.chords(probes @ left.T)

    right = left.copy()
    for end, side in ((left, table.views[far] < view), (right, table.views[far] > view)):
        sided = np.where(side, gaps[far], np.inf)
        sided = np.where(side.any(1, keepdims=True), sided, gaps[far])  # no view there: use the other side's
        chosen = sided <= np.sort(sided, 1)[:, min(references // 2, len(KNOTS)) - 1, None]
        weights = (chosen * np.exp(-sided / FALL_DEGREES)).astype(np.float32)
        end[far] = sphere.normalised((weights[:, None] @ table.templates[far])[:, 0])
    alphas = jgm.search(probes, left, right)[1]
    lengths = np.sqrt(np.maximum(1 - 2 * alphas * (1 - alphas) * (1 - np.vecdot(left, right)), 1e-6))
    return sphere.chords((alphas * (probes @ left.T) + (1 - alphas) * (probes @ right.T)) / lengths)
