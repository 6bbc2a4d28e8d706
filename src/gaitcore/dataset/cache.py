"""A file of the walks read so far. It only saves time: what is stale or damaged in it is read again."""

import hashlib
import os
import sqlite3
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from gaitcore import __version__
from gaitcore.gallery.database import is_unclaimed
from gaitcore.io import records
from gaitcore.io.bundles import flatten, section
from gaitcore.io.files import FileError, StrPath, reading
from gaitcore.io.layouts import Entry
from gaitcore.walks.walk import Walk

APPLICATION_ID = int.from_bytes(b"gcch")
# A process that is killed loses at most this much of its work.
COMMIT_EVERY_S = 1.0


class WalkCache:
    """One SQLite file, private to its owner. `settings` are whatever else decides what is read."""

    def __init__(self, path: StrPath, settings: object) -> None:
        self._path, self._settings = Path(path), repr((__version__, settings))
        self._stamps: dict[Entry, bytes] = {}
        self._pending: list[tuple[bytes, bytes, bytes]] = []
        self._committed = time.monotonic()

    def __enter__(self) -> Self:
        with reading(self._path), suppress(FileExistsError):
            self._path.touch(0o600, exist_ok=False)
        try:
            self._database = sqlite3.connect(self._path.absolute(), timeout=60)
            if is_unclaimed(self._database, self._path, APPLICATION_ID, 0, "a cache"):
                self._path.chmod(0o600)
                self._database.executescript(
                    f"BEGIN; PRAGMA application_id = {APPLICATION_ID};"
                    "CREATE TABLE IF NOT EXISTS walks (path PRIMARY KEY, stamp, walks); COMMIT"
                )
            self._database.execute("PRAGMA secure_delete = ON")
            return self
        except sqlite3.Error, FileError:
            pass
        raise FileError(f"{self._path}: it exists and is not a cache, so it is kept; choose another name")

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        try:
            self._commit()
        except sqlite3.Error as failure:
            error = failure
        self._database.close()
        if isinstance(error, sqlite3.Error):
            raise FileError(f"{self._path}: {error}; free some space, or delete this cache") from None

    def load(self, entries: list[Entry]) -> dict[Entry, list[Walk]]:
        """The walks of the entries whose files have not changed since they were stored."""
        found = {}
        query = "SELECT walks FROM walks WHERE path = ? AND stamp = ?"
        for entry in entries:
            state = self._settings, entry.view, entry.fps, entry.path, _file_states(entry.path)
            stamp = self._stamps[entry] = hashlib.sha256(ascii(state).encode()).digest()
            if row := self._database.execute(query, (_key(entry), stamp)).fetchone():
                with suppress(ValueError, TypeError, LookupError):
                    found[entry] = _decode(row[0])
        return found

    def save(self, entry: Entry, walks: list[Walk]) -> None:
        """Keep the walks of an entry that `load` was asked for."""
        self._pending.append((_key(entry), self._stamps[entry], _encode(walks)))
        if time.monotonic() - self._committed > COMMIT_EVERY_S:
            self._commit()

    def _commit(self) -> None:
        with self._database:
            self._database.executemany("REPLACE INTO walks VALUES (?, ?, ?)", self._pending)
        self._pending, self._committed = [], time.monotonic()


def _key(entry: Entry) -> bytes:
    return os.fsencode(Path(entry.path).absolute())


def _file_states(path: str) -> list[tuple[str, int, int]]:
    """Each file's name, size and time of change. If one cannot be seen, a state that never recurs."""
    paths = [f"{at}/{name}" for at, _, names in os.walk(path, followlinks=True) for name in names] or [path]
    try:
        return sorted((name, (stat := os.stat(name)).st_size, stat.st_mtime_ns) for name in paths)  # noqa: PTH116
    except OSError:
        return [(path, -1, time.time_ns())]


def _encode(walks: list[Walk]) -> bytes:
    return records.encode(flatten({str(index): walk.arrays() for index, walk in enumerate(walks)}), False)


def _decode(record: bytes) -> list[Walk]:
    arrays = records.decode(record)
    indices = dict.fromkeys(name.partition("/")[0] for name in arrays)
    return [Walk.from_arrays(section(arrays, index)) for index in indices]
