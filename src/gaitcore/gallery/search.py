"""Find each probe's nearest people, in a gallery of any size.

The first people enrolled form a pool that stays in memory, and in a small gallery that is everyone. In a
larger one, an exact L1 search of all templates draws up a shortlist, and the JGM ranks that.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from gaitcore.freeview import manifold
from gaitcore.freeview.manifold import ViewTable
from gaitcore.freeview.supplement import Supplementer
from gaitcore.gallery.results import Matching
from gaitcore.gallery.store import Store
from gaitcore.matching import sphere
from gaitcore.matching.lda import group_means
from gaitcore.models.model import Model, sample_views, sample_weights
from gaitcore.models.ranking import Ranking
from gaitcore.walks.walk import Walk

# Enough people to show how near strangers come, and to lend views; few enough to compare with in no time.
POOL = 256
SHORTLIST = 32


class Group(NamedTuple):
    """Some of the enrolled people, in order of id."""

    ids: list[int]
    names: list[str]
    table: ViewTable | np.ndarray  # a rig has no views, and keeps each person's mean template (people, dims)
    penalties: np.ndarray | float = 1.0  # (people,), for hubness


class Comparison(NamedTuple):
    """One probe against a group."""

    walk: Walk
    group: Group
    distances: np.ndarray  # (people,)
    fair_distances: np.ndarray  # (people,): what people are ranked by, with view and hubness allowed for
    gaps: np.ndarray | None = None  # (people,): degrees from the probe's views to each person's; one camera


class Pool:
    """The pool of one state of the gallery. Views are supplemented when a probe first needs them."""

    def __init__(self, store: Store, model: Model, matching: Matching) -> None:
        self._store, self._model, self._matching = store, model, matching
        self._own = self._read(store.people(POOL))

    @cached_property
    def group(self) -> Group:
        return self._supplemented(self._own)

    def group_of(self, people: dict[int, str]) -> Group:
        """Any people, by id, with their missing views lent by the pool."""
        return self._supplemented(self._read(people))

    def _read(self, people: dict[int, str]) -> Group:
        ids, ranking = sorted(people), self._model.ranking
        names = [people[id] for id in ids]
        owners, templates = self._store.templates_of(ids, self._model.dims)
        if ranking is None:
            return Group(ids, names, sphere.normalised(group_means(templates.features, owners)))
        table = ViewTable.of(owners, *templates)
        penalties = ranking.hubness.penalties(table.templates, table.enrolled) if ranking.hubness else 1.0
        return Group(ids, names, table, penalties)

    def _supplemented(self, group: Group) -> Group:
        if self._matching.supplement and isinstance(group.table, ViewTable):
            return group._replace(table=self._lender(group.table))
        return group

    @cached_property
    def _lender(self) -> Supplementer:
        return Supplementer(cast(ViewTable, self._own.table), cast(Ranking, self._model.ranking).weights)


def compare(group: Group, walks: Sequence[Walk], model: Model, matching: Matching) -> list[Comparison]:
    """Each walk against `group`: the mean over its segments (Eq. 11), weighed by their cycles."""
    templates = np.concatenate(model.templates(walks))
    if not isinstance(group.table, ViewTable):
        chords = sphere.chords(templates @ group.table.T)
        return [Comparison(walk, group, row, row) for walk, row in zip(walks, chords, strict=True)]
    views = np.array([round(view) for walk in walks for view in sample_views(walk)])
    measures = np.empty((len(views), 2, len(group.ids)), np.float32)
    for view in set(views.tolist()):
        rows = np.flatnonzero(views == view)
        measures[rows, 0] = manifold.distances(group.table, templates[rows], view, matching.references)
        measures[rows, 1] = group.table.gaps(view)
    comparisons = []
    for walk in walks:
        weights = sample_weights(walk)
        own, measures = measures[: len(weights)], measures[len(weights) :]
        distances, gaps = np.einsum("i,ijk->jk", weights / weights.sum(), own)
        fair = distances * cast(Ranking, model.ranking).view_discounts(gaps) * group.penalties
        comparisons.append(Comparison(walk, group, distances, fair, gaps))
    return comparisons
