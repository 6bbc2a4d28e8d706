"""The outlines of enrolled walks, which templates do not keep, read from their recordings when needed."""

import numpy as np

from gaitcore.freeview.lookalikes import Deviations
from gaitcore.gallery.store import Store
from gaitcore.io import records
from gaitcore.models.model import Model
from gaitcore.walks.walk import Walk

# Each cache is emptied at this size, which is about 10 MB.
MOST_KEPT = 2000


class Recordings:
    """For one state of a one-camera gallery. Use it within a transaction."""

    def __init__(self, store: Store, model: Model) -> None:
        self._store, self._model = store, model
        self._people: dict[int, tuple[np.ndarray, list[tuple[int, int]]]] = {}
        self._walks: dict[int, Deviations] = {}

    def nearest(self, person: int, template: np.ndarray) -> tuple[Deviations, int]:
        """The deviations of the person's segment that is most like `template`, and how many they have."""
        if max(len(self._people), len(self._walks)) >= MOST_KEPT:
            self._people, self._walks = {}, {}
        if person not in self._people:
            self._people[person] = self._segments_of(person)
        templates, places = self._people[person]
        walk, row = places[(templates @ template).argmax()]
        if walk not in self._walks:
            self._walks[walk] = self._read(walk)
        return self._walks[walk].rows(slice(row, row + 1)), len(places)

    def _segments_of(self, person: int) -> tuple[np.ndarray, list[tuple[int, int]]]:
        """A person's templates; and for each, its walk's id and its place in that walk."""
        places = [(walk, row) for walk, *_, views in self._store.walks(person) for row in range(len(views))]
        templates = self._store.templates_of([person], self._model.dims)[1].features
        if len(places) != len(templates):
            raise self._store.damaged()
        return templates, sorted(places)  # templates are stored in this order

    def _read(self, walk: int) -> Deviations:
        try:
            segments = Walk.from_arrays(records.decode(self._store.recording(walk))).samples
        except (LookupError, TypeError, ValueError):
            raise self._store.damaged() from None
        return self._model.camera_embedder().deviations(segments)
