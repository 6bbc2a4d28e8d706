"""What a live source has sent and its reader has not yet taken."""

import math
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

# A frame that has waited this long is decoded, since later ones depend on it, but is then dropped.
LATE_S = 0.5
# After this long even decoding is behind, so it goes on from the next key frame.
SKIP_S = 2.0
# The source has to wait once the backlog has both this many bytes and this many frames.
MOST_BYTES, MOST_FRAMES = 8 << 20, 8
# A waiting thread looks this often for a request to stop.
POLL_S = 0.1


class Arrival(NamedTuple):
    """One frame as it came: a compressed packet, or a webcam's picture."""

    seconds: float | None  # its timestamp, if it has one
    content: Any
    size: int  # in bytes
    is_key: bool = True  # whether it can be decoded without those before it


class Backlog:
    """Receives `arrivals` on a thread, so that a busy reader does not hold up the source.

    Frames wait before they are decoded, when they are about a hundredth of their size. Iterate once, and
    then `close` it.

    Parameters
    ----------
    arrivals
    fps
        The source's rate. With 0 nothing is ever late, which suits a recording.
    stop
        Setting it ends the iteration.

    Attributes
    ----------
    is_late : bool
        Whether the frame that was taken last had waited too long, and a newer one is there.
    """

    def __init__(self, arrivals: Iterable[Arrival], fps: float, stop: threading.Event) -> None:
        self.fps, self.is_late, self._skipped = fps, False, 0
        self._stop, self._changed = stop, threading.Condition()
        self._waiting: deque[tuple[float, Arrival]] = deque()  # each with the time at which it is due
        self._bytes, self._ended = 0, False
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._receive, args=[arrivals], name="receiver", daemon=True)
        self._thread.start()

    def __iter__(self) -> Iterator[Arrival]:
        dropping_since = math.inf
        while not self._stop.is_set():
            with self._changed:
                if not self._changed.wait_for(lambda: self._waiting or self._ended, POLL_S):
                    continue
                if not self._waiting:
                    break
                self._skip()
                due, arrival = self._pop()
                # If dropping does not catch up, a late frame now and then is better than none.
                now = time.monotonic()
                self.is_late = bool(self._waiting) and due + LATE_S < now < dropping_since + LATE_S
                dropping_since = min(dropping_since, now) if self.is_late else math.inf
                self._changed.notify()
            yield arrival
        if self._failure:
            raise self._failure

    def count_skipped(self) -> int:
        """How many frames have been passed over since the last call."""
        with self._changed:
            count, self._skipped = self._skipped, 0
        return count

    def close(self) -> None:
        """Stop receiving. It waits for the frame that is under way."""
        self._end()
        self._thread.join()

    def _receive(self, arrivals: Iterable[Arrival]) -> None:
        due = -math.inf
        try:
            for arrival in arrivals:
                # A burst falls due at twice the source's rate, so a reader that fast loses none of it.
                due = max(time.monotonic(), due + 0.5 / self.fps) if self.fps else math.inf
                with self._changed:
                    while self._is_full() and not self._ended:
                        self._changed.wait(POLL_S)
                        self._skip()
                    if self._ended:
                        return
                    self._waiting.append((due, arrival))
                    self._bytes += arrival.size
                    self._changed.notify()
        except Exception as error:  # the reader's thread raises it
            self._failure = error
        finally:
            self._end()

    def _end(self) -> None:
        with self._changed:
            self._ended = True
            self._changed.notify()

    def _is_full(self) -> bool:
        return self._bytes >= MOST_BYTES and len(self._waiting) >= MOST_FRAMES

    def _pop(self) -> tuple[float, Arrival]:
        due, arrival = self._waiting.popleft()
        self._bytes -= arrival.size
        return due, arrival

    def _skip(self) -> None:
        """While the oldest frame is far too late, drop all before the next key frame, if that has come."""
        while self._waiting and time.monotonic() > self._waiting[0][0] + SKIP_S:
            count = next((n for n, (_, one) in enumerate(self._waiting) if n and one.is_key), 0)
            if not count:
                return
            for _ in range(count):
                self._pop()
            self._skipped += count
