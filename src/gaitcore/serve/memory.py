"""Keep the memory of a process that runs for months near to what it uses."""

import ctypes
import gc
import platform
import threading
import time

M_ARENA_MAX = -8  # from glibc's malloc.h
TRIM_EVERY_S = 5


def limit_heap() -> None:
    """Call it once, before the cameras start. It changes the whole process, so it is for a command."""
    # Commands collect garbage rarely, but here it would hold frames.
    gc.freeze()
    gc.set_threshold(2000)
    if platform.libc_ver()[0] == "glibc":
        # Each thread's own heap would stay as large as it was while its camera learnt the background.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_ARENA_MAX, 1)
        threading.Thread(target=_trim, args=[libc], name="heap", daemon=True).start()


def _trim(libc: ctypes.CDLL) -> None:
    while True:
        time.sleep(TRIM_EVERY_S)
        libc.malloc_trim(0)
