"""Frames from a camera or a stream URL, as they come."""

import queue
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

import cv2
import numpy as np

from gaitcore.base.limits import check_image_size
from gaitcore.io.files import FileError
from gaitcore.io.video import frame_rate, open_capture, pixel_shape, quiet_opencv, stretched

# Frames that may wait while a track is being named. Beyond them, the oldest is dropped.
QUEUE = 8
# A source that is silent for this long is given up, and tried again. Stopping may wait as long.
TIMEOUT_MS = 5000
RETRY_S = (0.25, 0.5, 1, 2, 5)
# Webcams and Motion JPEG state a rate that they do not keep, so it is timed for this long.
TIMING_S = 1.5


class Arrival(NamedTuple):
    number: int  # dropped frames leave gaps
    frame: np.ndarray
    clock: float


def is_live(source: str) -> bool:
    """Whether `source` is a device number, a device or a URL, rather than a file."""
    return bool(re.match(r"\d+$|/dev/video\d|[A-Za-z][\w+.-]+://", source))


class Live:
    """Iterates over arrivals, with None wherever the connection was lost, until `stop` is set.

    `fps` holds from the first arrival. A URL of a recording is read once, with no frame dropped.
    """

    def __init__(self, source: str, stop: threading.Event, report: Callable[[str], None]) -> None:
        self._source, self._stop, self._report = source, stop, report
        self.name = re.sub(r"(?<=://)[^/]*@|\?.*", "", source)  # passwords stay out of logs
        self._done = threading.Event()
        self._queue: queue.Queue[Arrival | None] = queue.Queue(QUEUE)
        self._capture = self._open()
        if not self._capture.isOpened():
            raise FileError(
                f"{self.name}: cannot open this camera or stream; check that it is on, and its address"
            )
        check_image_size(
            int(self._capture.get(cv2.CAP_PROP_FRAME_WIDTH)),
            int(self._capture.get(cv2.CAP_PROP_FRAME_HEIGHT)),
            self.name,
        )
        self.fps = frame_rate(self._capture)
        self._recording = "://" in source and self._capture.get(cv2.CAP_PROP_FRAME_COUNT) > 1
        codec = self._capture.get(cv2.CAP_PROP_FOURCC)
        self._timed = not self._recording and (
            "://" not in source or codec == cv2.VideoWriter.fourcc(*"MJPG")
        )

    def __iter__(self) -> Iterator[Arrival | None]:
        reader = threading.Thread(target=self._read, daemon=True)
        reader.start()
        try:
            arrivals = self._arrivals(reader)
            yield from self._time(arrivals) if self._timed else ()
            yield from arrivals
        finally:
            self._done.set()
            reader.join()

    def _arrivals(self, reader: threading.Thread) -> Iterator[Arrival | None]:
        while not self._stop.is_set() and (reader.is_alive() or not self._queue.empty()):
            with suppress(queue.Empty):
                yield self._queue.get(timeout=0.1)

    def _time(self, arrivals: Iterator[Arrival | None]) -> Iterator[Arrival | None]:
        early: list[Arrival] = []
        for arrival in arrivals:
            early += [arrival] if arrival else []
            if not arrival or arrival.clock > early[0].clock + TIMING_S:
                break
        # What was buffered while connecting comes at once, so the start does not count.
        steady = [one for one in early if one.clock > early[0].clock + TIMING_S / 5]
        if len(steady) > 2:
            self.fps = min(
                max((steady[-1].number - steady[0].number) / (steady[-1].clock - steady[0].clock), 1), 240
            )
        yield from early
        if early and not arrival:
            yield None

    def _open(self) -> cv2.VideoCapture:
        if "://" in self._source:
            return open_capture(
                self._source,
                cv2.CAP_PROP_OPEN_TIMEOUT_MSEC,
                TIMEOUT_MS,
                cv2.CAP_PROP_READ_TIMEOUT_MSEC,
                TIMEOUT_MS,
            )
        with quiet_opencv():
            return cv2.VideoCapture(int(self._source) if self._source.isdecimal() else self._source)

    def _read(self) -> None:
        number, failures, lost = 0, 0, 0.0
        with quiet_opencv():
            while not self._done.is_set():
                if (frame := self._capture.read()[1]) is not None:
                    if failures:
                        self._report(f"{self.name}: connected again")
                        number, failures = number + round((time.monotonic() - lost) * self.fps), 0
                    frame = stretched(frame, pixel_shape(self._capture)) if "://" in self._source else frame
                    self._offer(Arrival(number, frame, time.monotonic()))
                    number += 1
                    continue
                if self._recording:
                    break
                if not failures:
                    lost = time.monotonic()
                    self._report(f"{self.name}: the connection was lost; trying again")
                    self._offer(None)
                self._capture.release()
                if not self._done.wait(RETRY_S[min(failures, len(RETRY_S) - 1)]):
                    self._capture = self._open()
                failures += 1
            self._capture.release()

    def _offer(self, arrival: Arrival | None) -> None:
        # Waiting half a frame for room keeps ahead of the clock, yet loses nothing of a burst.
        while not self._done.is_set():
            try:
                self._queue.put(arrival, timeout=0.5 / self.fps)
                return
            except queue.Full:
                with suppress(queue.Empty):
                    if not self._recording:
                        self._queue.get_nowait()
