"""`Watcher`: one camera on a thread of its own, which reconnects and reports its health."""

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from gaitcore.base.errors import ArrayError, GaitError
from gaitcore.gallery import Gallery
from gaitcore.io.files import StrPath
from gaitcore.io.frames import Frame, Geometry
from gaitcore.io.urls import is_live, redacted, without_passwords
from gaitcore.pipeline.events import Event
from gaitcore.pipeline.stream import Stream
from gaitcore.scene.images import as_bgr
from gaitcore.scene.settings import Polygon, VideoSettings
from gaitcore.site.sightings import iso_time

State = Literal["connecting", "live", "offline", "finished", "failed"]

LONGEST_NAME = 100
RETRY_S = (0.5, 1, 2, 5)
# A camera that has given no frame for this long is offline.
SILENT_S = 3
RATE_FRAMES = 50

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CameraSettings:
    """One camera of a site.

    Parameters
    ----------
    name : str
        Up to 100 printable characters, with no slash.
    source : path, URL, device number, or callable
        A file plays once, and a camera is reconnected. A callable gives an iterable of BGR frames.
    fps, view, fov, calibration, camera, video
        As for `Stream`.
    """

    name: str
    source: StrPath | int | Callable[[], Iterable[np.ndarray]] = field(repr=False)
    fps: float | None = None
    view: float | None = None
    fov: float | None = None
    calibration: Any = None
    camera: str | None = None
    video: VideoSettings = field(default_factory=VideoSettings)

    def __post_init__(self) -> None:
        name = self.name
        plain = isinstance(name, str) and name.isprintable() and name.strip(". ") and "/" not in name
        if not plain or len(name) > LONGEST_NAME:
            raise ArrayError(
                f"{redacted(name)!r:.60} is no name for a camera; "
                f"give up to {LONGEST_NAME} printable characters, with no slash"
            )

    @property
    def ignored(self) -> list[Any]:
        """The polygons and the pictures of `video.ignore`, as a list."""
        regions = self.video.ignore
        return [] if regions is None else [regions] if isinstance(regions, str | os.PathLike) else [*regions]


@dataclass(frozen=True)
class CameraHealth:
    """How a camera is doing.

    Attributes
    ----------
    name, source : str
        The source has no password.
    state : "connecting", "live", "offline", "finished" or "failed"
        Only a file finishes or fails.
    message : str or None
        The latest trouble or news.
    fps : float
        Frames worked through in a second, of late.
    frames, dropped : int
        Since the start: those worked through, and those missing between them while it was connected.
    """

    name: str
    source: str
    state: State
    message: str | None
    fps: float
    frames: int
    dropped: int


