"""What a gallery keeps in memory between searches, and how a search goes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaitcore.base.errors import NotEnrolledError
from gaitcore.gallery.decision import decide
from gaitcore.gallery.enrolment import CHECKED_TEMPLATES, RUNNER_UP, SOMEONE_ELSE_CHANCE, stands_out
from gaitcore.gallery.index import Index
from gaitcore.gallery.results import Match, Matching
from gaitcore.gallery.search import POOL, SHORTLIST, Pool, compare
from gaitcore.gallery.store import State, Store
from gaitcore.gallery.vetoes import veto_poor
from gaitcore.models.model import Model, model_from_bytes
from gaitcore.walks.walk import Walk


class Known(NamedTuple):
    """A state of the file, and its model."""

    state: State | None
    model: Model | None


class Searcher:
    """Call these methods within a read transaction, which one thread holds at a time."""

    def __init__(self, store: Store, model: Model | None, matching: Matching) -> None:
        self._store, self._matching = store, matching
        self.known = Known(None, model)
        self._pool: Pool | None = None
        self._indexes: dict[bool, Index] = {}  # of all templates, and under True of the latest

    def stored_model(self) -> Model | None:
        """The file's model. This changes nothing here, so a write transaction may call it too."""
        state, model = self.known
        if state is not None and state.lineage == self._store.state().lineage:
            return model
        data = self._store.model()
        if data is None:
            return None
        if model is not None and data == model.data:
            return model
        return model_from_bytes(data, f"{self._store.name}'s model")

    def refresh(self) -> tuple[State, Model | None]:
        """Forget whatever no longer agrees with the file."""
        state, before = self._store.state(), self.known.state
        if state != before:
            if before is None or state.lineage != before.lineage:
                self._indexes = {}
            self._pool, self.known = None, Known(state, self.stored_model())
        return state, self.known.model

    def forget_erased(self) -> None:
        """Drop erased templates from memory now, and not at the next search."""
        state, _ = self.refresh()
        for index in self._indexes.values():
            index.drop_erased(state)

    def matches(self, walks: Sequence[Walk], top: int, rate: float, latest: bool = False) -> list[Match]:
        """Each walk's match among everyone. A large gallery's `latest` templates alone may be searched."""
        model, pool, state = self._ready()
        if not walks:
            return []
        found = cohorts = compare(pool.group, walks, model, self._matching)
        if state.people > POOL:
            index = self._index(model, state, latest)
            shortlists = index.shortlists(model.templates(walks), max(top, SHORTLIST), state)
            found = [
                compare(pool.group_of(self._store.names(ids)), [walk], model, self._matching)[0]
                for walk, ids in zip(walks, shortlists, strict=True)
            ]
        return [
            veto_poor(walk, decide(near, top, cohort, model, state.people, rate))
            for walk, near, cohort in zip(walks, found, cohorts, strict=True)
        ]

    def match_with(self, name: str, walk: Walk, rate: float) -> Match:
        """The walk's match with one person."""
        model, pool, _ = self._ready()
        claimed = pool.group_of({self._store.person(name): name})
        (near,), (cohort,) = (
            compare(group, [walk], model, self._matching) for group in (claimed, pool.group)
        )
        return veto_poor(walk, decide(near, 1, cohort, model, 1, rate))

    def distances(self, walks: Sequence[Walk]) -> np.ndarray:
        """(walks, people), with people in the order of their names."""
        model, pool, state = self._ready()
        group = pool.group if state.people <= POOL else pool.group_of(self._store.people())
        found = compare(group, walks, model, self._matching) if walks else []
        order = sorted(range(state.people), key=group.names.__getitem__)
        return np.array([near.fair_distances for near in found]).reshape(len(walks), state.people)[:, order]

    def someone_else(self, name: str, walks: Sequence[Walk]) -> list[str | None]:
        """For each walk that is offered as `name`'s, the other enrolled person whose it plainly is."""
        state, model = self.refresh()
        own = self._store.find(name)
        if model is None or state.people == (own is not None):
            return [None] * len(walks)
        templates = model.templates(walks)
        nearest = iter(self._index(model, state, True).nearest(np.concatenate(templates), RUNNER_UP, state))
        doubtful = [
            walk
            for walk, rows in zip(walks, templates, strict=True)
            if sum(stands_out(next(nearest), own) for _ in rows)
        ]
        matches = self.matches(doubtful, 1, SOMEONE_ELSE_CHANCE, latest=True) if doubtful else []
        others = {
            walk: match.name for walk, match in zip(doubtful, matches, strict=True) if match.name != name
        }
        return [others.get(walk) for walk in walks]

    def _ready(self) -> tuple[Model, Pool, State]:
        state, model = self.refresh()
        if model is None or not state.people:
            raise NotEnrolledError(f"{self._store.name}: nobody is enrolled; enrol someone first")
        self._pool = self._pool or Pool(self._store, model, self._matching)
        return model, self._pool, state

    def _index(self, model: Model, state: State, latest: bool) -> Index:
        after = max(state.last_template - CHECKED_TEMPLATES, 0) if latest else 0
        index = self._indexes.get(after > 0)
        # The index of the latest templates grows by half before it is started again.
        if index is None or not 0 <= after - index.after <= CHECKED_TEMPLATES // 2:
            index = self._indexes[after > 0] = Index(self._store, model.dims, after)
        return index
