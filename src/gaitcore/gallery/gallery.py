"""`Gallery`: enrol people, and name them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Self

import numpy as np

from gaitcore.base.errors import PATH, ArrayError, GaitError, NotEnrolledError, expect
from gaitcore.base.progress import tracked
from gaitcore.gallery.decision import decide
from gaitcore.gallery.names import checked_name
from gaitcore.gallery.results import Enrolment, Match, Matching
from gaitcore.gallery.search import POOL, SHORTLIST, Comparison, Index, Pool, compare
from gaitcore.gallery.store import State, Store, Templates
from gaitcore.io import records
from gaitcore.io.files import StrPath
from gaitcore.models.model import (
    Model,
    built_in_model,
    load_model,
    model_from_bytes,
    sample_views,
    sample_weights,
)
from gaitcore.walks.groups import as_walks
from gaitcore.walks.walk import Walk


class Gallery:
    """The people who can be named. It is one private SQLite file, made if missing, or lives in memory.

    A new gallery keeps `model`, or else the built-in one that suits its first walk. A stranger gets a name
    with a chance of about `false_accept`, however many are enrolled. Threads and processes may share it.
    """

    def __init__(
        self,
        path: StrPath | None = None,
        model: Model | StrPath | None = None,
        *,
        false_accept: float = 0.01,
        matching: Matching | None = None,
    ) -> None:
        expect(path, PATH | None, "a gallery's path")
        if not 0 < false_accept < 1:
            raise ArrayError(f"the false-accept rate is {false_accept}; give a share, such as 0.01 for 1%")
        self.false_accept, self._matching = false_accept, matching or Matching()
        self._model = model if model is None or isinstance(model, Model) else load_model(model)
        self._store, self._in_memory = Store(path), path is None
        self._state: State | None = None
        self._pool: Pool | None = None
        self._index: Index | None = None
        if self._model is not None:
            self._adopt(self._model)

    @property
    def model(self) -> Model | None:
        """None until the first enrolment, if none was given."""
        with self._current():
            return self._model

    @property
    def names(self) -> list[str]:
        """Everyone enrolled, sorted."""
        with self._store.transaction():
            return sorted(self._store.people().values())

    def __len__(self) -> int:
        with self._store.transaction():
            return self._store.state().people

    def __contains__(self, name: str) -> bool:
        with self._store.transaction():
            return self._store.find(checked_name(name)) is not None

    def enroll(self, name: str, walks: Walk | Iterable[Walk]) -> list[int]:
        """Add a person's walks, all or none, and return their ids. A walk they already have is kept once."""
        name, walks = checked_name(name), as_walks(walks)
        if not walks:
            raise GaitError(f"no walks were given for {name!r}; read some with read_walks")
        (self.model or built_in_model(walks[0].engine)).templates(walks)  # the slow part holds no lock
        rows = [self._row(walk) for walk in walks]
        with self._current(write=True):
            model = self._model or built_in_model(walks[0].engine)
            if self._model is None:
                self._store.set_model(model.data)
            person = self._store.find(name) or self._store.add_person(name)
            return [
                self._store.add_walk(person, *row, _templates(model, walk))
                for walk, row in zip(walks, rows, strict=True)
            ]

    def identify(self, walk: Walk, top: int = 5) -> Match:
        """Who this is, or None for a stranger, with the `top` nearest people."""
        return self.identify_many([walk], top)[0]

    def identify_many(self, walks: Iterable[Walk], top: int = 5) -> list[Match]:
        """As `identify` for each walk, and faster."""
        if top < 1:
            raise ArrayError(f"top is {top}; it must be 1 or more")
        walks = as_walks(walks, one_person=False)
        with self._searching(walks) as (model, pool, state):
            cohorts = compare(pool.group, walks, model, self._matching) if walks else []
            found = (
                cohorts
                if state.people <= POOL
                else self._shortlisted(walks, max(top, SHORTLIST), model, pool, state)
            )
            return [
                decide(near, top, cohort, model, state.people, self.false_accept)
                for near, cohort in zip(found, cohorts, strict=True)
            ]

    def verify(self, name: str, walk: Walk) -> bool:
        """Whether this is that person's walk."""
        return self.check(name, walk).name is not None

    def check(self, name: str, walk: Walk) -> Match:
        """As `verify`, with the distance. The answer is no if `identify` would name someone else."""
        name, walks = checked_name(name), as_walks([walk])
        with self._searching(walks) as (model, pool, _):
            claimed = pool.group_of({self._store.person(name): name})
            (near,), (cohort,) = (
                compare(group, walks, model, self._matching) for group in (claimed, pool.group)
            )
            match = decide(near, 1, cohort, model, 1, self.false_accept)
            best = self.identify(walk, 1)
        outdone = (
            best.name not in (None, name)
            and best.candidates[0].distance < 0.999 * match.candidates[0].distance
        )
        return Match(None, match.candidates, match.false_accept) if outdone else match

    def distances(self, walks: Iterable[Walk]) -> np.ndarray:
        """(walks, people): each walk's distance to everyone, in the order of `names`."""
        walks = as_walks(walks, one_person=False)
        with self._searching(walks) as (model, pool, state):
            group = pool.group if state.people <= POOL else pool.group_of(self._store.people())
        found = compare(group, walks, model, self._matching) if walks else []
        order = sorted(range(state.people), key=group.names.__getitem__)
        return np.array([near.fair_distances for near in found]).reshape(len(walks), state.people)[:, order]

    def enrolments(self, name: str | None = None) -> list[Enrolment]:
        """The enrolled walks of one person, or of all."""
        with self._current():
            rows = self._store.walks(None if name is None else self._store.person(checked_name(name)))
            viewed = self._model is not None and self._model.engine == "camera"
            return [
                Enrolment(id, name, source, tuple(views * viewed), time)
                for id, _, name, source, time, views in rows
            ]

    def walks(self, name: str) -> list[Walk]:
        """A person's walks, rebuilt from the stored frames."""
        with self._store.transaction():
            return [self._recorded(enrolment.id) for enrolment in self.enrolments(name)]

    def remove(self, name: str, walk: int | None = None) -> int:
        """Erase a person, or the one of their walks with this id, and return how many walks went.

        The file is rewritten so that no trace stays in it, which takes time in proportion to its size.
        """
        with self._store.transaction(write=True):
            count = self._store.remove(
                self._store.person(checked_name(name)), None if walk is None else int(walk)
            )
            if not count:
                raise NotEnrolledError(
                    f"{self._store.name}: {name!r} has no walk {walk}; see `gaitcore list --walks`"
                )
            self._pool = self._index = None
        return count

    def migrate(self, model: Model | StrPath | None = None) -> None:
        """Change to `model`, or to this release's built-in one, from the stored frames: all or nothing."""
        with self._current(write=True):
            if model is None:
                model = built_in_model(self._model.engine if self._model else "camera")
            model = model if isinstance(model, Model) else load_model(model)
            rows = [row[:2] for row in self._store.walks()]
            self._store.set_model(model.data)
            for walk, person in tracked(rows, "migrating", len(rows)):
                self._store.add_templates(person, walk, _templates(model, self._recorded(walk)))

    def backup(self, path: StrPath) -> None:
        """Copy the gallery to a new private file. Others may go on using it meanwhile."""
        self._store.backup(path)

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _adopt(self, model: Model) -> None:
        with self._store.transaction():
            if self._store.model() == model.data:
                return
        with self._store.transaction(write=True):
            if self._store.model() != model.data:
                if self._store.state().people:
                    raise GaitError(
                        f"{self._store.name}: it already has another model; leave the model out to use "
                        "that one, or change to the new one with `gaitcore migrate`"
                    )
                self._store.set_model(model.data)

    @contextmanager
    def _current(self, write: bool = False) -> Iterator[State]:
        """A transaction, in which all that is kept in memory agrees with the file."""
        with self._store.transaction(write):
            state = self._store.state()
            if self._state is None or state.epoch != self._state.epoch:
                data = self._store.model()
                if data is None or self._model is None or data != self._model.data:
                    self._model = (
                        None if data is None else model_from_bytes(data, f"{self._store.name}'s model")
                    )
                self._index = None
            if state != self._state:
                self._state, self._pool = state, None
            yield state

    @contextmanager
    def _searching(self, walks: Sequence[Walk]) -> Iterator[tuple[Model, Pool, State]]:
        if self._model is not None:
            self._model.templates(walks)  # the slow part holds no lock
        with self._current() as state:
            if self._model is None or not state.people:
                raise NotEnrolledError(f"{self._store.name}: nobody is enrolled; enrol someone first")
            self._pool = self._pool or Pool(self._store, self._model, self._matching)
            yield self._model, self._pool, state

    def _shortlisted(
        self, walks: Sequence[Walk], people: int, model: Model, pool: Pool, state: State
    ) -> Iterator[Comparison]:
        index, self._index = self._index or Index(model.dims), None  # an interrupted update is not kept
        index.update(self._store, state)
        self._index = index
        for walk, ids in zip(
            walks, index.shortlists(model.templates(walks), people) if walks else (), strict=True
        ):
            yield compare(pool.group_of(self._store.names(ids)), [walk], model, self._matching)[0]

    def _row(self, walk: Walk) -> tuple[str, bytes, bytes]:
        """A walk's source as storable text, a digest of what it shows, and its recording."""
        import hashlib  # loads OpenSSL, which only enrolling needs

        arrays = walk.arrays()
        digest = hashlib.sha256(
            b"".join(array.tobytes() for key, array in arrays.items() if "/" in key)
        ).digest()
        return (
            walk.source.encode(errors="backslashreplace").decode(),
            digest,
            records.encode(arrays, compress=not self._in_memory),
        )

    def _recorded(self, walk: int) -> Walk:
        try:
            return Walk.from_arrays(records.decode(self._store.recording(walk)))
        except (LookupError, TypeError, ValueError):
            raise self._store.damaged() from None


def _templates(model: Model, walk: Walk) -> Templates:
    return Templates(np.array(sample_views(walk)), sample_weights(walk), model.templates([walk])[0])
