"""The gallery's rows: people, walks, the templates that are searched, and the recordings behind them."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gaitcore.base.errors import NotEnrolledError
from gaitcore.gallery import erasure
from gaitcore.gallery.database import DAMAGED, NEEDS_CHECKPOINT, Database
from gaitcore.io.files import FileError

# A block of templates this long stays in the processor's cache while it is copied.
ROWS_AT_ONCE = 512
# An erasure adds this to the epoch. Any other change of the epoch means that all templates were replaced.
ERASURE_STEP = 1 << 32
IN_LIST = "IN (SELECT value FROM json_each(?))"


class Templates(NamedTuple):
    """One row for each segment."""

    views: np.ndarray
    weights: np.ndarray
    features: np.ndarray  # (n, dims)


class State(NamedTuple):
    """Changes with every write that a search could notice."""

    lineage: object  # the same for as long as the model stays, and walks are only added and erased
    erasures: int
    people: int
    last_template: int
    last_walk: int  # ids of walks are never used again, and those of templates are


class Store(Database):
    """Call these methods within a transaction."""

    def state(self) -> State:
        row = self.sql.execute(
            "SELECT epoch, people, (SELECT ifnull(max(id), 0) FROM templates), "
            "(SELECT ifnull(max(id), 0) FROM walks) FROM state"
        ).fetchone()
        if row is None:
            raise self.damaged()
        erasures, replacements = divmod(row[0], ERASURE_STEP)
        return State((self.lineage(), replacements), erasures, *row[1:])

    def model(self) -> bytes | None:
        for (row,) in self.sql.execute("SELECT rowid FROM model"):
            # A query would copy it twice.
            with self.sql.blobopen("model", "data", row, readonly=True) as blob:
                return blob.read()
        return None

    def set_model(self, data: bytes) -> None:
        """Replace the model, and drop the templates that the old one made."""
        self.sql.execute("DELETE FROM model")
        self.sql.execute("DELETE FROM templates")
        self.sql.execute("INSERT INTO model VALUES (?)", [data])
        self.sql.execute("UPDATE state SET epoch = epoch + 1")

    def people(self, limit: int = -1) -> dict[int, str]:
        """Names by id, in order of enrolment."""
        return dict(self.sql.execute("SELECT id, name FROM people ORDER BY id LIMIT ?", [limit]))

    def names(self, ids: Sequence[int]) -> dict[int, str]:
        return dict(self.sql.execute(f"SELECT id, name FROM people WHERE id {IN_LIST}", [json.dumps(ids)]))

    def find(self, name: str) -> int | None:
        return next((id for (id,) in self.sql.execute("SELECT id FROM people WHERE name = ?", [name])), None)

    def person(self, name: str) -> int:
        if (person := self.find(name)) is None:
            raise NotEnrolledError(f"{self.name}: nobody called {name!r} is enrolled; see `gaitcore list`")
        return person

    def add_person(self, name: str) -> int:
        self.sql.execute("UPDATE state SET people = people + 1")
        return self.sql.execute("INSERT INTO people (name) VALUES (?)", [name]).lastrowid or 0

    def add_walk(
        self, person: int, source: str, digest: bytes | None, recording: bytes | None, templates: Templates
    ) -> int:
        """The new walk's id; or the old one's, if the person already has a walk with this `digest`."""
        for (walk,) in self.sql.execute(
            "SELECT id FROM walks WHERE person = ? AND digest = ?", [person, digest]
        ):
            return walk
        insert = "INSERT INTO walks VALUES (NULL, ?, ?, ?, strftime('%Y-%m-%dT%H:%M:%SZ', 'now'))"
        walk = self.sql.execute(insert, [person, digest, source]).lastrowid or 0
        if recording is not None:
            self.sql.execute("INSERT INTO recordings VALUES (?, ?)", [walk, recording])
        self.add_templates(person, walk, templates)
        return walk

    def add_templates(self, person: int, walk: int, templates: Templates) -> None:
        rows = [
            (person, walk, float(view), float(weight), features.astype("<f4").tobytes())
            for view, weight, features in zip(*templates, strict=True)
        ]
        self.sql.executemany("INSERT INTO templates VALUES (NULL, ?, ?, ?, ?, ?)", rows)

    def remove(self, person: int, walk: int | None) -> int:
        """Delete one walk of a person, or all; and the person with their last. Returns how many went."""
        walks = self._column("SELECT id FROM walks WHERE person = ? AND id = ifnull(?, id)", person, walk)
        if not walks:
            return 0
        listed = json.dumps(walks)
        templates = self._column(
            f"SELECT id FROM templates WHERE person = ? AND walk {IN_LIST}", person, listed
        )
        erasure.delete_rows(self.sql, "templates", "features", templates)
        recordings = self._column(f"SELECT walk FROM recordings WHERE walk {IN_LIST}", listed)
        erasure.delete_rows(self.sql, "recordings", "data", recordings)
        self.sql.execute(f"DELETE FROM walks WHERE id {IN_LIST}", [listed])
        erasure.rebuild(self.sql, "walks")
        if gone := not self._column("SELECT id FROM walks WHERE person = ? LIMIT 1", person):
            self.sql.execute("DELETE FROM people WHERE id = ?", [person])
            erasure.rebuild(self.sql, "people")
        self.sql.execute(
            "UPDATE state SET epoch = epoch + ?, people = people - ?, "
            "unscrubbed = ifnull(nullif(unscrubbed, 0), ?)",
            [ERASURE_STEP, gone, NEEDS_CHECKPOINT * (self.path is not None)],
        )
        return len(walks)

    def is_erasing(self) -> bool:
        """Whether an erasure was cut short. The end of any write finishes it."""
        return any(self._column("SELECT unscrubbed FROM state"))

    def walks(self, person: int | None = None) -> Iterator[tuple[int, int, str, str, str, list[float]]]:
        """Each walk's id, person, name, source, time and views."""
        rows = self.sql.execute(
            "SELECT walk, people.id, name, source, time, json_group_array(view) FROM templates "
            "JOIN walks ON walks.id = walk JOIN people ON people.id = templates.person "
            + ("" if person is None else "WHERE templates.person = :person ")
            + "GROUP BY walk",
            {"person": person},
        )
        return ((*row[:5], json.loads(row[5])) for row in rows)

    def recording(self, walk: int) -> bytes:
        for (data,) in self.sql.execute("SELECT CAST(data AS BLOB) FROM recordings WHERE walk = ?", [walk]):
            return data
        raise self.damaged()

    def templates_of(self, ids: Sequence[int], dims: int) -> tuple[np.ndarray, Templates]:
        """Each template's owner, as a place in `ids`, which must rise; and the templates."""
        query = f"SELECT person, view, weight, features FROM templates WHERE person {IN_LIST}"
        rows = self.sql.execute(query, [json.dumps(ids)]).fetchall()
        if {row[0] for row in rows} != set(ids):
            raise self.damaged()
        people, views, weights, features = zip(*rows, strict=True)
        return np.searchsorted(ids, people), Templates(
            np.array(views), np.array(weights, np.float32), self._matrix(features, len(features), dims)
        )

    def features_between(self, after: int, last: int, dims: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The ids and the features of the templates with `after` < id <= `last`, in blocks."""
        # SQLite joins a block's rows three times as fast as Python takes them one by one.
        block = "FROM templates WHERE id > ? AND id <= ?"
        query = f"SELECT count(*), CAST(group_concat(features, '') AS BLOB) {block}"
        for start in range(after, last, ROWS_AT_ONCE):
            stop = min(start + ROWS_AT_ONCE, last)
            count, joined = self.sql.execute(query, [start, stop]).fetchone()
            if count == stop - start:
                yield np.arange(start + 1, stop + 1), self._matrix([joined], count, dims)
            elif count:
                ids = self._column(f"SELECT id {block} ORDER BY id", start, stop)
                yield np.array(ids), self._matrix([joined], count, dims)

    def template_ids(self, last_walk: int) -> np.ndarray:
        """The ids of the templates of the walks up to `last_walk`, in no order."""
        # Templates are stored in the order of their walks.
        query = "SELECT id FROM templates WHERE walk <= ? ORDER BY id DESC LIMIT 1"
        last = max(self._column(query, last_walk), default=0)
        (listed,) = self._column("SELECT group_concat(id) FROM templates INDEXED BY templates_by_person")
        ids = np.fromstring(listed or "", np.int64, sep=",")
        return ids[ids <= last]

    def owners(self, templates: Sequence[int]) -> dict[int, int]:
        """The person of each of these templates that still exists."""
        query = f"SELECT id, person FROM templates WHERE id {IN_LIST}"
        return dict(self.sql.execute(query, [json.dumps(templates)]))

    def damaged(self) -> FileError:
        return FileError(f"{self.name}: its tables do not agree; {DAMAGED}")

    def _column(self, query: str, *values: object) -> list:
        return [value for (value,) in self.sql.execute(query, values)]

    def _matrix(self, blobs: Sequence[bytes], rows: int, dims: int) -> np.ndarray:
        try:
            return np.frombuffer(b"".join(blobs), "<f4").reshape(rows, dims)
        except TypeError, ValueError:
            raise self.damaged() from None
