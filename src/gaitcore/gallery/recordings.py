"""What the look-alike test needs of enrolled walks, which templates do not keep, from their recordings."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from gaitcore.freeview.lookalikes import Deviations, Enrolled
from gaitcore.freeview.manifold import ViewTable, view_gaps
from gaitcore.freeview.vtm import KNOT_DEGREES
from gaitcore.gallery.store import Store
from gaitcore.io import records
from gaitcore.io.files import FileError
from gaitcore.matching.strangers import view_overlap
from gaitcore.models.model import Model
from gaitcore.walks.walk import Walk

# The site's mean is of this many people, and of half a person who is the model's own average.
SITE_PEOPLE, PRIOR_PEOPLE = 10, 0.5
# The caches are emptied at this size, which is about 20 MB.
MOST_KEPT = 1000


class Segments(NamedTuple):
    """One person's enrolled segments."""

    templates: np.ndarray
    views: np.ndarray
    places: list[tuple[int, int]]  # each one's walk, and its place in that walk


class Recordings:
    """For one state of a one-camera gallery, whose pool has these `ids`. Use it within a transaction."""

    def __init__(self, store: Store, model: Model, ids: np.ndarray, table: ViewTable) -> None:
        self._store, self._model, self._ids, self._table = store, model, ids, table
        self._people: dict[int, Segments] = {}
        self._walks: dict[int, Deviations] = {}
        self._enrolled: dict[tuple[int, int], Enrolled] = {}

    def nearest(self, person: int, template: np.ndarray) -> Enrolled:
        """The person's segment that is most like `template`."""
        if len(self._walks) + len(self._enrolled) >= MOST_KEPT:
            self._people, self._walks, self._enrolled = {}, {}, {}
        segments = self._segments(person)
        row = (segments.templates @ template).argmax()
        if (place := segments.places[row]) not in self._enrolled:
            (site, variance), own = self._site(person, segments.views[row]), self._deviations(*place)
            self._enrolled[place] = Enrolled(
                site, Deviations(*map(np.subtract, own, site, strict=True)), variance
            )
        return self._enrolled[place]

    def _site(self, left_out: int, view: float) -> tuple[Deviations, float]:
        """The mean and the variance of the first people who were enrolled near `view`."""
        order = np.round(self._table.gaps(round(view)) / KNOT_DEGREES).argsort(kind="stable")
        found, nearness = [], []
        for person in self._ids[order[self._ids[order] != left_out][:SITE_PEOPLE]].tolist():
            segments = self._segments(person)
            gaps = view_gaps(segments.views, view)
            with suppress(FileError):  # one lost recording must not stop everyone else from being named
                found.append(self._deviations(*segments.places[gaps.argmin()]))
                nearness.append(view_overlap(gaps.min()))
        if not found:
            return Deviations(np.zeros(1, np.float32), np.zeros(1, np.float32)), 0.0
        outlines, points = (np.array(part, np.float32) for part in zip(*found, strict=True))
        weights = np.array(nearness, np.float32) / (sum(nearness) + PRIOR_PEOPLE)
        # The median, so that a few people with a trait do not pass for noise.
        variance = float(np.median(np.square(points - points.mean(0)).sum(1)))
        return Deviations(weights @ outlines, weights @ points), variance

    def _segments(self, person: int) -> Segments:
        if person not in self._people:
            walks = self._store.walks(person)
            places = sorted((walk, row) for walk, *_, views in walks for row in range(len(views)))
            stored = self._store.templates_of([person], self._model.dims)[1]  # in the order of their walks
            if len(places) != len(stored.views):
                raise self._store.damaged()
            self._people[person] = Segments(stored.features, stored.views, places)
        return self._people[person]

    def _deviations(self, walk: int, row: int) -> Deviations:
        if walk not in self._walks:
            try:
                recorded = Walk.from_arrays(records.decode(self._store.recording(walk)))
            except LookupError, TypeError, ValueError:
                raise self._store.damaged() from None
            self._walks[walk] = self._model.deviations(recorded)
        return self._walks[walk].at(row)
