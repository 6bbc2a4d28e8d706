"""The private SQLite file beside a gallery that holds its sightings and its audit log, and erasure from it.

A name is stored once, in `people`, and a walk and its picture in `recordings`. Those are the two kinds of
table that `erasure` can clear without a trace. Every other row refers to them by a number.
"""

import json
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from gaitcore.gallery import erasure
from gaitcore.gallery.connection import Connection
from gaitcore.gallery.database import ADVICE, begun, is_unclaimed, primary_code
from gaitcore.gallery.store import IN_LIST
from gaitcore.io.files import FileError, reading

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"gsee")
# The journal of an erasure is as large as what it erases, and other threads wait for it.
ERASED_AT_ONCE = 100
AUDIT_ENTRIES = 100_000
SCHEMA = (
    "CREATE TABLE people (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE)",
    # `matched` is who the gallery said, `person` who it is now taken for, and `enrolled` a walk's id there.
    """CREATE TABLE sightings (id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL, camera TEXT NOT NULL,
        matched INTEGER, person INTEGER, reviewed INTEGER NOT NULL DEFAULT 0, enrolled INTEGER,
        poor INTEGER NOT NULL, candidates TEXT NOT NULL, facts TEXT NOT NULL)""",
    "CREATE INDEX sightings_by_time ON sightings (time)",
    "CREATE INDEX sightings_by_person ON sightings (person)",
    "CREATE TABLE recordings (id INTEGER PRIMARY KEY, data BLOB NOT NULL)",
    """CREATE TABLE audit (id INTEGER PRIMARY KEY, time REAL NOT NULL, actor TEXT NOT NULL,
        action TEXT NOT NULL, person INTEGER, detail TEXT NOT NULL)""",
    "CREATE TABLE regions (camera TEXT PRIMARY KEY, polygons TEXT NOT NULL)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)
DAMAGED = "it is damaged or holds no sightings, so delete it, and a new one is made"


class StorageError(FileError):
    """The sightings cannot be read or written just now."""


class SightingsFile:
    """The file, made if it is missing. Threads take it in turn, and processes may share it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with reading(path):
            if not path.exists():
                path.touch(0o600)
        self._connection = Connection(path)
        try:
            with self.transaction() as sql:
                blank = self._is_blank(sql)
            if blank:
                with self.transaction(write=True) as sql:
                    path.chmod(0o600)
                    for statement in SCHEMA if self._is_blank(sql) else ():
                        sql.execute(statement)
        except BaseException:
            self.close()
            raise

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        """All that the block writes is on the disk when it ends, or none of it."""
        try:
            with self._connection.held() as sql, begun(sql, "BEGIN IMMEDIATE" if write else "BEGIN"):
                yield sql
        except sqlite3.Error as error:
            kind = primary_code(error)
            advice = DAMAGED if kind in ("SQLITE_NOTADB", "SQLITE_CORRUPT") else ADVICE.get(kind, "try again")
            raise StorageError(f"{self.path}: {error}; {advice}") from None

    def erase_where(self, condition: str, *values: object) -> int:
        """Erase the sightings that meet an SQL `condition`, and return how many went."""
        count, query = 0, f"SELECT id FROM sightings WHERE {condition} LIMIT {ERASED_AT_ONCE}"
        while True:
            with self.transaction(write=True) as sql:
                ids = [id_ for (id_,) in sql.execute(query, values)]
                erase_rows(sql, ids)
            count += len(ids)
            if len(ids) < ERASED_AT_ONCE:
                return count

    def forget(self, name: str, walk: int | None, actor: str | None) -> bool:
        """Erase a person's sightings and their name, or the sighting that became their `walk`.

        Returns whether the name was known here.
        """
        with self.transaction() as sql:
            person = person_id(sql, name)
        if walk is not None:
            count = self.erase_where("person = ? AND enrolled = ?", person, walk)
            with self.transaction(write=True) as sql:
                audit(sql, actor, "erased a walk", name, f"walk {walk}; sightings: {count}")
        elif person is not None:
            count = self.erase_where("person = ?", person)
            with self.transaction(write=True) as sql:
                audit(sql, actor, "erased a person", name, f"sightings: {count}")
                sql.execute("DELETE FROM people WHERE id = ?", [person])
                erasure.rebuild(sql, "people")
        return person is not None

    def close(self) -> None:
        self._connection.close()

    def _is_blank(self, sql: sqlite3.Connection) -> bool:
        return is_unclaimed(sql, self.path, APPLICATION_ID, FORMAT, "of sightings; move it elsewhere")


def beside(gallery: Path, ending: str = "sightings") -> Path:
    """The path of a file that belongs to a gallery, whichever link leads to the gallery."""
    real = gallery.resolve()
    return real.with_name(f"{real.name}.{ending}")


def forget(
    gallery: Path | None, name: str, walk: int | None, actor: str | None, enrolled: bool = False
) -> bool:
    """`SightingsFile.forget`, if the gallery has sightings. Erasing someone `enrolled` is always logged."""
    if gallery is None or not (path := beside(gallery)).exists():
        return False
    with closing(SightingsFile(path)) as file:
        if enrolled:
            with file.transaction(write=True) as sql:
                person_id(sql, name, add=True)
        return file.forget(name, walk, actor)


def person_id(sql: sqlite3.Connection, name: str | None, add: bool = False) -> int | None:
    """The number that stands for `name`. It is never used again for another."""
    for (id_,) in sql.execute("SELECT id FROM people WHERE name = ?", [name]):
        return id_
    return sql.execute("INSERT INTO people (name) VALUES (?)", [name]).lastrowid if add and name else None


def erase_rows(sql: sqlite3.Connection, ids: Sequence[int]) -> None:
    """Erase sightings that exist."""
    erasure.delete_rows(sql, "recordings", "data", ids)
    sql.execute(f"DELETE FROM sightings WHERE id {IN_LIST}", [json.dumps(ids)])


def audit(sql: sqlite3.Connection, actor: str | None, action: str, name: str | None, detail: str) -> None:
    """Log who did what. `detail` must hold no name, since it is never erased."""
    row = time.time(), actor or _account(), action, person_id(sql, name, add=True), detail
    last = sql.execute("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid or 0
    sql.execute("DELETE FROM audit WHERE id <= ?", [last - AUDIT_ENTRIES])


def _account() -> str:
    import getpass

    try:
        return getpass.getuser()
    except KeyError, OSError:  # a container's user may have no name
        return f"user {os.getuid()}"
