"""`Sightings`: each ended track with its walk and picture, for a limited time; and the audit log."""

import json
import shutil
import sqlite3
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np

from gaitcore.base.errors import ArrayError, GaitError
from gaitcore.gallery import Candidate, Gallery
from gaitcore.gallery.names import checked_name
from gaitcore.gallery.sightings_file import (
    DAMAGED,
    SightingsFile,
    StorageError,
    audit,
    beside,
    erase_rows,
    person_id,
)
from gaitcore.gallery.store import IN_LIST
from gaitcore.io import records
from gaitcore.pipeline.events import Event
from gaitcore.site.pictures import jpeg, main_segment
from gaitcore.walks.walk import Walk

KEEP_DAYS, MAX_MB = 3.0, 1000.0
# With less than this free on its disk, the file stops growing: enrolling and erasing need room too.
RESERVE_BYTES = 64 << 20
# It may always grow to this size, which holds some hundreds of sightings.
LEAST_BYTES = 8 << 20
COLUMNS = "id, time, camera, matched, person, reviewed, enrolled, poor, candidates, facts"


class NotFoundError(GaitError, LookupError):
    """A site has no such sighting, picture or camera."""


@dataclass(frozen=True)
class Sighting:
    """One track that ended with a walk.

    Attributes
    ----------
    id : int
    camera : str
    time : str
        When the track ended: ISO 8601, UTC.
    name : str or None
        Who it is taken for: `matched`, until someone has `reviewed` it. None is "unknown".
    matched : str or None
        The name that the gallery gave.
    reviewed : bool
    enrolled : int or None
        The id in the gallery of the walk, if it was enrolled.
    candidates : list of Candidate
        The nearest people at the time, best first.
    false_accept : float or None
        The estimated chance that a stranger would match the first of them as well.
    track : int
    seconds : float
        The end's place in the file or the stream.
    view, quality, poor, notes
        Those of the walk. The view is folded into 0-180 degrees.
    has_picture : bool
    """

    id: int
    camera: str
    time: str
    name: str | None
    matched: str | None
    reviewed: bool
    enrolled: int | None
    candidates: list[Candidate]
    false_accept: float | None
    track: int
    seconds: float
    view: float
    quality: float
    poor: bool
    notes: list[str]
    has_picture: bool


@dataclass(frozen=True)
class AuditEntry:
    """Who did what. `person` is a number that outlasts an erasure, which takes the `name`."""

    id: int
    time: str
    actor: str
    action: str
    person: int | None
    name: str | None
    detail: str


