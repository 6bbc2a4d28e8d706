"""Frames from a webcam or a stream URL, as they come."""

import logging
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress

import numpy as np

from gaitcore.base.errors import GaitError
from gaitcore.io import timestamps
from gaitcore.io.connections import Connection, Stream, Webcam
from gaitcore.io.files import DEFAULT_FPS
from gaitcore.io.frames import Frame
from gaitcore.io.urls import is_live, is_url, redacted

__all__ = ["Live", "is_live"]

# Frames that may wait while a track is being named. Beyond them, the oldest is dropped.
QUEUE = 8
# A thread that waits on the queue looks this often for a request to stop.
POLL_S = 0.1
RETRY_S = (0.25, 0.5, 1, 2, 5)
# The rate is measured again over this many frames, and is changed if it has risen by this factor.
RATE_FRAMES, RATE_RISE = 4 * timestamps.WINDOW, 1.2
# Dropped frames and damaged packets are summed up and reported at most this often.
REPORT_S = 60

log = logging.getLogger(__name__)
log.addHandler(logging.NullHandler())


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
        self.fps = self._rate = self._connection.fps or DEFAULT_FPS
        self._done = threading.Event()
        # Each frame comes with its rate and the count of breaks so far, so that dropping one loses no break.
        self._queue: queue.Queue[tuple[Frame | None, float, int]] = queue.Queue(QUEUE)
        self._failure: Exception | None = None
        self._number, self._breaks = -1, 0
        self._dropped = 0
        self._reported_at = self._offered_at = time.monotonic()

    def __iter__(self) -> Iterator[Frame | None]:
        reader = threading.Thread(target=self._run, daemon=True)
        reader.start()
        breaks = 0
        try:
            while not self._stop.is_set() and (reader.is_alive() or not self._queue.empty()):
                try:
                    frame, fps, breaks_before = self._queue.get(timeout=POLL_S)
                except queue.Empty:
                    continue
                if breaks < (breaks := breaks_before):
                    yield None
                if frame:
                    self.fps = fps
                    yield frame
            if self._failure:
                raise self._failure
        finally:
            self._done.set()
            reader.join()

    def _run(self) -> None:
        try:
            self._read()
        except Exception as error:  # the iterating thread raises it
            self._failure = error

    def _read(self) -> None:
        lost_at, failures = None, 0
        while True:
            with closing(self._connection), closing(self._numbered(lost_at)) as frames:
                for frame in frames:
                    if lost_at is not None:
                        self._tell("connected again", logging.INFO)
                        lost_at, failures = None, 0
                    self._offer(frame)
                    if time.monotonic() > self._reported_at + REPORT_S:
                        self._report_losses()
                if self._done.is_set():
                    return
                self._report_losses()
                if self._connection.recording:
                    self._tell(self._connection.check_length())
                    return
            if lost_at is None:
                lost_at = time.monotonic()
                self._tell("the connection was lost; trying again")
                self._break()
            while not self._done.wait(RETRY_S[min(failures, len(RETRY_S) - 1)]):
                failures += 1
                with suppress(GaitError):
                    self._connection = self._connect()
                    break
            else:
                return

    def _numbered(self, lost_at: float | None) -> Generator[Frame, None, None]:
        """The frames of the present connection, numbered on from those of the last."""
        connection, last = self._connection, None
        early = connection.measure()
        self._rate = connection.fps or self._rate
        numbers = timestamps.LiveNumbers(early, self._rate)
        if lost_at is not None and self._number >= 0:
            self._number += round((time.monotonic() - lost_at) * self._rate)
        steps: deque[float] = deque()
        for seconds, picture, geometry in connection.pictures(self._done):
            step = 1 / self._rate if seconds is None or last is None else seconds - last
            last = seconds
            self._number += numbers.advance(step)
            yield Frame(self._number, picture, geometry)
            steps.append(step)
            if len(steps) == RATE_FRAMES:
                recent = np.array(steps)
                steps.clear()
                rate = connection.rate_of(recent)
                if rate and rate > RATE_RISE * self._rate:
                    self._tell(f"the frame rate has risen from {self._rate:.3g} to {rate:.3g}", logging.INFO)
                    self._rate, numbers = rate, timestamps.LiveNumbers(recent, rate)
                    self._break()

    def _break(self) -> None:
        self._breaks += 1
        self._offer(None)

    def _offer(self, frame: Frame | None) -> None:
        # A burst is passed on at twice the camera's rate, so a reader that is that fast loses none of it.
        # The time spent on decoding counts towards the wait, or a busy machine would fall behind the camera.
        wait_s = self._offered_at + 0.5 / self._rate - time.monotonic()
        while not self._done.is_set():
            with suppress(queue.Full):
                timeout_s = POLL_S if self._connection.recording else max(wait_s, 0)
                self._queue.put((frame, self._rate, self._breaks), timeout=timeout_s)
                break
            if not self._connection.recording:
                with suppress(queue.Empty):
                    self._queue.get_nowait()
                    self._dropped += 1
        self._offered_at = time.monotonic()

    def _report_losses(self) -> None:
        self._tell(self._connection.damage())
        if self._dropped:
            self._tell(f"frames come faster than they are worked through, so {self._dropped} were dropped")
        self._dropped, self._reported_at = 0, time.monotonic()

    def _tell(self, news: str | None, level: int = logging.WARNING) -> None:
        if news:
            log.log(level, "%s: %s", self.name, news)
            self._report(f"{self.name}: {news}")
