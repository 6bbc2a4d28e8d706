"""Arrays as one zlib stream: a line of JSON with each one's name, type and shape, then their bytes.

Galleries and caches keep a record for each walk. An .npz would take longer to open than the walk to read.
"""

import json
import math
import zlib
from collections.abc import Mapping

import numpy as np

from gaitcore.base.limits import MAX_UNPACKED_BYTES


def encode(arrays: Mapping[str, np.ndarray], compress: bool) -> bytes:
    """One record of `arrays`. Even without `compress`, zlib's checksum guards it."""
    header = json.dumps([(name, array.dtype.str, array.shape) for name, array in arrays.items()])
    return zlib.compress(
        b"".join([header.encode(), b"\n", *(array.tobytes() for array in arrays.values())]), 3 * compress
    )


def decode(record: bytes) -> dict[str, np.ndarray]:
    """The arrays, read-only. Damage raises ValueError; NumPy refuses to make objects from bytes."""
    try:
        stream = zlib.decompressobj()
        data = stream.decompress(record, MAX_UNPACKED_BYTES)
        if not stream.eof:
            raise ValueError("the record is cut short, or too large")
        arrays, at = {}, data.index(b"\n") + 1
        for name, dtype, shape in json.loads(data[:at]):
            arrays[name] = np.frombuffer(data, dtype, math.prod(shape), at).reshape(shape)
            at += arrays[name].nbytes
    except (zlib.error, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(error) from None
    return arrays