class Sightings:
    """A gallery's sightings, in the private file GALLERY.sightings. `Gallery.remove` erases from it too.

    Parameters
    ----------
    gallery : Gallery
        One that has a file.
    keep_days : float
        `expire` erases older sightings.
    max_mb : float
        At this size the oldest are erased, those that nobody has reviewed first.

    Raises
    ------
    GaitError
        From any method, if the file is damaged, its disk is full, or a sighting does not exist.

    Examples
    --------
    >>> from gaitcore import Stream, simulate
    >>> with Gallery("people.db") as gallery:
    ...     *_, ended = Stream(gallery).run(simulate.side_on(simulate.Walker.random(1)))
    ...     sightings = Sightings(gallery)
    ...     id_ = sightings.add("hall", ended)
    ...     sightings.get(id_).camera
    ...     sightings.close()
    'hall'
    """

    def __init__(self, gallery: Gallery, keep_days: float = KEEP_DAYS, max_mb: float = MAX_MB) -> None:
        if gallery.path is None:
            raise ArrayError("sightings are kept beside a gallery's file, and this one has none; give a path")
        if not (keep_days > 0 and max_mb >= 1):
            raise ArrayError(
                f"keep_days is {keep_days} and max_mb is {max_mb}; give more than 0 days, and 1 MB or more"
            )
        self._gallery, self.keep_days, self.max_mb = gallery, keep_days, max_mb
        self._file = SightingsFile(beside(gallery.path))

    def add(self, camera: str, event: Event, when: float | None = None) -> int | None:
        """Store an ended track.

        Parameters
        ----------
        camera
            Its name.
        event
            One that has a walk.
        when
            Unix time; by default now.

        Returns
        -------
        int or None
            The sighting's id; None if its person has been removed meanwhile.
        """
        walk = event.walk
        if walk is None:
            raise ArrayError(f"track {event.track} has no walk to store")
        arrays = walk.arrays()
        if event.picture is not None:
            arrays["picture"] = np.frombuffer(jpeg(event.picture), np.uint8)
        data = records.encode(arrays, compress=True)
        facts = {name: getattr(event, name) for name in ("false_accept", "track", "seconds")} | {
            "view": round(main_segment([walk]).folded_view, 1),
            "quality": round(float(walk.quality), 3),
            "notes": walk.notes,
            "has_picture": "picture" in arrays,
        }
        with self._file.transaction(write=True) as sql:
            # `remove` comes here after the gallery, so under this lock no name can outlive its removal.
            if event.name is not None and event.name not in self._gallery:
                return None
            candidates = [
                (person_id(sql, one.name, add=True), one.distance)
                for one in event.candidates
                if one.name in self._gallery
            ]
            self._make_room(sql, len(data))
            person = person_id(sql, event.name, add=True)
            id_ = sql.execute(
                "INSERT INTO sightings VALUES (NULL, ?, ?, ?, ?, 0, NULL, ?, ?, ?)",
                [when or time.time(), camera, person, person, bool(walk.poor)]
                + [json.dumps(value) for value in (candidates, facts)],
            ).lastrowid
            sql.execute("INSERT INTO recordings VALUES (?, ?)", [id_, data])
        return id_

    def latest(
        self,
        limit: int = 100,
        *,
        before: int | None = None,
        until: datetime | None = None,
        camera: str | None = None,
        name: str | None = None,
        unknown: bool | None = None,
        reviewed: bool | None = None,
        poor: bool | None = None,
    ) -> list[Sighting]:
        """List the newest sightings that meet each condition given.

        Parameters
        ----------
        limit
            How many at most.
        before
            An id, for the next page.
        until
            UTC, unless it has a time zone.
        camera, name, reviewed, poor
            As the attributes of a `Sighting`.
        unknown
            Whether it has no name.

        Returns
        -------
        list of Sighting
            Newest first.
        """
        conditions = {
            "id < ?": before,
            "time <= ?": until and until.replace(tzinfo=until.tzinfo or UTC).timestamp(),
            "camera = ?": camera,
            "person = (SELECT id FROM people WHERE name = ?)": None if name is None else checked_name(name),
            "(person IS NULL) = ?": unknown,
            "reviewed = ?": reviewed,
            "poor = ?": poor,
        }
        given = {text: value for text, value in conditions.items() if value is not None}
        with self._file.transaction() as sql:
            where = f"{' AND '.join(given) or 1} ORDER BY id DESC LIMIT ?"
            return _select(sql, where, *given.values(), limit)

    def get(self, id: int) -> Sighting:
        """One sighting."""
        with self._file.transaction() as sql:
            return _existing(sql, [id])[0]

    def walk(self, id: int) -> Walk:
        """A sighting's walk."""
        return Walk.from_arrays(self._arrays(id))

    def picture(self, id: int) -> bytes:
        """A sighting's picture, as a JPEG file."""
        if (picture := self._arrays(id).get("picture")) is None:
            raise NotFoundError(f"sighting {id} has no picture")
        return picture.tobytes()

    def label(
        self,
        ids: Sequence[int],
        name: str | None,
        actor: str | None = None,
        enrolled: Mapping[int, int] | None = None,
    ) -> list[Sighting]:
        """Confirm or correct sightings.

        Parameters
        ----------
        ids
            Of the sightings.
        name
            Who they show, who must be enrolled; or None for a stranger.
        actor
            Who says so, for the audit log.
        enrolled
            The gallery's id for the walk of each, if they have just been enrolled.

        Returns
        -------
        list of Sighting
            As they now are.

        Raises
        ------
        GaitError
            If nobody of that name is enrolled, or a walk is enrolled as someone else's.
        """
        name = None if name is None else checked_name(name)
        with self._file.transaction(write=True) as sql:
            if name is not None and name not in self._gallery:
                raise NotFoundError(f"nobody called {name!r} is enrolled; enrol the walk to add them")
            person = person_id(sql, name, add=True)
            for one in _existing(sql, ids):
                self.refuse_enrolled(one, name)
                walk = enrolled[one.id] if enrolled else one.enrolled
                sql.execute(
                    "UPDATE sightings SET person = ?, reviewed = 1, enrolled = ? WHERE id = ?",
                    [person, walk, one.id],
                )
                action = "enrolled" if enrolled else "confirmed" if name == one.name else "corrected"
                audit(sql, actor, action, name, f"sighting {one.id}")
            return _existing(sql, ids)

    @staticmethod
    def refuse_enrolled(sighting: Sighting, name: str | None) -> None:
        """Raise an error if the sighting's walk is in the gallery under another name than this."""
        if sighting.enrolled is not None and sighting.name != name:
            raise GaitError(
                f"sighting {sighting.id} is enrolled as walk {sighting.enrolled} of {sighting.name!r}; "
                "erase that walk from the person"
            )

    def erase(self, ids: Sequence[int], actor: str | None = None) -> None:
        """Erase these sightings. A walk that was enrolled stays in the gallery.

        Parameters
        ----------
        ids
            Of the sightings.
        actor
            Who erases, for the audit log.
        """
        with self._file.transaction(write=True) as sql:
            found = _existing(sql, ids)
            erase_rows(sql, [one.id for one in found])
            for one in found:
                audit(sql, actor, "erased a sighting", one.name, f"sighting {one.id}")

    def expire(self) -> int:
        """Erase what is older than `keep_days`, and return how many went."""
        return self._file.erase_where("time < ?", time.time() - self.keep_days * 86400)

    def usage(self) -> tuple[int, int]:
        """How many sightings there are, and the bytes that they take."""
        with self._file.transaction() as sql:
            return sql.execute("SELECT count(*) FROM sightings").fetchone()[0], _sizes(sql)[1]

    def log(self, actor: str | None, action: str, detail: str = "") -> None:
        """Add to the audit log something that concerns no one person."""
        with self._file.transaction(write=True) as sql:
            audit(sql, actor, action, None, detail)

    def audit_log(self, limit: int = 100, before: int | None = None) -> list[AuditEntry]:
        """List who did what.

        Parameters
        ----------
        limit, before
            As for `latest`.

        Returns
        -------
        list of AuditEntry
            Newest first.
        """
        with self._file.transaction() as sql:
            rows = sql.execute(
                "SELECT audit.id, time, actor, action, person, name, detail FROM audit "
                "LEFT JOIN people ON people.id = person WHERE ifnull(audit.id < ?, 1) "
                "ORDER BY audit.id DESC LIMIT ?",
                [before, limit],
            )
            return [AuditEntry(id_, iso_time(when), *rest) for id_, when, *rest in rows]

    def regions(self) -> dict[str, list]:
        """The polygons that `set_regions` stored, by camera."""
        with self._file.transaction() as sql:
            return {camera: json.loads(text) for camera, text in sql.execute("SELECT * FROM regions")}

    def set_regions(self, camera: str, polygons: Sequence[Any], actor: str | None = None) -> None:
        """Store the polygons that a camera ignores."""
        with self._file.transaction(write=True) as sql:
            sql.execute("REPLACE INTO regions VALUES (?, ?)", [camera, json.dumps(polygons)])
            audit(sql, actor, "drew regions", None, f"{len(polygons)} on {camera}")

    def close(self) -> None:
        """Close the file."""
        self._file.close()

    def _arrays(self, id: int) -> dict[str, np.ndarray]:
        with self._file.transaction() as sql:
            row = sql.execute("SELECT data FROM recordings WHERE id = ?", [id]).fetchone()
        if row is None:
            raise _no_sighting(id)
        try:
            return records.decode(row[0])
        except ValueError:
            raise StorageError(f"{self._file.path}: sighting {id} cannot be read; {DAMAGED}") from None

    def _make_room(self, sql: sqlite3.Connection, needed: int) -> None:
        limit, (whole, used) = self.max_mb * 1e6, _sizes(sql)
        if shutil.disk_usage(self._file.path).free < RESERVE_BYTES:
            limit = min(limit, max(whole, LEAST_BYTES))
        # A row takes whole pages, and may add one to each table and index.
        needed += 8 * sql.execute("PRAGMA page_size").fetchone()[0]
        for condition in "NOT reviewed", "reviewed":
            query = f"SELECT id FROM sightings WHERE {condition} ORDER BY id LIMIT 1"
            while used + needed > limit and (oldest := sql.execute(query).fetchone()):
                erase_rows(sql, oldest)
                used = _sizes(sql)[1]


