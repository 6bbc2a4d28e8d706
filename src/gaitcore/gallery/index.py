"""Find the people with the nearest templates, by an exact L1 search of the gallery's file."""

from array import array
from collections.abc import Sequence

import numpy as np

from gaitcore.gallery.store import State, Store
from gaitcore.kernels import l1_search
from gaitcore.kernels.l1_search import L1Index

# People have several templates each, so this many are fetched at first for each person who is wanted.
TEMPLATES_PER_PERSON = 4
# The first search holds a distance for each probe and template, and takes no more probes than this.
STREAMED_PROBES = 8


class Index:
    """The templates after the id `after`, of one lineage of a gallery. Use it within a transaction.

    The first search reads them from the file and keeps none, since a command searches only once. The second
    loads them, and later ones read only what has changed.
    """

    def __init__(self, store: Store, dims: int, after: int = 0) -> None:
        self.after, self._store, self._dims = after, store, dims
        self._searched = False
        self._state: State | None = None  # when the templates were last loaded
        self._forget()

    def nearest(self, probes: np.ndarray, people: int, state: State) -> list[dict[int, float]]:
        """For each of (n, dims) `probes`, the ids of the nearest `people` and their distances, in order."""
        streamed, self._searched = not self._searched and len(probes) <= STREAMED_PROBES, True
        if streamed:
            distances, ids = self._stream(probes, state)
        else:
            self._update(state)
            ids = np.array([], np.int64)
        total = len(ids) if streamed else len(self._features)
        found: list[dict[int, float]] = [{} for _ in probes]
        waiting, count = list(range(len(probes))) if total else [], TEMPLATES_PER_PERSON * people
        while waiting:
            if streamed:
                near = [_smallest(distances[probe], ids, count) for probe in waiting]
            else:
                lengths, rows = self._features.search(probes[waiting], count)
                near = list(zip(lengths, np.frombuffer(self._ids, np.int64)[rows], strict=True))
            for probe, (lengths, templates) in zip(waiting, near, strict=True):
                found[probe] = self._people(lengths.tolist(), templates.tolist(), people)
            waiting = [probe for probe in waiting if len(found[probe]) < people and count < total]
            count *= 4
        return found

    def shortlists(self, probes: Sequence[np.ndarray], people: int, state: State) -> list[list[int]]:
        """For each probe's (segments, dims) templates, the nearest `people` to any of them."""
        found = iter(self.nearest(np.concatenate(probes), people, state))
        return [sorted({id for _ in templates for id in next(found)}) for templates in probes]

    def drop_erased(self, state: State) -> None:
        """Overwrite the templates that have been erased from the file."""
        if self._state is None or state.erasures == self._state.erasures:
            return
        kept, ids = self._store.template_ids(self._state.last_walk), np.frombuffer(self._ids, np.int64)
        erased = np.flatnonzero((ids > 0) & ~np.isin(ids, kept, kind="table"))
        self._features.erase(erased)
        ids[erased] = 0
        self._last = max(int(kept.max(initial=0)), self.after)  # the ids past it will be used again
        self._state = self._state._replace(erasures=state.erasures)

    def _people(self, distances: list[float], templates: list[int], people: int) -> dict[int, float]:
        owners, found = self._store.owners(templates), dict[int, float]()
        for distance, template in zip(distances, templates, strict=True):
            if template in owners and len(found) < people:
                found.setdefault(owners[template], distance)
        return found

    def _stream(self, probes: np.ndarray, state: State) -> tuple[np.ndarray, np.ndarray]:
        """The (probes, templates) distances, and the templates' ids."""
        distances, ids = [np.empty((len(probes), 0), np.float32)], [np.empty(0, np.int64)]
        for block, features in self._store.features_between(self.after, state.last_template, self._dims):
            distances.append(l1_search.distances(features, probes))
            ids.append(block)
        return np.concatenate(distances, 1), np.concatenate(ids)

    def _update(self, state: State) -> None:
        try:
            self.drop_erased(state)
            self._features.reserve(len(self._features) + state.last_template - self._last)
            for ids, features in self._store.features_between(self._last, state.last_template, self._dims):
                self._features.add(features)
                self._ids.frombytes(ids.astype(np.int64).tobytes())
            self._state, self._last = state, max(state.last_template, self.after)
        except BaseException:
            self._forget()
            raise

    def _forget(self) -> None:
        self._features, self._ids, self._last = L1Index(self._dims), array("q"), self.after
        self._state = None


def _smallest(distances: np.ndarray, ids: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    rows = np.argpartition(distances, min(count, len(ids)) - 1)[:count]
    rows = rows[np.lexsort((rows, distances[rows]))]
    return distances[rows], ids[rows]
