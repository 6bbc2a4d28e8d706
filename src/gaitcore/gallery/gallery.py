"""`Gallery`: enrol people, and name them."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from gaitcore.base.errors import PATH, ArrayError, GaitError, NotEnrolledError, expect
from gaitcore.base.progress import tracked
from gaitcore.gallery import backups, enrolment, sightings_file
from gaitcore.gallery.names import checked_name
from gaitcore.gallery.results import Enrolled, Enrolment, Match, Matching
from gaitcore.gallery.searcher import Searcher
from gaitcore.gallery.store import Store, Templates
from gaitcore.gallery.vetoes import veto_shared_names
from gaitcore.io import records
from gaitcore.io.files import StrPath
from gaitcore.models.model import Model, built_in_model, load_model, sample_views, sample_weights
from gaitcore.walks.groups import as_walks
from gaitcore.walks.walk import Walk

# A thread takes this many walks at a time.
WALKS_AT_ONCE = 64


class Gallery:
    """The people who can be named. Threads may share it, and processes its file. It is a context manager.

    Parameters
    ----------
    path
        One private SQLite file, which is made if it is missing. With None the gallery lives in memory.
    model
        A `Model` or its path. A new gallery keeps it, or else the built-in one that suits its first walk.
    false_accept
        About the chance that a stranger gets a name, however many people are enrolled.
    matching
        Switches for the steps of the free-view method.

    Raises
    ------
    GaitError
        If the file is not a gallery, is damaged, or has people and another model.

    Examples
    --------
    >>> from gaitcore import Gallery, Walk, simulate
    >>> def walk_of(person, seed):
    ...     return Walk.from_masks(simulate.side_on(simulate.Walker.random(person), 90, seed))
    >>> with Gallery() as gallery:
    ...     ids = gallery.enroll("ana", walk_of(1, seed=0))
    ...     [gallery.identify(walk_of(person, seed=1)).name for person in (1, 2)]
    ['ana', None]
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
        self.false_accept = false_accept
        model = model if model is None or isinstance(model, Model) else load_model(model)
        self._store = Store(path)
        self._searcher = Searcher(self._store, model, matching or Matching())
        if model is not None:
            self._adopt(model)

    @property
    def model(self) -> Model | None:
        """None until the first enrolment, if none was given."""
        return self._store.read(self._searcher.refresh)[1]

    @property
    def path(self) -> Path | None:
        """Its file; None if it lives in memory."""
        return self._store.path

    @property
    def names(self) -> list[str]:
        """Everyone enrolled, sorted."""
        return sorted(self._store.read(self._store.people).values())

    def __len__(self) -> int:
        return self._store.read(self._store.state).people

    def __contains__(self, name: str) -> bool:
        return self._store.read(partial(self._store.find, checked_name(name))) is not None

    def enroll(
        self, name: str, walks: Walk | Iterable[Walk], *, one_person: bool = False, force: bool = False
    ) -> Enrolled:
        """Add a person's walks. A walk that they already have is kept once.

        Of several passes in one recording the longest is taken, with the good ones that match what is taken.
        Poor walks are left out.

        Parameters
        ----------
        name
            Any text of up to 1,000 characters. Enrolling a name again adds to that person.
        walks
            One walk or many.
        one_person
            Nobody else is in the recordings, so take passes that do not match too.
        force
            Take walks that are poor, or that are plainly another enrolled person's.

        Returns
        -------
        list of int
            The ids of the walks that were taken. Its `left_out` lists each other `.walk` and the `.reason`.

        Raises
        ------
        GaitError
            If two of the walks are in view together, if every recording's longest pass is poor, or if one
            is plainly someone else's. Nothing is added then.
        """
        name, walks = checked_name(name), as_walks(walks)
        if not walks:
            raise GaitError(f"no walks were given for {name!r}; read some with read_walks")
        model = self.model or built_in_model(walks[0].engine)
        _describe(model, walks)
        walks, left_out = enrolment.choose(
            walks,
            None if force else partial(self._flaws, name),
            None if one_person else partial(_same_person, model),
        )
        rows = [self._row(walk) for walk in walks]
        with self._store.transaction(write=True):
            if (stored := self._searcher.stored_model()) is None:
                self._store.set_model(model.data)
            person = self._store.find(name) or self._store.add_person(name)
            ids = [
                self._store.add_walk(person, *row, _templates(stored or model, walk))
                for walk, row in zip(walks, rows, strict=True)
            ]
        return Enrolled(ids, left_out)

    def identify(self, walk: Walk, top: int = 5) -> Match:
        """Say who a walk is.

        A poor walk gets no name. Nor does one if someone in view with it matches that person as well.

        Parameters
        ----------
        walk
            As `read_walks` or `Walk.from_masks` gives it.
        top
            How many of the nearest people to list.

        Returns
        -------
        Match
            Its `name` is None for "unknown".

        Raises
        ------
        GaitError
            If nobody is enrolled, or the walk is a rig's and the gallery one camera's, or the reverse.
        """
        return self.identify_many([walk], top)[0]

    def identify_many(self, walks: Iterable[Walk], top: int = 5) -> list[Match]:
        """Say who each of many walks is. It is faster than `identify` in a loop, and uses every core.

        Parameters
        ----------
        walks, top
            As for `identify`.

        Returns
        -------
        list of Match
            In the order of `walks`.

        Raises
        ------
        GaitError
            As `identify` does.
        """
        if top < 1:
            raise ArrayError(f"top is {top}; it must be 1 or more")
        walks = as_walks(walks, one_person=False)
        return veto_shared_names(walks, self._matches(walks, top), self._matches)

    def verify(self, name: str, walk: Walk) -> bool:
        """Say whether a walk is one person's.

        Parameters
        ----------
        name, walk
            As for `check`.

        Returns
        -------
        bool

        Raises
        ------
        GaitError
            If nobody of that name is enrolled.
        """
        return self.check(name, walk).name is not None

    def check(self, name: str, walk: Walk) -> Match:
        """Compare a walk with one person.

        Parameters
        ----------
        name
            Who the walk is claimed to be.
        walk
            The probe.

        Returns
        -------
        Match
            With that person as the only candidate. Its `name` is None for no, which is also the answer if
            `identify` would name someone else, or would give this name to someone in view with the walk.

        Raises
        ------
        GaitError
            If nobody of that name is enrolled.
        """
        name, walks = checked_name(name), as_walks([walk])
        (best,) = self._matches(walks)
        match = self._store.read(partial(self._searcher.match_with, name, walk, self.false_accept))
        nearer = best.candidates[0].distance < 0.999 * match.candidates[0].distance
        if best.name not in (None, name) and nearer:
            return replace(match, name=None, reason="another enrolled person matches better")
        return veto_shared_names(walks, [match], self._matches)[0]

    def distances(self, walks: Iterable[Walk]) -> np.ndarray:
        """Measure each walk's distance to everyone.

        Parameters
        ----------
        walks
            The probes.

        Returns
        -------
        ndarray
            (walks, people), with the people in the order of `names`.

        Raises
        ------
        GaitError
            As `identify` does.
        """
        walks = as_walks(walks, one_person=False)
        _describe(self._searcher.known.model or self.model, walks)
        return self._store.read(partial(self._searcher.distances, walks))

    def enrolments(self, name: str | None = None) -> list[Enrolment]:
        """List enrolled walks, without reading their frames.

        Parameters
        ----------
        name
            Whose; by default everyone's.

        Returns
        -------
        list of Enrolment

        Raises
        ------
        GaitError
            If nobody of that name is enrolled.
        """

        def listed() -> list[Enrolment]:
            rows = self._store.walks(None if name is None else self._store.person(checked_name(name)))
            has_views = (model := self.model) is not None and model.engine == "camera"
            return [
                Enrolment(id, person, source, tuple(views) if has_views else (), time)
                for id, _, person, source, time, views in rows
            ]

        return self._store.read(listed)

    def walks(self, name: str) -> list[Walk]:
        """Rebuild a person's walks from the stored frames.

        Parameters
        ----------
        name
            Whose.

        Returns
        -------
        list of Walk

        Raises
        ------
        GaitError
            If nobody of that name is enrolled.
        """
        return self._store.read(lambda: [self._recorded(row.id) for row in self.enrolments(name)])

    def remove(self, name: str, walk: int | None = None, *, actor: str | None = None) -> int:
        """Erase a person and their sightings, so that no trace stays in the files. Searches go on meanwhile.

        Parameters
        ----------
        name
            Who to erase.
        walk
            The id of one of their walks, to erase that alone.
        actor
            Who erases, for a site's audit log; by default the account that runs this.

        Returns
        -------
        int
            How many walks went; 0 if the call only finished an erasure that had been cut short.

        Raises
        ------
        GaitError
            If there is no such person or walk; or if the disk could not be wiped, and then call it again.
        """
        name, store = checked_name(name), self._store
        if name not in self and sightings_file.forget(self.path, name, None, actor):
            with store.transaction(write=True):
                return 0
        with store.transaction(write=True):
            if store.find(name) is None and store.is_erasing():
                return 0
            count = store.remove(store.person(name), None if walk is None else int(walk))
            if not count and not store.is_erasing():
                raise NotEnrolledError(
                    f"{store.name}: {name!r} has no walk {walk}; see `gaitcore list --walks`"
                )
        store.read(self._searcher.forget_erased)
        sightings_file.forget(self.path, name, walk if name in self else None, actor, enrolled=True)
        return count

    def migrate(self, model: Model | StrPath | None = None) -> None:
        """Change the model, and make every template again from the stored frames: all or nothing.

        Parameters
        ----------
        model
            A `Model` or its path; by default this release's built-in one.

        Raises
        ------
        GaitError
            If the model is a rig's and the walks one camera's, or the reverse.
        """
        with self._store.transaction(write=True):
            if model is None:
                stored = self._searcher.stored_model()
                model = built_in_model(stored.engine if stored else "camera")
            model = model if isinstance(model, Model) else load_model(model)
            rows = [row[:2] for row in self._store.walks()]
            self._store.set_model(model.data)
            for walk, person in tracked(rows, "migrating", len(rows)):
                self._store.add_templates(person, walk, _templates(model, self._recorded(walk)))

    def backup(self, path: StrPath) -> None:
        """Copy the gallery, while others use it.

        Parameters
        ----------
        path
            A new file, which is made private.

        Raises
        ------
        GaitError
            If `path` exists, or cannot be written.
        """
        backups.backup(self._store, path)

    def restore(self, backup: StrPath) -> None:
        """Make the gallery equal to a backup. `gaitcore.gallery.restore` also mends one that cannot open.

        Parameters
        ----------
        backup
            The file that `backup` wrote.

        Raises
        ------
        GaitError
            If it is missing, damaged or not a gallery.
        """
        if self._store.path is not None:
            backups.restore(self._store.path, backup)
            return
        with closing(backups.open_backup(backup)) as source, self._store.writer() as sql:
            backups.overwrite(sql, source, self._store.name)

    def close(self) -> None:
        """Close the file. A gallery in memory is lost."""
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _adopt(self, model: Model) -> None:
        if self._store.read(self._store.model) == model.data:
            return
        with self._store.transaction(write=True):
            if self._store.model() != model.data:
                if self._store.state().people:
                    raise GaitError(
                        f"{self._store.name}: it already has another model; leave the model out to use "
                        "that one, or change to the new one with `gaitcore migrate`"
                    )
                self._store.set_model(model.data)

    def _matches(self, walks: list[Walk], top: int = 1) -> list[Match]:
        if len(walks) > WALKS_AT_ONCE:
            from gaitcore.base.workers import map_in_threads

            batches = [walks[start : start + WALKS_AT_ONCE] for start in range(0, len(walks), WALKS_AT_ONCE)]
            found = map_in_threads(partial(self._matches, top=top), batches, "identifying")
            return [match for batch in found for match in batch]
        _describe(self._searcher.known.model or self.model, walks)
        return self._store.read(partial(self._searcher.matches, walks, top, self.false_accept))

    def _flaws(self, name: str, walks: Sequence[Walk]) -> list[str | None]:
        others = self._store.read(partial(self._searcher.someone_else, name, walks))
        return [other and f"this is plainly {other!r}, who is already enrolled" for other in others]

    def _row(self, walk: Walk) -> tuple[str, bytes, bytes]:
        """A walk's source as storable text, a digest of what it shows, and its recording."""
        import hashlib  # loads OpenSSL, which only enrolling needs

        arrays = walk.arrays()
        shown = b"".join(array.tobytes() for key, array in arrays.items() if "/" in key)
        return (
            walk.source.encode(errors="backslashreplace").decode(),
            hashlib.sha256(shown).digest(),
            records.encode(arrays, compress=self._store.path is not None),
        )

    def _recorded(self, walk: int) -> Walk:
        try:
            return Walk.from_arrays(records.decode(self._store.recording(walk)))
        except LookupError, TypeError, ValueError:
            raise self._store.damaged() from None


def _describe(model: Model | None, walks: Sequence[Walk]) -> None:
    """Make the walks' templates, which the model keeps. It is the slow part, so it comes before any lock."""
    if model is not None:
        model.templates(walks)


def _same_person(model: Model, known: Sequence[Walk], others: Sequence[Walk]) -> list[bool]:
    with Gallery(model=model, false_accept=enrolment.PASSER_BY_CHANCE) as trial:
        trial.enroll("known", known, one_person=True, force=True)
        return [match.name is not None for match in trial.identify_many(others, top=1)]


def _templates(model: Model, walk: Walk) -> Templates:
    return Templates(np.array(sample_views(walk)), sample_weights(walk), model.templates([walk])[0])
