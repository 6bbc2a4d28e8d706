"""Frames from a webcam or a stream URL, as they come."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress

import numpy as np

from gaitcore.base.errors import GaitError
from gaitcore.io import timestamps
from gaitcore.io.backlog import Backlog
from gaitcore.io.connections import Connection, Stream, Webcam
from gaitcore.io.files import DEFAULT_FPS
from gaitcore.io.frames import Frame
from gaitcore.io.urls import is_live, is_url, redacted

__all__ = ["Live", "is_live"]

RETRY_S = (0.25, 0.5, 1, 2, 5)
# Learning a background briefly takes three times the memory of watching. So cameras that start together, or
# come back from an outage together, connect this far apart.
STAGGER_S = 0.8
# The rate is measured again over this many frames, and is changed if it has risen by this factor.
RATE_FRAMES, RATE_RISE = 4 * timestamps.WINDOW, 1.2
# Dropped frames and damaged packets are summed up and reported at most this often.
REPORT_S = 60

log = logging.getLogger(__name__)
log.addHandler(logging.NullHandler())


class Turns:
    """Hands out times that are `STAGGER_S` apart."""

    def __init__(self) -> None:
        self._lock, self._last = threading.Lock(), -math.inf

    def take(self) -> float:
        """Reserve the next turn, and return the seconds until it."""
        with self._lock:
            now = time.monotonic()
            self._last = max(now, self._last + STAGGER_S)
            return self._last - now


_turns = Turns()


class Live:
    """A webcam, a network camera, or a recording behind a URL.

    Iterating, which can be done once, gives a `Frame` for each picture until `stop` is set. Numbers
    follow the timestamps and rise strictly. None marks a break, after which the picture's size and
    `fps` may differ: the connection was lost, or the camera has sped up.

    A camera is reconnected, and its oldest frames are dropped if the reader lags. A recording is read
    once, and whole.

    Parameters
    ----------
    source : str
        A URL, a camera's number, or a device such as /dev/video0.
    stop : threading.Event, optional
    report : callable, optional
        Gets each sentence on a lost connection, damage or dropped frames. They are logged too.
    square, aspect, fps
        As for `Video`.

    Attributes
    ----------
    name : str
        The source without its password.
    fps : float
        It holds from the first frame.

    Raises
    ------
    FileError
        If the source cannot be opened; while iterating, if a tenth of a recording is cut off.
    """

    def __init__(
        self,
        source: str,
        stop: threading.Event | None = None,
        report: Callable[[str], None] = lambda _: None,
        square: bool = True,
        aspect: float | None = None,
        fps: float | None = None,
    ) -> None:
        self.name, self._stop, self._report = redacted(source), stop or threading.Event(), report
        kind = Stream if is_url(source) else Webcam
        self._connect: Callable[[], Connection] = lambda: kind(source, square, aspect, fps)
        self._connection: Connection = self._connect()
        self.fps = self._connection.fps or DEFAULT_FPS
        self._number, self._dropped, self._reported_at = -1, 0, time.monotonic()

    def __iter__(self) -> Iterator[Frame | None]:
        lost_at, failures = None, 0
        while True:
            with closing(self._connection), closing(self._frames(lost_at)) as frames:
                for frame in frames:
                    if self._stop.is_set():
                        return
                    if lost_at is not None:
                        self._tell("connected again", logging.INFO)
                        lost_at, failures = None, 0
                    yield frame
                    if time.monotonic() > self._reported_at + REPORT_S:
                        self._report_losses()
                if self._stop.is_set():
                    return
                self._report_losses()
                if self._connection.recording:
                    self._tell(self._connection.check_length())
                    return
            if lost_at is None:
                lost_at = time.monotonic()
                self._tell("the connection was lost; trying again")
                yield None
            while not self._stop.wait(RETRY_S[min(failures, len(RETRY_S) - 1)]):
                failures += 1
                with suppress(GaitError):
                    self._connection = self._connect_in_turn()
                    break
            else:
                return

    def _connect_in_turn(self) -> Connection:
        # Only a camera that answers takes a turn, so those that are down delay no other.
        connection = self._connect()
        if not (wait_s := _turns.take()):
            return connection
        connection.close()
        self._stop.wait(wait_s)
        return self._connect()

    def _frames(self, lost_at: float | None) -> Generator[Frame | None]:
        """The frames of the present connection, numbered on from those of the last."""
        connection, last = self._connection, None
        early = connection.measure()
        self.fps = connection.fps or self.fps
        numbers = timestamps.LiveNumbers(early, self.fps)
        if lost_at is not None and self._number >= 0:
            self._number += round((time.monotonic() - lost_at) * self.fps)
        steps: deque[float] = deque()
        backlog = Backlog(connection.arrivals(), 0 if connection.recording else self.fps, self._stop)
        with closing(backlog):
            for seconds, picture, geometry in connection.pictures(backlog):
                step = 1 / self.fps if seconds is None or last is None else seconds - last
                last = seconds
                self._number += numbers.advance(step)
                self._dropped += backlog.is_late + backlog.count_skipped()
                if not backlog.is_late:
                    yield Frame(self._number, picture, geometry)
                steps.append(step)
                if len(steps) == RATE_FRAMES:
                    recent = np.array(steps)
                    steps.clear()
                    rate = connection.rate_of(recent)
                    if rate and rate > RATE_RISE * self.fps:
                        self._tell(
                            f"the frame rate has risen from {self.fps:.3g} to {rate:.3g}", logging.INFO
                        )
                        yield None
                        self.fps, numbers = rate, timestamps.LiveNumbers(recent, rate)
                        backlog.fps = backlog.fps and rate

    def _report_losses(self) -> None:
        self._tell(self._connection.damage())
        if self._dropped:
            self._tell(f"frames come faster than they are worked through, so {self._dropped} were dropped")
        self._dropped, self._reported_at = 0, time.monotonic()

    def _tell(self, news: str | None, level: int = logging.WARNING) -> None:
        if news:
            log.log(level, "%s: %s", self.name, news)
            self._report(f"{self.name}: {news}")
