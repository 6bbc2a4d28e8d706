"""Adapt a gallery's model to its site's walks, and compare it with the present one before it is used."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from gaitcore.base.errors import GaitError
from gaitcore.gallery import Gallery
from gaitcore.models.adapt import adapt
from gaitcore.models.model import Model, built_in_model
from gaitcore.site.child import Child
from gaitcore.site.sightings import NotFoundError, Sightings
from gaitcore.walks.walk import Walk

# These bound the memory and the time that learning takes.
MOST_SIGHTINGS, MOST_PEOPLE = 2000, 500


class BusyError(GaitError):
    """The step does not fit what is going on; it may later."""


@dataclass(frozen=True)
class Score:
    """How a model does on walks whose people are known.

    Attributes
    ----------
    walks : int
        Of enrolled people. Of them, `first` had the right person nearest, `named` got the right name, and
        `misnamed` got another's.
    strangers : int
        Walks that were confirmed as unknown. Of them, `strangers_named` got a name.
    """

    walks: int
    first: int
    named: int
    misnamed: int
    strangers: int
    strangers_named: int


@dataclass(frozen=True)
class Progress:
    """Where learning stands. From "ready" on it has the count of `walks` learnt from, and both scores."""

    state: Literal["idle", "running", "ready", "migrating", "applied", "failed"] = "idle"
    message: str | None = None
    walks: int | None = None
    before: Score | None = None
    after: Score | None = None


def learn(path: Path, false_accept: float) -> tuple[Model, Progress]:
    """A model that is adapted to the sightings and the enrolled walks of the gallery at `path`.

    Every second reviewed sighting and enrolled walk is held out, and both models are scored on those.
    """
    with Gallery(path) as gallery, closing(Sightings(gallery)) as sightings:
        model = gallery.model or built_in_model()
        people = {name: gallery.walks(name) for name in gallery.names[:MOST_PEOPLE]}
        enrolled = {name: walks[::2] for name, walks in people.items()}
        probes: list[tuple[str | None, Walk]] = [
            (name, walk) for name, walks in people.items() for walk in walks[1::2]
        ]
        walks, reviewed = [walk for own in enrolled.values() for walk in own], 0
        for one in sightings.latest(MOST_SIGHTINGS, poor=False):
            if one.enrolled is None:
                with suppress(NotFoundError):  # it has just expired
                    walk, known = sightings.walk(one.id), one.reviewed and one.name in (None, *people)
                    reviewed += known
                    if known and reviewed % 2:
                        probes.append((one.name, walk))
                    else:
                        walks.append(walk)
    adapted = adapt(walks, model)
    before, after = (score(one, enrolled, probes, false_accept) for one in (model, adapted))
    return adapted, Progress("ready", None, len(walks), before, after)


def score(
    model: Model,
    enrolled: Mapping[str, Sequence[Walk]],
    probes: Sequence[tuple[str | None, Walk]],
    false_accept: float,
) -> Score:
    """Enrol people under `model`, and identify `probes`: each a true name, or None, and a walk."""
    if not enrolled:
        return Score(0, 0, 0, 0, 0, 0)
    with Gallery(model=model, false_accept=false_accept) as gallery:
        for name, walks in enrolled.items():
            for walk in walks:
                gallery.enroll(name, walk, force=True)
        matches = [(name, gallery.identify(walk, top=1)) for name, walk in probes]
    known = [(name, match) for name, match in matches if name is not None]
    return Score(
        walks=len(known),
        first=sum(match.candidates[0].name == name for name, match in known),
        named=sum(match.name == name for name, match in known),
        misnamed=sum(match.name not in (None, name) for name, match in known),
        strangers=len(matches) - len(known),
        strangers_named=sum(name is None and match.name is not None for name, match in matches),
    )


class Learning:
    """Runs `learn` in the background, and migrates the gallery when told to.

    Attributes
    ----------
    progress : Progress
    """

    def __init__(self, gallery: Gallery, sightings: Sightings, on_change: Callable[[Progress], None]) -> None:
        self._gallery, self._sightings, self._on_change = gallery, sightings, on_change
        self._lock = threading.Lock()
        self._child: Child | None = None
        self._model: Model | None = None
        self.progress = Progress()

    def start(self, actor: str | None = None) -> Progress:
        """Start to learn, unless that or a migration is going on, which is a GaitError."""
        with self._lock:
            if self.progress.state in ("running", "migrating"):
                raise BusyError(f"it is already {self.progress.state}; wait for that to end")
            self._sightings.log(actor, "started learning")
            self._child, self._model = Child(learn, self._gallery.path, self._gallery.false_accept), None
            threading.Thread(target=self._wait, args=[self._child], name="learning", daemon=True).start()
            return self._set(Progress("running"))

    def apply(self, actor: str | None = None) -> Progress:
        """Migrate the gallery to the learnt model. Cameras go on with the old one until it is done."""
        with self._lock:
            if (ready := self.progress).state != "ready":
                raise BusyError("no learnt model is ready; learn the site first")
            self._set(replace(ready, state="migrating"))
        try:
            self._gallery.migrate(self._model)
        except BaseException:
            self._set(ready)
            raise
        self._model = None
        applied = self._set(replace(ready, state="applied"))
        self._sightings.log(actor, "migrated", f"to a model learnt from {ready.walks} walks")
        return applied

    def discard(self) -> Progress:
        """Stop learning, and drop what was learnt. A migration is not stopped."""
        with self._lock:
            if self.progress.state in ("migrating", "idle"):
                return self.progress
            if self._child:
                self._child.kill()
            self._child = self._model = None
            return self._set(Progress())

    def _wait(self, child: Child) -> None:
        try:
            model, progress = child.result()
        except GaitError as error:
            model, progress = None, Progress("failed", str(error))
        with self._lock:
            if child is self._child:
                self._child, self._model = None, model
                self._set(progress)

    def _set(self, progress: Progress) -> Progress:
        self.progress = progress
        self._on_change(progress)
        return progress
