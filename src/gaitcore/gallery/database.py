"""The gallery's SQLite file: its schema, its transactions, and emptying its log after each write."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gaitcore.base.errors import VersionError
from gaitcore.gallery import connection, wal
from gaitcore.gallery.connection import ChangedError, Connection, ReadOnlyConnection
from gaitcore.io.bundles import remove_stale_drafts
from gaitcore.io.files import FileError, StrPath, reading

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"gait")
# Values of `state.unscrubbed`: what an erasure has left to do. Only release 0.1.0 sets the first.
NEEDS_VACUUM, NEEDS_CHECKPOINT = 1, 2
# An enrolment is safe in the log, so it waits only this long for readers before it leaves the log there.
CHECKPOINT_TIMEOUT_S = 1
SCHEMA = (
    # `epoch` rises when templates are deleted or replaced.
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
DAMAGED = "it is damaged, so bring back a backup with `gaitcore restore`"
ADVICE = {
    "SQLITE_FULL": "free some space on the disk",
    "SQLITE_IOERR": "check the disk, and that it has space",
    "SQLITE_BUSY": "another process holds it, so try again later",
    "SQLITE_NOTADB": "give a gallery that `gaitcore enroll` made",
    "SQLITE_READONLY": "check its permissions",
    "SQLITE_CANTOPEN": "check the path and its permissions",
}


class Database:
    """A gallery's file, made if it is missing. Readers never wait for a writer, in any thread."""

    def __init__(self, path: StrPath | None, read_only: bool = False) -> None:
        self.name = "the gallery" if path is None else os.fspath(path)
        self.path = None if path is None else Path(path).absolute()
        self._thread = threading.local()
        if self.path is None:
            self._reader = self._writer = Connection(None)
        else:
            _prepare(Path(self.name), create=not read_only)
            if read_only or not connection.is_writable(self.path):
                self._reader = self._writer = ReadOnlyConnection(self.path)
            else:
                self._reader = Connection(self.path)
                self._writer = Connection(self.path, connection.WRITER_CACHE_KIB)
        try:
            if self.read(lambda: is_blank(self.sql, self.name)):
                self._create()
        except BaseException:
            self.close()
            raise

    @property
    def sql(self) -> sqlite3.Connection:
        """The connection of this thread's transaction."""
        return self._thread.sql

    def read[Result](self, job: Callable[[], Result]) -> Result:
        """Run `job` on one state of the file. It is run again if a writer got in its way."""
        deadline = time.monotonic() + connection.TIMEOUT_S
        while True:
            try:
                with self.transaction():
                    return job()
            except ChangedError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.005)

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        """All of the block sees one state of the file, and all that it writes is kept, or none."""
        if getattr(self._thread, "sql", None) is not None:
            yield self.sql
            return
        with self.writer() if write else self._held(self._reader) as sql:
            with self._writing(sql) if write else begun(sql, "BEGIN"):
                yield sql
            if write:
                self.settle()

    @contextmanager
    def writer(self) -> Iterator[sqlite3.Connection]:
        """The connection that writes, outside any transaction."""
        if isinstance(self._writer, ReadOnlyConnection):
            raise FileError(f"{self.name}: it or its folder is read-only; {ADVICE['SQLITE_READONLY']}")
        with self._held(self._writer) as sql:
            # A new file has no log, and nor has release 0.1.0's backup of a gallery in memory.
            _retry(lambda: sql.execute("PRAGMA journal_mode = WAL").fetchall(), connection.TIMEOUT_S)
            yield sql

    def settle(self) -> None:
        """Finish any erasure, and empty the log, so that the file is whole by itself. Needs `writer`."""
        if self.path is None:
            return
        sql = self.sql
        epoch, unfinished = sql.execute("SELECT epoch, unscrubbed FROM state").fetchone()
        if unfinished:
            remove_stale_drafts(self.path.parent)
            try:
                if unfinished == NEEDS_VACUUM:
                    _vacuum(sql)
                empty_log(sql, connection.TIMEOUT_S)
                with self._writing(sql):
                    sql.execute("UPDATE state SET unscrubbed = 0 WHERE epoch = ?", [epoch])
            except sqlite3.OperationalError as error:
                raise FileError(
                    f"{self.name}: the change is saved, but removed walks are not yet wiped from the disk "
                    f"({error}); mend that, and run the removal again"
                ) from None
        with suppress(sqlite3.OperationalError):
            empty_log(sql, CHECKPOINT_TIMEOUT_S)

    def lineage(self) -> object:
        """Something that stays the same while rows are only added and deleted. Needs a transaction."""
        cookie = self.sql.execute("PRAGMA schema_version").fetchone()[0]
        used = self._thread.connection
        # A reader with no lasting connection cannot tell a write from another file copied into place.
        return used.file_version, cookie if isinstance(used, ReadOnlyConnection) else cookie % wal.WRITE_STEP

    def close(self) -> None:
        self._reader.close()
        self._writer.close()

    @contextmanager
    def _held(self, used: Connection) -> Iterator[sqlite3.Connection]:
        with translated(self.name), used.held() as sql:
            self._thread.connection, self._thread.sql = used, sql
            try:
                yield sql
            finally:
                self._thread.sql = None

    @contextmanager
    def _writing(self, sql: sqlite3.Connection) -> Iterator[None]:
        with begun(sql, "BEGIN IMMEDIATE"):
            before = sql.total_changes
            yield
            if self.path is not None and sql.total_changes != before:
                cookie = sql.execute("PRAGMA schema_version").fetchone()[0]
                sql.execute(f"PRAGMA schema_version = {(cookie + wal.WRITE_STEP) % wal.COOKIE_RANGE}")

    def _create(self) -> None:
        if self.path is not None and not isinstance(self._writer, ReadOnlyConnection):
            with reading(self.name):
                self.path.chmod(0o600)
        with self.transaction(write=True) as sql:
            for statement in SCHEMA if is_blank(sql, self.name) else ():
                sql.execute(statement)


