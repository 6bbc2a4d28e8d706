"""Read the walks of a clip that someone sent, in a process with limits on its time and memory."""

import resource
import sys
from contextlib import suppress
from pathlib import Path

from gaitcore.base.errors import GaitError
from gaitcore.base.threads import set_threads
from gaitcore.pipeline.reading import read_walks
from gaitcore.site.child import Child
from gaitcore.walks.walk import Walk

TIMEOUT_S = 120
MEMORY_BYTES = 2 << 30


def read_clip(path: Path, timeout_s: float = TIMEOUT_S) -> list[Walk]:
    """As `read_walks`, but a decoder that hangs or crashes is a GaitError, and errors hide the path."""
    try:
        return Child(_read, path).result(timeout_s)
    except GaitError as error:
        raise type(error)(str(error).replace(str(path), "the clip")) from None


def _read(path: Path) -> list[Walk]:
    set_threads(1)
    if sys.platform == "linux":
        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    return read_walks(path)