class Watcher:
    """Runs a `Stream` on a thread. Several may share a gallery, and none waits for another's source.

    Parameters
    ----------
    gallery : Gallery
    settings : CameraSettings
    on_event : callable
        Gets the camera's name and each `Event`, on the camera's thread, so it should return at once.
    regions : list of polygons
        Ignored as well as those of the settings.

    Raises
    ------
    GaitError
        If the settings are wrong. Trouble with the source is logged and shown by `health`.

    Examples
    --------
    >>> from gaitcore import simulate
    >>> hall = CameraSettings("hall", lambda: simulate.side_on(simulate.Walker.random(1)))
    >>> events = []
    >>> watcher = Watcher(Gallery(), hall, lambda camera, event: events.append(event.kind))
    >>> watcher.start()
    >>> watcher.join(), events
    (True, ['ended'])
    """

    def __init__(
        self,
        gallery: Gallery,
        settings: CameraSettings,
        on_event: Callable[[str, Event], None],
        regions: Sequence[Polygon] = (),
    ) -> None:
        self.settings, self.regions = settings, list(regions)
        self._gallery, self._on_event = gallery, on_event
        self._address = "frames" if callable(settings.source) else str(settings.source)
        self._stopped, self._interrupt = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name=f"camera {settings.name}", daemon=True)
        self._state: State = "connecting"
        self._message: str | None = None
        self._frames, self._dropped, self._delay_s = 0, 0, 0.0
        self._times: deque[float] = deque(maxlen=RATE_FRAMES)
        self._number: int | None = None
        self.latest: Frame | None = None
        self._stream = self._new_stream()

    @property
    def in_view(self) -> list[tuple[int, str | None, tuple[float, ...]]]:
        """The track, the name and the box of everyone in view."""
        return self._stream.in_view

    @property
    def health(self) -> CameraHealth:
        """Any thread may ask."""
        state, times = self._state, list(self._times)
        if state == "live" and time.monotonic() - times[-1] > SILENT_S and self.is_live:
            state = "offline"
        fps = (len(times) - 1) / (times[-1] - times[0]) if state == "live" and times[-1] > times[0] else 0
        source = self._safe(self._address)
        return CameraHealth(
            self.settings.name, source, state, self._message, round(fps, 1), self._frames, self._dropped
        )

    @property
    def is_live(self) -> bool:
        """Whether the source is a device or a URL."""
        return is_live(self._address)

    def start(self, after_s: float = 0) -> None:
        """Start watching, after so many seconds."""
        self._delay_s = after_s
        self._thread.start()

    def ignore(self, regions: Sequence[Polygon]) -> None:
        """Replace `regions`. A camera ends its tracks and starts again; a file plays on as it was."""
        self.regions = list(regions)
        if callable(self.settings.source) or self.is_live:
            self._interrupt.set()

    def stop(self) -> None:
        """Ask it to end its open tracks and stop."""
        self._stopped.set()
        self._interrupt.set()

    def join(self, timeout_s: float | None = None) -> bool:
        """Wait until it has stopped, or its file has ended. False if the time ran out first."""
        if self._thread.is_alive():
            self._thread.join(timeout_s)
        return not self._thread.is_alive()

    def _new_stream(self) -> Stream:
        one = self.settings
        video = replace(one.video, ignore=[*one.ignored, *self.regions] or None)
        known = {name: getattr(one, name) for name in ("fps", "view", "fov", "calibration", "camera")}
        return _ObservedStream(self._count, self._gallery, video=video, **known)

    def _run(self) -> None:
        failures = 0
        self._stopped.wait(self._delay_s)
        while True:
            self._interrupt.clear()
            if self._stopped.is_set():
                return
            before, self._number = self._frames, None
            try:
                self._watch()
            except Exception as error:  # a fault in one camera must not end its thread
                known = isinstance(error, GaitError | OSError)
                self._tell(str(error) if known else f"internal error: {error!r}", trace=not known)
                if not self.is_live:
                    self._state = "failed"
                    return
                failures = 0 if self._frames - before > RATE_FRAMES else failures + 1
                self._state = "offline"
                self._interrupt.wait(RETRY_S[min(failures, len(RETRY_S) - 1)])
            else:
                if not self._interrupt.is_set():
                    self._state = "finished"
                    return

    def _watch(self) -> None:
        self._stream = stream = self._new_stream()
        # Frame and track numbers start again with each stream, so each is a recording of its own.
        name, source = self.settings.name, self.settings.source
        recording = f"{name} since {iso_time(time.time())}"
        if callable(source):
            events = stream.run(self._pushed(source()))
        else:
            events = stream.watch(source, self._interrupt, self._report)
        for event in events:
            if event.kind == "ended" and event.walk:
                event = replace(event, walk=replace(event.walk, source=recording))
            self._on_event(name, event)

    def _pushed(self, images: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        for number, image in enumerate(map(as_bgr, images)):
            if self._interrupt.is_set():
                return
            self._count(Frame(number, image, Geometry.of(image)))
            yield image

    def _count(self, frame: Frame) -> None:
        if frame is self.latest:  # the connection broke
            self._state, self._number = "offline", None
            return
        if self._number is not None:
            self._dropped += frame.number - self._number - 1
        elif self._state == "offline":
            self._times = deque([time.monotonic()], RATE_FRAMES)
            self._message = None
        self._times.append(time.monotonic())
        self.latest, self._number, self._state = frame, frame.number, "live"
        self._frames += 1

    def _report(self, news: str) -> None:
        if self.is_live:  # `Live` has logged it
            self._message = self._safe(news)
        else:
            self._tell(news)

    def _tell(self, news: str, trace: bool = False) -> None:
        if (news := self._safe(news)) != self._message:
            log.warning("%s: %s", self.settings.name, news, exc_info=trace)
        self._message = news

    def _safe(self, text: str) -> str:
        return without_passwords(text, [self._address]).encode(errors="backslashreplace").decode()


class _ObservedStream(Stream):
    """Passes on each frame that `watch` takes, and the last one again at a break."""

    def __init__(self, observe: Callable[[Frame], None], gallery: Gallery, **known: Any) -> None:
        self._observe = observe
        super().__init__(gallery, **known)

    @property
    def latest(self) -> Frame | None:
        return self._latest

    @latest.setter
    def latest(self, frame: Frame | None) -> None:
        self._latest = frame
        if frame is not None:
            self._observe(frame)
