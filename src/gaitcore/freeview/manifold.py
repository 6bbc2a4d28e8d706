"""The joint gait manifold (JGM): a person's distance from a probe at any view (Eq. 7-12, Algorithm 2).

Templates have already been through the VTM, so Φ is the identity here. α is searched for each person,
by L1. A blend of two points lies inside their sphere, and so nearer to everyone; it is moved back out
before its distance counts.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from gaitcore.freeview.trajectory import MERGE_DEGREES
from gaitcore.freeview.vtm import KNOT_DEGREES, KNOTS
from gaitcore.kernels import jgm
from gaitcore.matching import sphere
from gaitcore.matching.strangers import SAME_VIEW_DEGREES

# Views v and 180 − v look alike once folded, about as much as views this far apart.
OPPOSITE_DEGREES = 30.0
# A reference's weight falls by a factor of e over this many degrees.
FALL_DEGREES = 18.0
FRONTAL_DEGREES = 9.0
# Pooling unlike views spreads strangers' likeness wider by this share, on training people.
WIDENING = 0.3
# A table keeps what it has worked out for probes' views, up to this many numbers.
MOST_KEPT = 1 << 22


@dataclass(frozen=True, eq=False)
class ViewTable:
    """Each person's mean template near each knot."""

    templates: np.ndarray  # (people, knots, dims)
    views: np.ndarray  # (people, knots): each cell's mean view; NaN where it is empty
    enrolled: np.ndarray  # (people, knots): False where the cell is empty or supplemented
    _sides: dict = field(default_factory=dict, init=False, repr=False)
    _gaps: dict = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls, people: np.ndarray, views: np.ndarray, weights: np.ndarray, templates: np.ndarray
    ) -> ViewTable:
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
        if view not in self._gaps:
            self._gaps[view] = view_gaps(np.where(self.enrolled, self.views, np.nan), view).min(1)
        return self._gaps[view]

    def sides(self, view: float, references: int) -> tuple[np.ndarray, np.ndarray]:
        """Each person's references (people, dims) on either side of `view`; one array if all have it."""
        if (found := self._sides.get((view, references))) is None:
            if 2 * len(self._sides) * self.templates[:, 0].size > MOST_KEPT:
                self._sides.clear()
            found = self._sides[view, references] = _sides(self, view, references)
        return found


def view_gaps(views: np.ndarray, view: float | np.ndarray) -> np.ndarray:
    """How unlike folded views are, in degrees; infinite for NaN."""
    return np.fmin(np.minimum(np.abs(views - view), np.abs(180 - views - view) + OPPOSITE_DEGREES), np.inf)


def turning_rate(view: float) -> float:
    """How much a degree counts at a folded `view`: twice from the front or the back, where the legs part."""
    return 1 + math.exp(-((min(view, 180 - view) / FRONTAL_DEGREES) ** 2))


def distances(table: ViewTable, probes: np.ndarray, view: float, references: int = 2) -> np.ndarray:
    """(probes, people) distances of `probes` (n, dims), all seen from the folded `view` (Eq. 12).

    A person with a view within ε of it is compared directly. For the others, half of the `references`
    lie on each side of it, and α blends the two sides. One reference is the nearest view alone.
    """
    left, right = table.sides(view, references)
    if right is left:
        return sphere.chords(probes @ left.T)
    alphas = jgm.search(probes, left, right)[1]
    lengths = np.sqrt(np.maximum(1 - 2 * alphas * (1 - alphas) * (1 - np.vecdot(left, right)), 1e-6))
    return sphere.chords((alphas * (probes @ left.T) + (1 - alphas) * (probes @ right.T)) / lengths)


def pooled_distances(
    table: ViewTable, probes: np.ndarray, views: Sequence[float], weights: np.ndarray, references: int = 2
) -> tuple[np.ndarray, np.ndarray]:
    """Compare a walk of several segments, `probes` (n, dims) at folded `views`, with each person.

    Eq. 11 averages the segments' distances, so poor views drown the good ones. Here the segments are
    averaged, by `weights` (n, people), and so are the person's points on the manifold at the same views.
    What each view adds to a template then partly cancels, on both sides.

    Returns
    -------
    distances : (people,)
    widening : (people,)
        How many times wider than for one segment a stranger's likeness is spread, since both means are
        scaled back onto the sphere.
    """
    weights = (weights / weights.sum(0)).astype(np.float32)
    theirs = np.zeros((weights.shape[1], probes.shape[1]), np.float32)
    for probe, view, weight in zip(probes, views, weights, strict=True):
        point, right = table.sides(view, references)
        if right is not point:
            alphas = jgm.search(probe[None], point, right)[1].T
            point = sphere.normalised(alphas * point + (1 - alphas) * right)
        theirs += weight[:, None] * point
    ours = weights.T @ probes
    cosines = np.vecdot(sphere.normalised(ours), sphere.normalised(theirs))
    return sphere.chords(cosines), 1 + WIDENING * view_diversity(np.array(views), weights)


def view_diversity(views: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """0 if folded `views` (n,) are all one, and up to 1 as they differ. Each has `shares` (n, ...) of 1."""
    unlike = -np.expm1(-np.square(view_gaps(views, views[:, None]) / SAME_VIEW_DEGREES))
    return (shares * (unlike @ shares)).sum(0)


def _sides(table: ViewTable, view: float, references: int) -> tuple[np.ndarray, np.ndarray]:
    gaps = view_gaps(table.views, view)
    people, nearest = np.arange(len(gaps)), gaps.argmin(1)
    left = table.templates[people, nearest]
    far = np.flatnonzero(gaps[people, nearest] >= MERGE_DEGREES) if references > 1 else people[:0]
    if not len(far):
        return left, left
    right = left.copy()
    for end, side in ((left, table.views[far] < view), (right, table.views[far] > view)):
        sided = np.where(side, gaps[far], np.inf)
        sided = np.where(side.any(1, keepdims=True), sided, gaps[far])  # no view there: use the other side's
        chosen = sided <= np.sort(sided, 1)[:, min(references // 2, len(KNOTS)) - 1, None]
        weights = (chosen * np.exp(-sided / FALL_DEGREES)).astype(np.float32)
        end[far] = sphere.normalised((weights[:, None] @ table.templates[far])[:, 0])
    return left, right
