"""The gallery's SQLite file: opening it, transactions, real erasure and backups."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from gaitcore.base.errors import VersionError
from gaitcore.io.bundles import private_draft
from gaitcore.io.files import FileError, StrPath, reading

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"gait")
# How long to wait for another process's write, which may be a migration of the whole gallery.
PATIENCE_S = 120
# Models and templates are read once and kept, so a larger cache only costs the time to fill it.
CACHE_PAGES = 64
SCHEMA = (
    # `epoch` rises when templates are deleted or replaced. `unscrubbed` marks a removal that is unfinished.
    "CREATE TABLE state (epoch INTEGER NOT NULL, people INTEGER NOT NULL, unscrubbed INTEGER NOT NULL)",
    "CREATE TABLE model (data BLOB NOT NULL)",
    "CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE)",
    """CREATE TABLE walks (id INTEGER PRIMARY KEY AUTOINCREMENT,
        person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
        digest BLOB, source TEXT NOT NULL, time TEXT NOT NULL, UNIQUE (person, digest))""",
    """CREATE TABLE templates (id INTEGER PRIMARY KEY, person INTEGER NOT NULL, walk INTEGER NOT NULL,
        view REAL NOT NULL, weight REAL NOT NULL, features BLOB NOT NULL)""",
    "CREATE INDEX templates_by_person ON templates (person)",
    """CREATE TABLE recordings (walk INTEGER PRIMARY KEY REFERENCES walks ON DELETE CASCADE,
        data BLOB NOT NULL)""",
    "INSERT INTO state VALUES (0, 0, 0)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)
ADVICE = {
    "SQLITE_FULL": "free some space on the disk",
    "SQLITE_IOERR": "check the disk, and that it has space",
    "SQLITE_BUSY": "another process holds it, so try again later",
    "SQLITE_NOTADB": "give a gallery that `gaitcore enroll` made",
    "SQLITE_READONLY": "check its permissions",
    "SQLITE_CANTOPEN": "check the path and its permissions",
}


class Database:
    """One connection, which threads take in turn. Other processes read while one writes."""

    def __init__(self, path: StrPath | None) -> None:
        self.name = "the gallery" if path is None else os.fspath(path)
        self._lock = threading.RLock()
        with self._translated():
            self.sql = sqlite3.connect(
                ":memory:" if path is None else _address(Path(path)),
                PATIENCE_S, isolation_level=None, check_same_thread=False, uri=True,
            )  # fmt: skip
            for setting in (
                "trusted_schema = OFF",
                "foreign_keys = ON",
                "secure_delete = ON",
                "synchronous = FULL",
                f"cache_size = {CACHE_PAGES}",
            ):
                self.sql.execute(f"PRAGMA {setting}")
        if self._is_blank():
            self._create(path)

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        """All of the block sees one state of the file, and all that it writes is kept, or none."""
        with self._lock, self._translated():
            if self.sql.in_transaction:
                yield self.sql
                return
            self.sql.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            with self.sql:
                yield self.sql
            if write:
                self._settle()

    def backup(self, path: StrPath) -> None:
        """Copy the present state to a new private file."""
        if os.path.lexists(path):
            raise FileError(f"{path}: it exists, and a backup replaces nothing; choose another name")
        with self._lock, private_draft(path) as draft, self._translated(path):
            with closing(sqlite3.connect(draft)) as copy:
                self.sql.backup(copy)
            draft.replace(path)

    def close(self) -> None:
        with self._lock:
            self.sql.close()

    def _settle(self) -> None:
        """Move the log into the file, so that a plain copy of the file is whole; and finish any removal."""
        if not self.sql.execute("SELECT unscrubbed FROM state").fetchone()[0]:
            with suppress(sqlite3.OperationalError):  # the write is safe in the log
                self.sql.execute("PRAGMA wal_checkpoint(PASSIVE)")
            return
        # Zeroing deleted rows is not enough: moving rows between pages leaves copies in the slack.
        try:
            epoch = self.sql.execute("SELECT epoch FROM state").fetchone()[0]
            self.sql.execute("VACUUM")
            if not _patiently(lambda: not self.sql.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]):
                raise sqlite3.OperationalError("another process is still reading them")
            self.sql.execute("UPDATE state SET unscrubbed = 0 WHERE epoch = ?", [epoch])
        except sqlite3.OperationalError as error:
            raise FileError(
                f"{self.name}: the change is saved, but removed walks are not yet wiped from the disk "
                f"({error}); the next enrolment or removal tries again"
            ) from None

    def _is_blank(self) -> bool:
        with self.transaction() as sql:
            owner, version, tables = sql.execute(
                "SELECT *, (SELECT count(*) FROM sqlite_master) "
                "FROM pragma_application_id, pragma_user_version"
            ).fetchone()
        if owner != APPLICATION_ID and (owner or tables):
            raise FileError(f"{self.name}: a database, but not a gallery; {ADVICE['SQLITE_NOTADB']}")
        if version > FORMAT:
            raise VersionError.of(self.name, version, FORMAT)
        return not tables

    def _create(self, path: StrPath | None) -> None:
        if path is not None:
            with reading(path):
                Path(path).chmod(0o600)
        with self._translated():
            _patiently(lambda: self.sql.execute("PRAGMA journal_mode = WAL"))
        with self.transaction(write=True) as sql:
            for statement in SCHEMA if self._is_blank() else ():
                sql.execute(statement)

    @contextmanager
    def _translated(self, name: object = None) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError as error:
            raise FileError(f"{self.name}: {error}") from None
        except sqlite3.Error as error:
            kind = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            advice = ADVICE.get(kind, "it is damaged, so restore a backup")
            raise FileError(f"{name or self.name}: {error}; {advice}") from None


def _patiently(attempt: Callable[[], object]) -> bool:
    """Repeat until it succeeds or patience ends, for the locks that SQLite does not wait for by itself."""
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        try:
            if attempt():
                return True
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_BUSY":
                raise
        time.sleep(0.01)
    return False


def _address(path: Path) -> str:
    """Create the file, private from its first moment, and give SQLite's name for it."""
    with reading(path):
        if not path.exists():
            path.touch(0o600)
        if not path.is_file():
            raise FileError(f"{path}: not a file; a gallery is one file, such as people.db")
        if 0 < path.stat().st_size < 512:  # SQLite would take a one-byte file for an empty database
            raise FileError(f"{path}: file is not a database; {ADVICE['SQLITE_NOTADB']}")
    path = path.resolve()
    # On read-only storage SQLite cannot make the files that it coordinates readers with.
    frozen = not os.access(path.parent, os.W_OK) and not path.with_name(f"{path.name}-wal").exists()
    return path.as_uri() + "?immutable=1" * frozen
