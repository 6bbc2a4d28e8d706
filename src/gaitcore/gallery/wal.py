"""Keep a crashed gallery's write-ahead log from being replayed onto a backup that was copied over it.

SQLite ties a log to its file by name alone. So every write adds `WRITE_STEP` to the schema cookie in the
file's header, and a backup gets a random cookie: a log then shows which states of the file it continues.
The layouts read here are in https://www.sqlite.org/fileformat.html.
"""

import fcntl
import os
import sqlite3
import struct
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

# SQLite itself adds 1 when it rewrites the whole file, so the remainder counts the rewrites.
WRITE_STEP = 1024
COOKIE_RANGE = 1 << 31
COOKIE_OFFSET = 40
LOG_HEADER = struct.Struct(">8xI4x8s8x")  # page size, salt
FRAME_HEADER = struct.Struct(f">II8s8x{COOKIE_OFFSET}xI")  # page, pages after a commit, salt; page 1's cookie
FRAME_HEADER_BYTES = 24


class Log(NamedTuple):
    """What a log's committed transactions did."""

    pages: set[int]  # that they wrote
    cookies: list[int]  # of each header that they wrote, in order
    size: int  # of the file after the last, in pages; 0 if none was committed


def uri_of(path: Path, options: str) -> str:
    """SQLite's name for a file with `options`. `Path.as_uri` would load an HTTP client, which takes 20 ms."""
    return f"file://{quote(os.fsencode(path.absolute()))}?{options}"


def log_of(path: Path) -> Path:
    return path.with_name(f"{path.name}-wal")


def stamp(path: Path) -> tuple[int, ...] | None:
    """Something that changes when the file is written or replaced; None if it is missing."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns


def has_log(path: Path) -> bool:
    """Whether the file has a log that is not empty."""
    return bool((found := stamp(log_of(path))) and found[0])


def has_foreign_log(path: Path) -> bool:
    """Whether the file is whole without its log, and the log was written for another state of it."""
    if not has_log(path):
        return False
    before = stamp(path), stamp(log_of(path))
    try:
        with closing(sqlite3.connect(uri_of(path, "immutable=1"), uri=True)) as alone:
            cookie, size = (
                alone.execute(f"PRAGMA {n}").fetchone()[0] for n in ("schema_version", "page_count")
            )
            if _continues(_read(log_of(path)), cookie, size):
                return False
            whole = alone.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok"
    except sqlite3.Error, FileNotFoundError:  # a checkpoint was cut short, or has just ended
        return False
    return whole and before == (stamp(path), stamp(log_of(path)))


def discard_foreign_log(path: Path) -> None:
    """Empty a foreign log, unless another process has the file open."""
    before = stamp(log_of(path))
    if has_foreign_log(path):
        with path.open("r+b") as file, suppress(BlockingIOError, PermissionError):
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)  # every open connection holds a shared lock
            if stamp(log_of(path)) == before:
                os.truncate(log_of(path), 0)


def _continues(log: Log, cookie: int, size: int) -> bool:
    """Whether a file with this cookie and size can be the log's start, or any state that it leads through."""
    if not log.size or not cookie:
        return True
    if not log.cookies:  # the header holds the size
        return size == log.size
    possible = {*log.cookies, (log.cookies[0] - WRITE_STEP) % COOKIE_RANGE}
    if not _lacks_pages(log, 0):
        possible.add(log.cookies[0] - 1)
    # Release 0.1.0 enrolled without changing the cookie, so an earlier copy differs only in being shorter.
    return cookie in possible and not _lacks_pages(log, size)


def _lacks_pages(log: Log, size: int) -> bool:
    """Whether a page would be missing if the log extended a file of `size` pages."""
    # SQLite never writes the page at 1 GiB, which it keeps for locks.
    unused = {(1 << 30) // (1 << bits) + 1 for bits in range(9, 17)}
    return any(page not in log.pages and page not in unused for page in range(size + 1, log.size + 1))


def _read(path: Path) -> Log:
    pages: list[int] = []
    cookies: list[int] = []
    size = committed_pages = committed_cookies = 0
    with path.open("rb", buffering=0) as file, suppress(struct.error):  # a crash can end it anywhere
        page_bytes, salt = LOG_HEADER.unpack(file.read(LOG_HEADER.size))
        frame_bytes = FRAME_HEADER_BYTES + page_bytes
        for start in range(LOG_HEADER.size, os.fstat(file.fileno()).st_size - frame_bytes + 1, frame_bytes):
            page, commit, own_salt, cookie = FRAME_HEADER.unpack(
                os.pread(file.fileno(), FRAME_HEADER.size, start)
            )
            if own_salt != salt:  # left from before the log was last restarted
                break
            pages.append(page)
            if page == 1:
                cookies.append(cookie)
            if commit:
                size, committed_pages, committed_cookies = commit, len(pages), len(cookies)
    return Log(set(pages[:committed_pages]), cookies[:committed_cookies], size)