def is_blank(sql: sqlite3.Connection, name: str) -> bool:
    """Whether the database is still empty. Anything but that or a gallery of a known format is an error."""
    return is_unclaimed(sql, name, APPLICATION_ID, FORMAT, f"a gallery; {ADVICE['SQLITE_NOTADB']}")


def is_unclaimed(sql: sqlite3.Connection, name: object, application: int, newest: int, expected: str) -> bool:
    """Whether the database is still empty. Another application's, or a later format's, is an error."""
    owner, version, pages = (
        sql.execute(f"PRAGMA {fact}").fetchone()[0]
        for fact in ("application_id", "user_version", "page_count")
    )
    if owner != application and (owner or pages > 1):
        raise FileError(f"{name}: a database, but not {expected}")
    if version > newest:
        raise VersionError.of(name, version, newest)
    return not owner


def empty_log(sql: sqlite3.Connection, timeout_s: float) -> None:
    """Move the log's pages into the file, and cut the log to nothing. It waits for earlier readers to end."""
    sql.execute("PRAGMA busy_timeout = 0")  # SQLite's own waiting would keep other writers out meanwhile
    try:
        if not _retry(lambda: not sql.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0], timeout_s):
            raise sqlite3.OperationalError("another process is still reading them")
    finally:
        sql.execute(f"PRAGMA busy_timeout = {connection.TIMEOUT_S * 1000:.0f}")


@contextmanager
def translated(name: object) -> Iterator[None]:
    """Turn SQLite's errors into a FileError that names the file and says what to do."""
    try:
        yield
    except sqlite3.ProgrammingError as error:
        raise FileError(f"{name}: {error}") from None
    except sqlite3.Error as error:
        raise FileError(f"{name}: {error}; {ADVICE.get(primary_code(error), DAMAGED)}") from None


def primary_code(error: sqlite3.Error) -> str:
    """The name of the error's primary result code, such as SQLITE_IOERR for SQLITE_IOERR_WRITE."""
    return "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])


@contextmanager
def begun(sql: sqlite3.Connection, begin: str) -> Iterator[None]:
    sql.execute(begin)
    with sql:
        yield


def _vacuum(sql: sqlite3.Connection) -> None:
    sql.execute("PRAGMA temp_store = FILE")  # the copy is as large as the gallery
    try:
        sql.execute("VACUUM")
    finally:
        sql.execute("PRAGMA temp_store = MEMORY")


def _retry(attempt: Callable[[], object], timeout_s: float) -> bool:
    """Repeat until it succeeds or time is up, for the locks that SQLite does not wait for by itself."""
    deadline = time.monotonic() + timeout_s
    while time.monotonic() < deadline:
        try:
            if attempt():
                return True
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_BUSY":
                raise
        time.sleep(0.002)
    return False


def _prepare(path: Path, create: bool) -> None:
    """Create the file, private from its first moment, or check the one that is there."""
    with reading(path):
        if create and not path.exists():
            path.touch(0o600)
        size = path.stat().st_size
        if not path.is_file():
            raise FileError(f"{path}: not a file; a gallery is one file, such as people.db")
        if 0 < size < 512:  # SQLite would take a one-byte file for an empty database
            raise FileError(f"{path}: file is not a database; {ADVICE['SQLITE_NOTADB']}")
