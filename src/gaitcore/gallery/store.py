"""The gallery's rows: people, walks, the templates that are searched, and the recordings behind them."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gaitcore.base.errors import NotEnrolledError
from gaitcore.gallery.database import Database
from gaitcore.io.files import FileError

ROWS_AT_ONCE = 4096
IN_LIST = "IN (SELECT value FROM json_each(?))"


class Templates(NamedTuple):
    """One row for each segment."""

    views: np.ndarray
    weights: np.ndarray
    features: np.ndarray  # (n, dims)


class State(NamedTuple):
    epoch: int
    people: int
    last_template: int


class Store(Database):
    """Call these within a transaction."""

    def state(self) -> State:
        row = self.sql.execute(
            "SELECT epoch, people, (SELECT ifnull(max(id), 0) FROM templates) FROM state"
        ).fetchone()
        if row is None:
            raise self.damaged()
        return State(*row)

    def model(self) -> bytes | None:
        for (row,) in self.sql.execute("SELECT rowid FROM model"):
            with self.sql.blobopen(
                "model", "data", row, readonly=True
            ) as blob:  # a query would copy it twice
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
        which = [person, walk]
        self.sql.execute("DELETE FROM templates WHERE person = ? AND walk = ifnull(?, walk)", which)
        count = self.sql.execute("DELETE FROM walks WHERE person = ? AND id = ifnull(?, id)", which).rowcount
        lonely = (
            "DELETE FROM people WHERE id = ? AND NOT EXISTS (SELECT 1 FROM walks WHERE person = people.id)"
        )
        gone = self.sql.execute(lonely, [person]).rowcount
        self.sql.execute("UPDATE state SET epoch = epoch + 1, people = people - ?, unscrubbed = 1", [gone])
        return count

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
            np.array(views), np.array(weights, np.float32), self._matrix(features, dims)
        )

    def templates_after(self, template: int, dims: int) -> Iterator[tuple[Sequence[int], np.ndarray]]:
        """The owners and the features of the later templates, in blocks."""
        rows = self.sql.execute("SELECT person, features FROM templates WHERE id > ? ORDER BY id", [template])
        while block := rows.fetchmany(ROWS_AT_ONCE):
            people, features = zip(*block, strict=True)
            yield people, self._matrix(features, dims)

    def damaged(self) -> FileError:
        return FileError(f"{self.name}: its tables do not agree, so it is damaged; restore a backup")

    def _matrix(self, blobs: Sequence[bytes], dims: int) -> np.ndarray:
        try:
            return np.frombuffer(b"".join(blobs), "<f4").reshape(len(blobs), dims)
        except (TypeError, ValueError):
            raise self.damaged() from None
