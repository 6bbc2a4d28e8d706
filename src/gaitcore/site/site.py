"""`Site`: cameras that share a gallery, the sightings that they give, and what a reviewer does with them."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import count
from typing import Any, Self

from gaitcore.base.errors import ArrayError, GaitError, RefusedWalkError
from gaitcore.gallery import Gallery
from gaitcore.gallery.enrolment import label
from gaitcore.gallery.names import checked_name
from gaitcore.io.connections import TIMEOUT_S
from gaitcore.io.live import STAGGER_S
from gaitcore.models.model import built_in_model
from gaitcore.pipeline.events import Event
from gaitcore.scene.regions import ignored_pixels
from gaitcore.scene.settings import Polygon
from gaitcore.site.cameras import CameraSettings, Watcher
from gaitcore.site.learning import BusyError, Learning
from gaitcore.site.sightings import KEEP_DAYS, MAX_MB, NotFoundError, Sighting, Sightings, iso_time
from gaitcore.site.unknowns import WalkGroups

Listener = Callable[[dict[str, Any]], None]

# While the disk is full, this many sightings wait in memory, at about 0.1 MB each. Later ones are lost.
WAITING = 300
TICK_S, EXPIRE_EVERY_S = 1, 30
# Only so many of the latest unknowns are grouped.
GROUPED = 250

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Review:
    """The `sightings` that were labelled, and why each one that was `left_out` was not, by its id."""

    sightings: list[Sighting]
    left_out: dict[int, str]


class Site:
    """Watches cameras and keeps their sightings, from `start` to `close`. It is a context manager.

    Parameters
    ----------
    gallery : Gallery
        One that has a file. It may be empty.
    cameras : iterable of CameraSettings
    keep_days, max_mb
        As for `Sightings`.

    Attributes
    ----------
    gallery : Gallery
    cameras : dict of Watcher
        By name.
    sightings : Sightings
    learning : Learning
    storage_error : str or None
        Why sightings cannot be stored just now. They wait, and are stored when they can be.
    lost : int
        How many could not wait.

    Raises
    ------
    GaitError
        If two cameras share a name, a setting is wrong, or the gallery is a rig's.

    Examples
    --------
    >>> from gaitcore import simulate
    >>> hall = CameraSettings("hall", lambda: simulate.side_on(simulate.Walker.random(1)))
    >>> with Gallery("people.db") as gallery, Site(gallery, [hall]) as site:
    ...     site.wait()
    ...     [[sighting]] = site.unknowns()
    ...     review = site.enroll([sighting.id], "ana")
    ...     gallery.names
    ['ana']
    """

    def __init__(
        self,
        gallery: Gallery,
        cameras: Iterable[CameraSettings] = (),
        *,
        keep_days: float = KEEP_DAYS,
        max_mb: float = MAX_MB,
    ) -> None:
        if gallery.model and gallery.model.engine != "camera":
            raise GaitError("this gallery holds a rig's walks, and a site has single cameras; give another")
        self.gallery, self.sightings = gallery, Sightings(gallery, keep_days, max_mb)
        self.cameras: dict[str, Watcher] = {}
        try:
            drawn = self.sightings.regions()
            for one in cameras:
                if one.name in self.cameras:
                    raise ArrayError(f"two cameras are called {one.name!r}; give each its own name")
                self.cameras[one.name] = Watcher(gallery, one, self._take, drawn.get(one.name, ()))
        except BaseException:
            self.sightings.close()
            raise
        self.learning = Learning(gallery, self.sightings, lambda now: self._tell("learning", **asdict(now)))
        self.storage_error: str | None = None
        self.lost = 0
        self._listeners: list[Listener] = []
        self._waiting: deque[tuple[str, Event, float]] = deque()
        self._wake, self._closing = threading.Event(), threading.Event()
        self._keeper = threading.Thread(target=self._keep, name="sightings", daemon=True)
        self._groups: WalkGroups | None = None
        self._grouping = threading.Lock()

    @property
    def waiting(self) -> int:
        """How many sightings are not yet stored."""
        return len(self._waiting)

    def start(self) -> None:
        """Start every camera."""
        self._keeper.start()
        delays = count(0, STAGGER_S)
        for camera in self.cameras.values():
            camera.start(next(delays) if camera.is_live else 0)

    def wait(self) -> None:
        """Wait until every file has ended, and its sightings are stored. Cameras never end."""
        for camera in self.cameras.values():
            camera.join()
        while self._waiting and not self.storage_error:
            time.sleep(0.01)

    def close(self) -> None:
        """End the open tracks, store them, and stop. The gallery stays open."""
        self.learning.discard()
        for camera in self.cameras.values():
            camera.stop()
        deadline = time.monotonic() + 2 * TIMEOUT_S
        for camera in self.cameras.values():
            camera.join(max(deadline - time.monotonic(), 0))
        self._closing.set()
        self._wake.set()
        if self._keeper.is_alive():
            self._keeper.join()
        self.sightings.close()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """Pass on each event from now on.

        Parameters
        ----------
        listener
            Gets the event as a dictionary, on the thread that made it, so it must not wait.

        Returns
        -------
        callable
            Ends the subscription.
        """
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def camera(self, name: str) -> Watcher:
        """Look a camera up.

        Parameters
        ----------
        name
            That of its settings.

        Returns
        -------
        Watcher

        Raises
        ------
        GaitError
            If there is no such camera.
        """
        if name not in self.cameras:
            raise NotFoundError(f"there is no camera {name!r:.60}")
        return self.cameras[name]

    def label(self, ids: Sequence[int], name: str | None, actor: str | None = None) -> Review:
        """Confirm or correct sightings. The gallery does not change.

        Parameters
        ----------
        ids, name, actor
            As for `Sightings.label`.

        Returns
        -------
        Review

        Raises
        ------
        GaitError
            As `Sightings.label` does.
        """
        review = Review(self.sightings.label(ids, name, actor), {})
        self._tell("reviewed", ids=list(ids))
        return review

    def enroll(self, ids: Sequence[int], name: str, actor: str | None = None, force: bool = False) -> Review:
        """Add the walks of sightings to a person, and label them so.

        Parameters
        ----------
        ids
            Of the sightings.
        name
            The person, who may be new.
        actor
            Who does it, for the audit log.
        force
            Also take walks that are poor, or plainly someone else's.

        Returns
        -------
        Review

        Raises
        ------
        GaitError
            If no walk can be taken, or two of them were in view together.
        """
        name, walks = checked_name(name), {id_: self.sightings.walk(id_) for id_ in ids}
        for id_, walk in walks.items():
            self.sightings.refuse_enrolled(self.sightings.get(id_), name)
            if other := next((key for key in walks if walk.overlaps(walks[key])), None):
                raise GaitError(f"sightings {id_} and {other} were in view together; choose one of them")
        enrolled, refusals = {}, {}
        for id_, walk in walks.items():
            try:
                (enrolled[id_],) = self.gallery.enroll(name, walk, force=force)
            except RefusedWalkError as error:
                refusals[id_] = str(error).removeprefix(f"{label(walk)}: ").rpartition("; ")[0]
        if not enrolled:
            raise RefusedWalkError("; ".join(f"sighting {id_}: {why}" for id_, why in refusals.items()))
        review = Review(self.sightings.label(list(enrolled), name, actor, enrolled), refusals)
        self._tell("reviewed", ids=list(enrolled))
        return review

    def erase(self, ids: Sequence[int], actor: str | None = None) -> None:
        """Erase sightings.

        Parameters
        ----------
        ids, actor
            As for `Sightings.erase`.
        """
        self.sightings.erase(ids, actor)
        self._forget_groups()
        self._tell("erased")

    def remove(self, name: str, walk: int | None = None, actor: str | None = None) -> int:
        """Erase a person. A learnt model that is not yet in use is dropped, since it has seen them.

        Parameters
        ----------
        name, walk, actor
            As for `Gallery.remove`.

        Returns
        -------
        int
            How many walks went.

        Raises
        ------
        GaitError
            If there is no such person or walk.
        """
        removed = self.gallery.remove(name, walk, actor=actor)
        self.learning.discard()
        self._forget_groups()
        self._tell("erased")
        return removed

    def unknowns(self) -> list[list[Sighting]]:
        """Group the latest unknown sightings that await review, by who they seem to be.

        Returns
        -------
        list of list of Sighting
            The largest group first.
        """
        model = self.gallery.model or built_in_model()
        with self._grouping:
            if self._groups is None or self._groups.model is not model:
                self._groups = WalkGroups(model, self.gallery.false_accept)
            while True:
                found = self._ungrouped()
                with suppress(NotFoundError):  # one has just been erased
                    groups = self._groups.update(sorted(found), self.sightings.walk)
                    return [[found[id_] for id_ in reversed(group)] for group in groups]

    def ignore(self, camera: str, polygons: Sequence[Polygon], actor: str | None = None) -> None:
        """Set the regions in which a camera tracks nobody, besides those of its settings. They are stored.

        Parameters
        ----------
        camera
            Its name.
        polygons
            Each a list of (x, y) in its pixels. They replace those that were set before.
        actor
            Who does it, for the audit log.

        Raises
        ------
        GaitError
            If there is no such camera, it has given no picture yet, or a polygon does not fit its picture.
        """
        watcher = self.camera(camera)
        if polygons:
            if watcher.latest is None:
                raise BusyError(f"{camera} has given no picture yet; draw regions once it has")
            ignored_pixels([*watcher.settings.ignored, *polygons], watcher.latest.size)
        self.sightings.set_regions(camera, polygons, actor)
        watcher.ignore(polygons)

    def _ungrouped(self) -> dict[int, Sighting]:
        return {
            one.id: one for one in self.sightings.latest(GROUPED, unknown=True, reviewed=False, poor=False)
        }

    def _forget_groups(self) -> None:
        """Drop erased walks from memory. If grouping is under way, the next expiry does it."""
        if self._grouping.acquire(blocking=False):
            try:
                if self._groups:
                    self._groups.keep_only(self._ungrouped())
            finally:
                self._grouping.release()

    def _take(self, camera: str, event: Event) -> None:
        # Listeners hear first, so that neither a slow disk nor an erasure delays an event.
        now = time.time()
        self._publish({"camera": camera, "time": iso_time(now), **event.record()})
        if event.kind == "ended" and event.walk is not None:
            if len(self._waiting) < WAITING:
                self._waiting.append((camera, event, now))
            else:
                self.lost += 1
            self._wake.set()

    def _tell(self, kind: str, **fields: Any) -> None:
        self._publish({"event": kind, "time": iso_time(time.time()), **fields})

    def _publish(self, record: dict[str, Any]) -> None:
        for listener in list(self._listeners):
            try:
                listener(record)
            except Exception:
                log.exception("a listener failed")

    def _keep(self) -> None:
        states, expire_at, closing = dict.fromkeys(self.cameras, "connecting"), 0.0, False
        while not closing:
            closing = self._closing.is_set()
            self._wake.clear()
            try:
                if time.monotonic() >= expire_at:
                    expire_at = time.monotonic() + EXPIRE_EVERY_S
                    self.sightings.expire()
                    self._forget_groups()  # another process may have erased some too
                self._store()
            except Exception as error:
                if str(error) != self.storage_error:
                    trace = not isinstance(error, GaitError)
                    log.error("sightings cannot be stored: %s", error, exc_info=trace)
                self.storage_error = str(error)
            for name, camera in self.cameras.items():
                if (health := camera.health).state != states[name]:
                    states[name] = health.state
                    self._tell("camera", camera=name, state=health.state, message=health.message)
            if not self._closing.is_set():
                self._wake.wait(TICK_S)

    def _store(self) -> None:
        while self._waiting:
            camera, event, when = self._waiting[0]
            id_ = self.sightings.add(camera, event, when)
            self._waiting.popleft()
            if id_ is not None:
                self._tell("sighting", id=id_, camera=camera, track=event.track, name=event.name)
        if self.storage_error:
            self.sightings.expire()
            log.info("sightings are stored again")
            self.storage_error = None
