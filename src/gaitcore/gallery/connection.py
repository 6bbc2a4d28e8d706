"""Connections to a gallery's file, for a process that may write it and for one that may only read."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from gaitcore.gallery import wal
from gaitcore.io.files import FileError, reading

# How long to wait for another process's write, which may be a migration of the whole gallery.
TIMEOUT_S = 120
# Models and templates are read once and kept, so a larger cache only costs a reader the time to fill it.
READER_CACHE_KIB, WRITER_CACHE_KIB = 256, 65536
SETTINGS = ("trusted_schema = OFF", "secure_delete = ON", "synchronous = FULL", "temp_store = MEMORY")


class ChangedError(FileError):
    """The file was written while it was read without locks, so the read must be done again."""


def is_writable(path: Path) -> bool:
    """Whether this process may write the file, and SQLite's side files beside it."""
    return os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)


class Connection:
    """One lasting connection, which threads take in turn.

    With no `path` the database is in memory. A `tolerant` one opens a damaged file too, to overwrite it.
    """

    # What identifies the file that was last opened. Whatever was read from another must be forgotten.
    file_version: object = None

    def __init__(self, path: Path | None, cache_kib: int = READER_CACHE_KIB, tolerant: bool = False) -> None:
        self._path, self._name = path, str(path)
        self._settings = [f"writable_schema = {tolerant}", *SETTINGS, f"cache_size = -{cache_kib}"]
        self._lock, self._closed = threading.RLock(), False
        self._sql: sqlite3.Connection | None = None

    @contextmanager
    def held(self) -> Iterator[sqlite3.Connection]:
        """The connection, for this thread alone until the block ends."""
        with self._lock:
            if self._closed:
                raise sqlite3.ProgrammingError("it is closed; open it again")
            with self._opened() as sql:
                yield sql

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._disconnect()

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        if self._path is None:
            self._sql = self._sql or self._connect(":memory:")
        else:
            with reading(self._path):
                inode = os.stat(self._name).st_ino  # noqa: PTH116 (a Path doubles the time)
                if self._sql is None or inode != self.file_version:  # another file was moved over it
                    self._disconnect()
                    wal.discard_foreign_log(path := self._path.resolve())
                    self._sql, self.file_version = self._connect(wal.uri_of(path, "mode=rw")), inode
        yield self._sql

    def _connect(self, address: str, *first_settings: str) -> sqlite3.Connection:
        sql = sqlite3.connect(
            address, timeout=TIMEOUT_S, isolation_level=None, check_same_thread=False, uri=True
        )
        try:
            for setting in *first_settings, *self._settings:
                sql.execute(f"PRAGMA {setting}")
        except sqlite3.Error:
            sql.close()
            raise
        return sql

    def _disconnect(self) -> None:
        if self._sql is not None:
            self._sql.close()
            self._sql = None


class ReadOnlyConnection(Connection):
    """Connects anew for each transaction.

    SQLite coordinates through side files that a writer makes and deletes, and that this process cannot make.
    While they are there it takes part. Otherwise it reads without locks, and checks that nothing changed.
    """

    _path: Path

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        path = self._path.resolve()
        log = wal.log_of(path)
        with reading(self._path):
            path.stat()
            self.file_version = wal.stamp(path)
            log_before, foreign = wal.stamp(log), wal.has_foreign_log(path)
            locked = not foreign and bool(log_before) and path.with_name(f"{path.name}-shm").exists()
        if locked:
            options, settings = "mode=ro", []
        elif wal.has_log(path) and not foreign:  # in this mode SQLite indexes the log in its own memory
            options, settings = "mode=ro&vfs=unix-none", ["locking_mode = EXCLUSIVE"]
        else:
            options, settings = "mode=ro&immutable=1", []
        changed = ChangedError(f"{self._path}: it is written too often to be read; try again later")
        try:
            with closing(self._connect(wal.uri_of(path, options), *settings)) as sql:
                yield sql
        except Exception as error:
            # A writer that is just opening the file has yet to build the log's index.
            unready = getattr(error, "sqlite_errorname", "").endswith(("_RECOVERY", "_CANTINIT"))
            if unready or (wal.stamp(path), wal.stamp(log)) != (self.file_version, log_before):
                raise changed from None
            raise
        if not locked and wal.stamp(path) != self.file_version:
            raise changed
