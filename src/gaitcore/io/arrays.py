"""Read .npy and .npz files: never through pickle, and never into more memory than the file accounts for."""

import io
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from tokenize import TokenError
from typing import IO

import numpy as np
from numpy.lib import format as npy

from gaitcore.base.limits import check_unpacked
from gaitcore.io.files import FileError, StrPath, file_size, reading

# A larger file is mapped, so that only the frames in use take memory. A map holds its file open.
MAP_FROM_BYTES = 16 << 20
BEST_DEFLATE_RATIO = 1032  # no deflate stream unpacks to more than this many times its size


def load_npy(path: StrPath) -> np.ndarray:
    """The array in a .npy file. Raises GaitError if it is damaged, holds objects or is over the limit."""
    size = file_size(path)
    check_unpacked(size, path)
    with reading(path), open(path, "rb") as file, _parsing(path):  # noqa: PTH123
        _header(file, size)
        file.seek(0)
        return npy.read_array(file) if size < MAP_FROM_BYTES else np.load(path, mmap_mode="r")


def load_npz(source: StrPath | bytes, name: object = None) -> dict[str, np.ndarray]:
    """The arrays of a .npz file or of its bytes, read-only. Errors call it `name`, by default its path."""
    arrays = {}
    name = name or ("stored arrays" if isinstance(source, bytes) else source)
    with _archive(source, name) as archive:
        for member in archive.infolist():
            with archive.open(member) as file:
                shape, fortran, dtype = _header(file, member.file_size)
                array = np.ndarray(shape, dtype, file.read(), order="F" if fortran else "C")
                arrays[member.filename.removesuffix(".npy")] = array
    return arrays


def array_shapes(path: StrPath) -> list[tuple[int, ...]]:
    """The shape of each array in a .npy or .npz file, from its headers alone."""
    if str(path).lower().endswith(".npy"):
        size = file_size(path)
        with reading(path), open(path, "rb") as file, _parsing(path):  # noqa: PTH123
            return [_header(file, size)[0]]
    with _archive(path, path) as archive:
        return [_header(archive.open(member), member.file_size)[0] for member in archive.infolist()]


@contextmanager
def _archive(source: StrPath | bytes, name: object) -> Iterator[zipfile.ZipFile]:
    size = len(source) if isinstance(source, bytes) else file_size(source)
    with (
        reading(name),
        _parsing(name),
        zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source) as archive,
    ):
        unpacked = sum(member.file_size for member in archive.infolist())
        check_unpacked(unpacked, name)
        if unpacked > BEST_DEFLATE_RATIO * size:
            raise ValueError(f"{size:,} bytes cannot unpack to {unpacked:,}")
        if any(member.compress_type > zipfile.ZIP_DEFLATED for member in archive.infolist()):
            raise ValueError("NumPy does not compress in this way")  # and zipfile would not bound the output
        yield archive


@contextmanager
def _parsing(name: object) -> Iterator[None]:
    damage = (ValueError, TypeError, EOFError, OverflowError, RuntimeError, SyntaxError, TokenError)
    try:
        yield
    except (*damage, zipfile.BadZipFile, zlib.error) as error:
        raise FileError(
            f"{name}: damaged, or not NumPy's format ({error!s:.120}); copy or save it again"
        ) from None
    except MemoryError:
        raise FileError(f"{name}: too large for this machine's memory; cut it in parts") from None


def _header(file: IO[bytes], size: int) -> tuple[tuple[int, ...], bool, np.dtype]:
    """An array's shape, whether it is in Fortran's order, and its type, checked against the file's `size`."""
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    if read_header is npy.read_array_header_2_0:
        if int.from_bytes(file.read(4), "little") > 1 << 16:
            raise ValueError("its header is too long")
        file.seek(npy.MAGIC_LEN)
    shape, fortran, dtype = read_header(file)
    if dtype.hasobject:
        raise ValueError("it holds Python objects, which could run code; save plain numbers")
    needed = math.prod(shape) * max(dtype.itemsize, 1)
    if not 0 <= needed <= size - file.tell():
        raise ValueError(f"an array of shape {shape} needs {needed:,} bytes, and the file has {size:,}")
    return shape, fortran, dtype
