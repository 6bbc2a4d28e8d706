"""Nested dictionaries of arrays as .npz bytes with no pickle, and files that only their owner reads."""

import fcntl
import io
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from gaitcore.io.files import StrPath, reading

Bundle = Mapping[str, Any]
# Release 0.1.0 hid its drafts behind a dot, and let SQLite put side files beside them.
DRAFT = re.compile(r"(gaitcore-|\.)[0-9a-f]{16}\.part(-journal|-wal|-shm)?")


def flatten(bundle: Bundle, prefix: str = "") -> dict[str, np.ndarray]:
    """Join nested keys with slashes, and leave out what is None."""
    arrays: dict[str, np.ndarray] = {}
    for key, value in bundle.items():
        if isinstance(value, Mapping):
            arrays |= flatten(value, f"{prefix}{key}/")
        elif value is not None:
            arrays[f"{prefix}{key}"] = np.asarray(value)
    return arrays


def section(arrays: Bundle, name: str) -> dict[str, np.ndarray]:
    """The arrays that `flatten` put under `name`."""
    return {
        key.removeprefix(f"{name}/"): value for key, value in arrays.items() if key.startswith(f"{name}/")
    }


def to_bytes(bundle: Bundle) -> bytes:
    """The contents of an uncompressed .npz file."""
    buffer = io.BytesIO()
    arrays: dict[str, Any] = flatten(bundle)
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def write_private(path: StrPath, data: bytes) -> None:
    """Replace the file whole, or not at all."""
    with private_file(path) as file:
        file.write(data)


@contextmanager
def private_file(path: StrPath, replace: bool = True) -> Iterator[BinaryIO]:
    """A file that only its owner can read, and that appears at `path` once the block has filled it.

    Until then it has no name, so a process that is killed leaves nothing. A file system that cannot do
    that gets a `private_draft`. Unless `replace` is set, an existing `path` is an error.
    """
    path = Path(path)
    remove_stale_drafts(path.parent)
    with reading(path):
        if (unnamed := _unnamed_file(path.parent)) is None:
            with private_draft(path) as draft, draft.open("r+b") as file:
                yield file
                _sync(file)
                if not replace and os.path.lexists(path):
                    raise FileExistsError("it exists")
                draft.replace(path)
        else:
            with unnamed as file:
                yield file
                _sync(file)
                _link(file, path, replace)
    with suppress(OSError):  # not every file system can sync a folder
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@contextmanager
def private_draft(path: StrPath) -> Iterator[Path]:
    """An empty, private file beside `path`, to fill and then move there. Unless moved, it is deleted.

    It is locked meanwhile, which is how `remove_stale_drafts` tells it from a killed process's.
    """
    draft = _draft_name(Path(path))
    remove_stale_drafts(draft.parent)
    with reading(path), open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        try:
            with suppress(OSError):  # where nothing can be locked, nothing is taken for stale either
                fcntl.flock(file, fcntl.LOCK_EX)
            yield draft
        finally:
            draft.unlink(missing_ok=True)


def remove_stale_drafts(folder: Path) -> None:
    """Delete the drafts that killed processes left in `folder`."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if DRAFT.fullmatch(entry.name) and entry.is_file(follow_symlinks=False):
                with suppress(OSError), Path(entry).open("r+b") as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    Path(entry).unlink()


def _draft_name(path: Path) -> Path:
    return path.with_name(f"gaitcore-{os.urandom(8).hex()}.part")


def _unnamed_file(folder: Path) -> BinaryIO | None:
    if hasattr(os, "O_TMPFILE") and Path("/proc/self/fd").is_dir():
        with suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o600), "r+b")
    return None


def _link(file: BinaryIO, path: Path, replace: bool) -> None:
    # Given a directory descriptor, Python calls linkat, which alone follows this link to the open file.
    link = partial(os.link, f"/proc/self/fd/{file.fileno()}", src_dir_fd=file.fileno())
    if not (replace and os.path.lexists(path)):
        link(path)
        return
    draft = _draft_name(path)  # a link cannot replace a file, but a rename can
    with suppress(OSError):
        fcntl.flock(file, fcntl.LOCK_EX)
    try:
        link(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())
