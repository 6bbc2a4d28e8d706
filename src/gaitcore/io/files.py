"""What every reader does with a path: list it, order it, and name it in an error."""

import os
import re

from gaitcore.base.errors import GaitError
from gaitcore.base.limits import check_unpacked
from gaitcore.io.urls import refuse_url

StrPath = str | os.PathLike[str]

IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pbm", ".pgm", ".ppm"})
ARRAY_SUFFIXES = frozenset({".npy", ".npz", ".pkl", ".pickle"})
VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".flv", ".ts", ".mts", ".m2ts"}
    | {".3gp", ".ogv", ".gif", ".h264", ".h265", ".mjpeg", ".mjpg", ".asf", ".y4m"}
    | {".264", ".265", ".hevc", ".dav"}
)
# Folders that archivers, file servers and Windows leave among users' own.
SYSTEM_FOLDERS = frozenset({"__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "System Volume Information"})

DEFAULT_FPS = 25.0  # for masks, and for a video that states no rate

NUMBER = re.compile(r"(\d+)")


class FileError(GaitError):
    """A file or a folder is missing, damaged, or not what it should be."""


class reading:
    """A context that turns the system's complaint about `path` into a FileError."""

    def __init__(self, path: object) -> None:
        self.path = path

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, OSError):
            refuse_url(self.path)
            cause = error.strerror or error
            raise FileError(f"{self.path}: {cause}; check the path and its permissions") from None


def suffix(name: str) -> str:
    """The ending of a file's name, in lower case and with its dot."""
    return name[name.rfind(".") :].lower()


def natural_key(name: str) -> list[str | int]:
    """A sort key that puts frame2 before frame10."""
    return [int(part) if i % 2 else part for i, part in enumerate(NUMBER.split(name.casefold()))]


def list_folder(folder: StrPath) -> tuple[list[str], list[str]]:
    """The names of the visible files and of the visible folders in `folder`, in no order."""
    files: list[str] = []
    folders: list[str] = []
    with reading(folder), os.scandir(folder) as entries:
        for entry in entries:
            if not entry.name.startswith(".") and entry.name not in SYSTEM_FOLDERS:
                (folders if entry.is_dir() else files).append(entry.name)
    return files, folders


def file_size(path: StrPath) -> int:
    """The size of a file that is not empty. A pipe or a device has no size, so nothing waits on one."""
    with reading(path):
        size = os.stat(path).st_size  # noqa: PTH116 (making a Path costs more than the call)
    if not size:
        raise FileError(f"{path}: the file is empty; copy or export it again")
    return size


def read_bytes(path: StrPath) -> bytes:
    """A whole file that is neither empty nor over the limit."""
    size = file_size(path)
    check_unpacked(size, path)
    with reading(path), open(path, "rb", buffering=0) as file:  # noqa: PTH123
        return file.read(size) if size < 1 << 30 else file.readall()  # one read stops at 2 GiB
