"""Read the masks in a MATLAB .mat file of versions 5 to 7.

scipy.io.loadmat is not used: one damaged byte can crash it, and it unpacks without a limit.
"""

import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gaitcore.base.limits import check_unpacked
from gaitcore.io.files import FileError, StrPath, read_bytes

FILE_HEADER_BYTES = 128
VARIABLE_HEADER_BYTES = 512  # enough for the flags, the shape and a name of 63 characters
COMPRESSED, COMPLEX_FLAG = 15, 0x800
NUMBER_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}
CLASSES = {1: "cell", 2: "struct", 4: "char", 5: "sparse"} | dict.fromkeys(range(6, 16), "numbers")


@dataclass(frozen=True)
class Variable:
    """A variable whose header has been read, and whose values have not."""

    name: str
    shape: tuple[int, ...]
    kind: str
    stored: memoryview  # its element in the file, with the tag
    values_at: int  # within the element, once that is unpacked


def load_mat(path: StrPath) -> np.ndarray:
    """The file's one numeric array of three or four axes, or the one that is named `masks`.

    Returns
    -------
    numpy.ndarray
        (frames, height, width[, channels]), whether the file has the frames first or, as MATLAB does, last.

    Raises
    ------
    GaitError
        If the file is damaged, over the size limit, of version 7.3, or has no such array or several.
    """
    data = memoryview(read_bytes(path))
    order = {b"\0\1IM": "<", b"\1\0MI": ">"}.get(bytes(data[124:FILE_HEADER_BYTES]))
    if order is None:
        raise FileError(f"{path}: not a MATLAB file of versions 5 to 7 (7.3 is HDF5); save it with '-v7'")
    try:
        masks = _masks_variable(list(_variables(data, order)), path)
        code, start, stop, _ = _tag(
            _unpacked(masks.stored, order, VARIABLE_HEADER_BYTES), masks.values_at, order
        )
        check_unpacked(stop, path)
        values = _unpacked(masks.stored, order, stop)[start:stop]
        array = np.frombuffer(values, order + NUMBER_TYPES[code]).reshape(masks.shape, order="F")
    except ValueError, LookupError, struct.error, zlib.error:
        raise FileError(f"{path}: not a whole MATLAB file; copy or save it again") from None
    return np.ascontiguousarray(np.moveaxis(array, _frame_axis(array), 0))


def _tag(data: memoryview, at: int, order: str) -> tuple[int, int, int, int]:
    """An element's type, where its content starts and stops, and where the next element starts."""
    code, size = struct.unpack_from(order + "II", data, at)
    if code >> 16:  # up to four bytes are stored within the tag
        return code & 0xFFFF, at + 4, at + 4 + (code >> 16), at + 8
    return code, at + 8, at + 8 + size, at + 8 + size + (0 if code == COMPRESSED else -size % 8)


def _unpacked(stored: memoryview, order: str, size: int) -> memoryview:
    """At least the first `size` bytes of a variable."""
    if _tag(stored, 0, order)[0] != COMPRESSED:
        return stored
    # A little more is asked for, so that a whole variable is read up to its checksum.
    return memoryview(zlib.decompressobj().decompress(stored[8:], size + 16))


def _variables(data: memoryview, order: str) -> Iterator[Variable]:
    following = FILE_HEADER_BYTES
    while following < len(data):
        start, following = following, _tag(data, following, order)[3]
        header = _unpacked(data[start:following], order, VARIABLE_HEADER_BYTES)[:VARIABLE_HEADER_BYTES]
        fields, at = [], 8
        for _ in ("flags", "shape", "name"):
            _, first, last, at = _tag(header, at, order)
            fields.append(bytes(header[first:last]))
        (flags,) = struct.unpack_from(order + "I", fields[0])
        kind = "complex" if flags & COMPLEX_FLAG else CLASSES.get(flags & 0xFF, "object")
        shape = () if kind == "object" else tuple(np.frombuffer(fields[1], order + "u4").tolist())
        yield Variable(fields[2].decode("ascii", "replace"), shape, kind, data[start:following], at)


def _masks_variable(variables: list[Variable], path: StrPath) -> Variable:
    stacks = [v for v in variables if v.kind == "numbers" and len(v.shape) in (3, 4) and 0 not in v.shape]
    stacks = [v for v in stacks if v.name == "masks"] or stacks
    if len(stacks) != 1:
        found = ", ".join(f"{v.name} ({'×'.join(map(str, v.shape))} {v.kind})" for v in variables)
        raise FileError(
            f"{path}: a MATLAB file with {found or 'no variable':.120}; "
            "save one walk's masks as one array of height × width × frames, named `masks`"
        )
    return stacks[0]


def _frame_axis(array: np.ndarray) -> int:
    """The first axis or the last. A person's area hardly changes from frame to frame, unlike row to row."""
    if array.ndim == 4:
        return 0 if array.shape[3] <= 4 else 3
    person = array > array.min()
    first, last = (np.count_nonzero(person, axis=others) for others in ((1, 2), (0, 1)))
    return 0 if first.std() * last.mean() < last.std() * first.mean() else 2
