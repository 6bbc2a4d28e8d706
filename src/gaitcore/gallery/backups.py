"""Copy a gallery to a backup, and bring one back, while others use it."""

import os
import shutil
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import BinaryIO

from gaitcore.base.errors import PATH, expect
from gaitcore.gallery import connection, wal
from gaitcore.gallery.database import Database, empty_log, is_blank, translated
from gaitcore.gallery.store import Store
from gaitcore.io.bundles import private_draft, private_file, remove_stale_drafts
from gaitcore.io.files import FileError, StrPath, file_size, reading
from gaitcore.models.model import model_from_bytes

# In the header of an SQLite file, these bytes say that it uses a write-ahead log.
JOURNAL_MODE_OFFSET, WAL_MODE = 18, b"\2\2"


def backup(database: Database, path: StrPath) -> None:
    """Copy the present state to a new private file. A backup that is stopped leaves nothing."""
    expect(path, PATH, "a backup's path")
    if os.path.lexists(path):
        raise FileError(f"{path}: it exists, and a backup replaces nothing; choose another name")
    with private_file(path, replace=False) as file:
        database.read(partial(_copy, database, file, path))
        file.seek(JOURNAL_MODE_OFFSET)
        file.write(WAL_MODE)
        file.seek(wal.COOKIE_OFFSET)
        file.write((int.from_bytes(os.urandom(4)) % (wal.COOKIE_RANGE - 1) + 1).to_bytes(4))


def _copy(database: Database, file: BinaryIO, path: StrPath) -> None:
    # SQLite can open only a file that has a name, and a file that has lost its name cannot get another.
    with private_draft(path) as draft, draft.open("rb") as scratch, translated(path):
        with closing(sqlite3.connect(wal.uri_of(draft, "nolock=1"), uri=True)) as copy:
            # With these, SQLite neither makes side files nor looks for the file's name again.
            for setting in "locking_mode = EXCLUSIVE", "journal_mode = OFF", "synchronous = OFF":
                copy.execute(f"PRAGMA {setting}")
            draft.unlink()
            database.sql.backup(copy)
        file.seek(0)
        shutil.copyfileobj(scratch, file, 1 << 20)
        file.truncate()


def restore(gallery: StrPath, backup: StrPath) -> None:
    """Make a gallery equal to its backup: all or nothing, and safely beside processes that have it open.

    Whoever was enrolled since is erased, and whoever was erased since comes back.

    Parameters
    ----------
    gallery
        The file to replace. It may be damaged or missing.
    backup
        A file that `Gallery.backup` wrote, or any other gallery. It is only read.

    Raises
    ------
    GaitError
        If the backup is damaged, or either file is not a gallery. Nothing is changed then.
    """
    for path in gallery, backup:
        expect(path, PATH, "a gallery's path")
    path = Path(gallery)
    with closing(open_backup(backup)) as source, reading(gallery):
        if path.exists() and path.samefile(backup):
            raise FileError(f"{gallery}: it is the backup itself; the order is GALLERY BACKUP")
        if not path.exists():
            path.touch(0o600)
        with closing(connection.Connection(path.absolute(), tolerant=True)) as target, translated(gallery):
            _check_target(target, path)
            with target.held() as sql:
                overwrite(sql, source, gallery)
        remove_stale_drafts(path.parent)


def open_backup(path: StrPath) -> Store:
    """A backup, opened read-only once all of it has been checked."""
    file_size(path)
    store = Store(path, read_only=True)

    def check() -> None:
        if store.sql.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
            raise FileError(f"{path}: this backup is damaged; use another")
        store.state()
        if (model := store.model()) is not None:
            model_from_bytes(model, f"{path}'s model")

    store.read(check)
    return store


def overwrite(sql: sqlite3.Connection, source: Store, name: object) -> None:
    """Replace every page of `sql`'s database with `source`'s, in one transaction."""

    def copy_pages() -> None:
        with translated(name):
            source.sql.backup(sql, progress=give_up_when_busy)

    def give_up_when_busy(status: int, *_: int) -> None:
        if status == sqlite3.SQLITE_BUSY:  # SQLite has waited already, and Python would try for ever
            raise FileError(f"{name}: another process holds it, so try again later")

    sql.execute("PRAGMA journal_mode = WAL")
    source.read(copy_pages)
    try:
        empty_log(sql, connection.TIMEOUT_S)
    except sqlite3.OperationalError as error:
        raise FileError(
            f"{name}: it is restored, but its earlier walks are not yet wiped from the disk ({error}); "
            "mend that, and restore it again"
        ) from None


def _check_target(target: connection.Connection, path: Path) -> None:
    unknown = FileError(f"{path}: not a gallery, so it is kept; if it was one, delete it and restore again")
    if not path.is_file() or 0 < path.stat().st_size < 512:
        raise unknown
    try:
        with target.held() as sql:
            if is_blank(sql, str(path)):
                path.chmod(0o600)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname == "SQLITE_NOTADB":
            raise unknown from None
        raise
