"""One connection to a stream or a webcam: its rate, and its pictures with their times."""

import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

import cv2
import numpy as np

from gaitcore.base.limits import check_image_size
from gaitcore.base.threads import thread_count
from gaitcore.io import timestamps
from gaitcore.io.backlog import Arrival
from gaitcore.io.files import FileError
from gaitcore.io.frames import Geometry
from gaitcore.io.urls import redacted

if TYPE_CHECKING:
    import av

# A source that is silent for this long is given up. Stopping may wait as long.
TIMEOUT_S = 5.0
# The rate is measured on what comes in this time, or in this many frames or bytes if that is sooner.
TIMING_S, TIMING_FRAMES, TIMING_BYTES = 1.5, 10_000, 128 << 20
# A camera that is slower than this is idling, and its header tells its full rate better.
IDLE_FPS = 5

# Seconds, the picture, and how to deliver it.
Timed = tuple[float | None, "av.VideoFrame | np.ndarray", Geometry]


class Connection(ABC):
    """Call `measure`, then read the `pictures` of the `arrivals`, then `check_length`."""

    fps: float | None = None
    recording = False
    by_arrival = True  # whether frames are timed by this machine's clock, for want of timestamps

    def __init__(self, arrivals: Iterator[Arrival], given_fps: float | None) -> None:
        self._arrivals, self._given_fps = arrivals, given_fps
        self._early: deque[Arrival] = deque()

    def measure(self) -> np.ndarray:
        """Hold back the first frames to find `fps`, and return the seconds between them."""
        deadline, size = None, 0
        for arrival in self._arrivals:
            self._early.append(arrival)
            deadline, size = deadline or time.monotonic() + TIMING_S, size + arrival.size
            if time.monotonic() > deadline or size > TIMING_BYTES or len(self._early) == TIMING_FRAMES:
                break
        seconds = np.array([arrival.seconds for arrival in self._early if arrival.seconds is not None])
        if self.by_arrival and len(seconds):
            seconds = seconds[seconds > seconds[0] + TIMING_S / 5]  # what was buffered comes at once
        steps = np.diff(seconds[timestamps.display_order(seconds, len(seconds) > 1)])
        rate = self.rate_of(steps)
        if self.by_arrival or not len(steps):
            self.fps = self._given_fps or rate or self.fps
        elif rate and not rate < IDLE_FPS <= (self.fps or 0):
            self.fps = rate
        return steps

    def rate_of(self, steps: np.ndarray) -> float | None:
        """The frame rate that `steps` between frames show, if any."""
        if not self.by_arrival:
            return timestamps.full_rate(steps, self.fps)
        if self._given_fps or len(steps) < 2 or steps.sum() < TIMING_S / 3:
            return None
        return timestamps.plausible(1 / steps.mean())

    def arrivals(self) -> Iterator[Arrival]:
        """Everything that comes, from the frames that `measure` held back until the connection ends."""
        while self._early:
            yield self._early.popleft()
        yield from self._arrivals

    @abstractmethod
    def pictures(self, arrivals: Iterable[Arrival]) -> Iterator[Timed]:
        """Decode `arrivals`. Another thread may be receiving them."""

    @abstractmethod
    def close(self) -> None: ...

    def damage(self) -> str | None:
        """A sentence on the packets that were damaged since the last call, if any were."""
        return None

    def check_length(self) -> str | None:
        """A sentence if a little of a recording is missing. Raises FileError if much is."""
        return None


class Stream(Connection):
    """A URL, read with FFmpeg."""

    def __init__(self, url: str, square: bool, aspect: float | None, fps: float | None) -> None:
        from gaitcore.io.decoding import DECODE_ORDER_FORMATS, open_url

        self._open = ExitStack()
        self._source = source = self._open.enter_context(open_url(url, redacted(url), TIMEOUT_S))
        self._pixel_aspect, self._aspect = source.pixel_aspect if square else 1, aspect
        self._decode_order = source.format in DECODE_ORDER_FORMATS
        # Motion JPEG servers often state a length that they never reach.
        self.recording = source.format != "mpjpeg" and source.has_end
        self.by_arrival = not source.timed and not self.recording
        self.fps, self._count = source.stated_fps, 0
        super().__init__(self._packets(), fps)

    def _packets(self) -> Iterator[Arrival]:
        for packet in self._source.packets(0, TIMEOUT_S):
            if self.by_arrival:
                packet.pts = packet.dts = round(time.monotonic() / self._source.tick_s)
            yield Arrival(self._seconds(packet), packet, packet.size, packet.is_keyframe)

    def _seconds(self, item: "av.Packet | av.VideoFrame") -> float | None:
        if self.by_arrival:
            return None if item.dts is None else item.dts * self._source.tick_s
        stamp = item.dts if self._decode_order else item.pts
        return stamp * self._source.tick_s if stamp is not None and self._source.timed else None

    def pictures(self, arrivals: Iterable[Arrival]) -> Iterator[Timed]:
        size, geometry = None, None
        for picture in self._source.decode((arrival.content for arrival in arrivals), thread_count()):
            if size != (size := (picture.width, picture.height)) or not geometry:
                geometry = Geometry.of(picture, self._pixel_aspect, self._aspect)
                check_image_size(*geometry.size, self._source.name)
            self._count += 1
            yield self._seconds(picture), picture, geometry

    def damage(self) -> str | None:
        from gaitcore.io.decoding import damage_note

        damaged, self._source.damaged = self._source.damaged, 0
        return damage_note(0, damaged)

    def check_length(self) -> str | None:
        from gaitcore.io.decoding import undecodable

        note = self._source.check_length(downloaded=True)
        if not self._count:
            raise undecodable(self._source.name)
        return note

    def close(self) -> None:
        self._open.close()


class Webcam(Connection):
    """A camera of this machine, read with OpenCV, which knows cameras by number on every system."""

    def __init__(self, device: str, square: bool, aspect: float | None, fps: float | None) -> None:
        level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        try:
            self._capture = cv2.VideoCapture(int(device) if device.isdecimal() else device)
        finally:
            cv2.utils.logging.setLogLevel(level)
        if not self._capture.isOpened():
            raise FileError(f"{device}: cannot open this camera; check that it is plugged in and not in use")
        self.fps, self._aspect = timestamps.plausible(self._capture.get(cv2.CAP_PROP_FPS)), aspect
        super().__init__(self._images(), fps)

    def _images(self) -> Iterator[Arrival]:
        while (image := self._capture.read()[1]) is not None:
            yield Arrival(time.monotonic(), image, image.nbytes)

    def pictures(self, arrivals: Iterable[Arrival]) -> Iterator[Timed]:
        for seconds, image, *_ in arrivals:
            yield seconds, image, Geometry.of(image, aspect=self._aspect)

    def close(self) -> None:
        self._capture.release()