def iso_time(seconds: float) -> str:
    """Unix time as ISO 8601 in UTC."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


def _sizes(sql: sqlite3.Connection) -> tuple[int, int]:
    """The bytes of the file, and of its pages that are in use."""
    pages, free, size = (
        sql.execute(f"PRAGMA {fact}").fetchone()[0] for fact in ("page_count", "freelist_count", "page_size")
    )
    return pages * size, (pages - free) * size


def _no_sighting(id: int) -> NotFoundError:
    return NotFoundError(f"there is no sighting {id}; it may have expired or been erased")


def _existing(sql: sqlite3.Connection, ids: Sequence[int]) -> list[Sighting]:
    found = _select(sql, f"id {IN_LIST} ORDER BY id", json.dumps(list(ids)))
    if missing := set(ids) - {one.id for one in found}:
        raise _no_sighting(min(missing))
    return found


def _select(sql: sqlite3.Connection, where: str, *values: object) -> list[Sighting]:
    rows = sql.execute(f"SELECT {COLUMNS} FROM sightings WHERE {where}", values).fetchall()
    nearest = [json.loads(row[8]) for row in rows]
    people = {id_ for row, pairs in zip(rows, nearest, strict=True) for id_ in (*row[3:5], *dict(pairs))}
    names = dict(sql.execute(f"SELECT id, name FROM people WHERE id {IN_LIST}", [json.dumps(list(people))]))
    found = []
    for (id_, when, camera, matched, person, reviewed, enrolled, poor, _, facts), pairs in zip(
        rows, nearest, strict=True
    ):
        candidates = [Candidate(names[one], distance) for one, distance in pairs if one in names]
        said = names.get(person), names.get(matched), bool(reviewed), enrolled, candidates
        found.append(Sighting(id_, camera, iso_time(when), *said, poor=bool(poor), **json.loads(facts)))
    return found
