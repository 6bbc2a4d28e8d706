"""Find each probe's nearest people, in a gallery of any size.

The first people enrolled form a pool that stays in memory, and in a small gallery that is everyone. In a
larger one, an exact L1 search of all templates draws up a shortlist, and the JGM ranks that.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from gaitcore.freeview import manifold
from gaitcore.freeview.manifold import ViewTable, turning_rate
from gaitcore.freeview.supplement import Supplementer
from gaitcore.gallery.recordings import Recordings
from gaitcore.gallery.results import Matching
from gaitcore.gallery.store import Store
from gaitcore.matching import sphere
from gaitcore.matching.lda import group_means
from gaitcore.matching.strangers import likeness
from gaitcore.models.model import Model, sample_views, sample_weights
from gaitcore.models.ranking import Ranking
from gaitcore.walks.walk import Walk

# Enough people to show how near strangers come, and to lend views; few enough to compare with in no time.
POOL = 256
SHORTLIST = 32
# A segment counts e times less for each so many degrees between its view and the nearest enrolled one.
POOLING_DEGREES = 20.0


class Group(NamedTuple):
    """Some of the enrolled people, in order of id."""

    ids: np.ndarray
    names: list[str]
    table: ViewTable | np.ndarray  # a rig has no views, and keeps each person's mean template (people, dims)
    penalties: np.ndarray | float = 1.0  # (people,), for hubness
    recordings: Recordings | None = None  # for one camera


class Comparison(NamedTuple):
    """One probe against a group."""

    walk: Walk
    group: Group
    fair_distances: np.ndarray  # (people,): what people are ranked by, with view and hubness allowed for
    scores: np.ndarray  # (people,): the likeness to each
    gaps: np.ndarray | None = None  # (people,), for one camera: how unlike the probe's views and theirs are
    segments: Segments | None = None  # if the probe has several


class Segments(NamedTuple):
    """The segments behind a comparison."""

    weights: np.ndarray  # (segments, people): how much each counts
    alone: Callable[[int], Comparison]  # compares one of them


class Pool:
    """The pool of one state of the gallery. Views are supplemented when a probe first needs them."""

    def __init__(self, store: Store, model: Model, matching: Matching) -> None:
        self._store, self._model, self._matching = store, model, matching
        self._recordings: Recordings | None = None
        self._own = self._read(store.people(POOL))
        if isinstance(self._own.table, ViewTable):
            self._recordings = Recordings(store, model, self._own.ids, self._own.table)
            self._own = self._own._replace(recordings=self._recordings)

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
            return Group(np.array(ids), names, sphere.normalised(group_means(templates.features, owners)))
        table = ViewTable.of(owners, *templates)
        penalties = ranking.hubness.penalties(table.templates, table.enrolled) if ranking.hubness else 1.0
        return Group(np.array(ids), names, table, penalties, self._recordings)

    def _supplemented(self, group: Group) -> Group:
        if self._matching.supplement and isinstance(group.table, ViewTable):
            return group._replace(table=self._lender(group.table))
        return group

    @cached_property
    def _lender(self) -> Supplementer:
        return Supplementer(cast(ViewTable, self._own.table), cast(Ranking, self._model.ranking).weights)


def compare(group: Group, walks: Sequence[Walk], model: Model, matching: Matching) -> list[Comparison]:
    """Each walk against `group`."""
    templates, table, ranking = model.templates(walks), group.table, model.ranking
    if ranking is None or not isinstance(table, ViewTable):
        chords = sphere.chords(np.concatenate(templates) @ cast(np.ndarray, table).T)
        return [Comparison(walk, group, row, likeness(row)) for walk, row in zip(walks, chords, strict=True)]

    found: dict[int, Comparison] = {}
    by_view: dict[int, list[int]] = {}
    for index, walk in enumerate(walks):
        views = [round(view) for view in sample_views(walk)]
        if len(views) == 1:
            by_view.setdefault(views[0], []).append(index)
            continue
        found[index] = _pooled(group, table, ranking, walk, templates[index], views, matching.references)
    for view, indexes in by_view.items():
        probes, gaps = np.concatenate([templates[index] for index in indexes]), table.gaps(view)
        distances = manifold.distances(table, probes, view, matching.references)
        fair, scores = distances * (ranking.view_discounts(gaps) * group.penalties), likeness(distances)
        for row, index in enumerate(indexes):
            found[index] = Comparison(walks[index], group, fair[row], scores[row], gaps * turning_rate(view))
    return [found[index] for index in range(len(walks))]


def _pooled(
    group: Group,
    table: ViewTable,
    ranking: Ranking,
    walk: Walk,
    templates: np.ndarray,
    views: list[int],
    references: int,
) -> Comparison:
    """A walk of several segments, whose `templates` are at `views`."""
    gaps = np.array([table.gaps(view) for view in views])
    weights = sample_weights(walk)[:, None] * np.exp(-gaps / POOLING_DEGREES)
    scaled_gaps = gaps * np.array([turning_rate(view) for view in views])[:, None]
    distances, widening = manifold.pooled_distances(table, templates, views, weights, references)

    def alone(row: int) -> Comparison:
        (own,) = manifold.distances(table, templates[row : row + 1], views[row], references)
        only = weights * (np.arange(len(views)) == row)[:, None]
        return Comparison(walk, group, own, likeness(own), scaled_gaps[row], Segments(only, alone))

    fair = distances * ranking.view_discounts(np.average(gaps, 0, weights)) * group.penalties
    scores, segments = likeness(distances) / widening, Segments(weights, alone)
    return Comparison(walk, group, fair, scores, np.average(scaled_gaps, 0, weights), segments)
