"""`Stream`: frames in, events out."""

import threading
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from gaitcore.base.errors import ArrayError, GaitError, NotEnrolledError, expect
from gaitcore.gallery import Gallery, Match
from gaitcore.io.files import DEFAULT_FPS, StrPath
from gaitcore.io.live import Live, is_live
from gaitcore.io.video import Video
from gaitcore.pipeline.feeds import WINDOW_S, CameraFeed, RigFeed, Sight, Size, as_frame
from gaitcore.pipeline.naming import Event, Verdict
from gaitcore.pipeline.reading import rig_or_camera
from gaitcore.scene.foreground import open_foreground
from gaitcore.scene.settings import VideoSettings
from gaitcore.tracks.tracker import LOST_S
from gaitcore.walks.checks import check_known
from gaitcore.walks.walk import CameraWalk

if TYPE_CHECKING:
    from gaitcore.io.calibration import Calibration
    from gaitcore.volumetric import RigSettings

# No cycle is complete sooner than this after someone is first seen.
FIRST_LOOK_S = 0.7


class Stream:
    """Names people from `gallery` as they pass, in memory that does not grow. It sees new enrolments.

    The keywords are those of `read_walks`. With a `calibration` of several cameras and no `camera`, each
    frame is a sequence of pictures, in the calibration's order.
    """

    def __init__(
        self,
        gallery: Gallery,
        *,
        fps: float | None = None,
        view: float | None = None,
        fov: float | None = None,
        calibration: "StrPath | Calibration | None" = None,
        camera: str | None = None,
        video: VideoSettings | None = None,
        rig: "RigSettings | None" = None,
    ) -> None:
        expect(gallery, Gallery, "a Gallery")
        check_known(view, fps, fov)
        self._gallery, self._video, self._rig_settings = gallery, video or VideoSettings(), rig
        self._stated_fps, self._fps = fps, fps or DEFAULT_FPS
        self._rig, lens = rig_or_camera(calibration, camera, "stream", may_be_rig=True)
        if self._rig and self._video.background is not None:
            raise GaitError("one background cannot serve a rig; start with frames of the empty room instead")
        if (model := gallery.model) and (model.engine == "rig") != bool(self._rig):
            raise GaitError(f"this gallery holds walks from a {model.engine}; the stream must be one's too")
        self._walk_of = partial(CameraWalk.from_silhouettes, view=view, fov=fov, camera=lens, source="stream")
        self._feed: CameraFeed | RigFeed | None = None
        self._verdicts: dict[int, Verdict] = {}
        self._number, self._tracks = -1, 0

    def push(self, frame: Any, number: int | None = None) -> list[Event]:
        """Take a BGR or grey frame, or a mask. Give its `number` if frames have been dropped.

        The first two seconds are held back to learn the background, and then worked through.
        """
        number = self._number + 1 if number is None else number
        if number <= self._number:
            raise ArrayError(f"frame {number} came after frame {self._number}; frame numbers must rise")
        if self._rig and len(frame) != len(self._rig.cameras):
            raise ArrayError(f"{len(frame)} pictures for {len(self._rig.cameras)} cameras; give one of each")
        frames, masked = zip(*map(as_frame, frame if self._rig else [frame]), strict=True)
        sizes = [(picture.shape[1], picture.shape[0]) for picture in frames]
        # After a long gap or a change of size, who is where is no longer known.
        broken = self._feed and (sizes != self._feed.sizes or number - self._number > LOST_S * self._fps)
        events = self.finish() if broken else []
        self._feed, self._number = self._feed or self._start(sizes), number
        for sight in self._feed.push(number, frames, all(masked)):
            events += self._end(sight)
        for track in self._feed.ids:
            if self._verdict(track).due_s <= self._seconds:
                events += self._look(self._feed.look(track))
        self._verdicts = {track: self._verdicts[track] for track in self._feed.ids}
        return events

    def finish(self) -> list[Event]:
        """End every track. The stream can go on afterwards, and learns the background anew."""
        feed, self._feed = self._feed, None
        events = [event for sight in (feed.finish() if feed else ()) for event in self._end(sight)]
        self._verdicts = {}
        return events

    def run(self, frames: Iterable[Any]) -> Iterator[Event]:
        """`push` every frame, and `finish`."""
        for frame in frames:
            yield from self.push(frame)
        yield from self.finish()

    def watch(
        self,
        source: StrPath | int,
        stop: threading.Event | None = None,
        report: Callable[[str], None] = lambda _: None,
    ) -> Iterator[Event]:
        """Run on a file, a device number or a stream URL, until it ends or `stop` is set.

        A live source loses frames rather than lag, and is reconnected. `report` gets such news as text.
        """
        stop, blind = stop or threading.Event(), False
        yield from self.finish()
        start = self._number + 1
        try:
            for arrival in self._open(str(source), stop, report):
                yield from self.push(arrival[1], start + arrival[0]) if arrival else self.finish()
                was, blind = blind, bool(self._feed and any(f.blind for f in self._feed.masking.foregrounds))
                if blind and not was:
                    report("the camera moves or the light has changed; nobody is seen until it settles")
                if stop.is_set():
                    break
        except GaitError:
            yield from self.finish()
            raise
        yield from self.finish()

    def _open(
        self, source: str, stop: threading.Event, report: Callable[[str], None]
    ) -> Iterator[tuple[int, Any] | None]:
        if self._rig:
            raise GaitError("one source is one camera; name it, or push a rig's frames from Python")
        if is_live(source):
            live = Live(source, stop, report)
            for arrival in live:
                self._fps = self._stated_fps or live.fps
                yield (arrival.number, arrival.bgr()) if arrival else None
            return
        video = Video(source, square=self._video.detections is None)
        self._fps = self._stated_fps or video.fps
        self._feed = self._start([video.size])
        self._feed.masking.foregrounds = [foreground := open_foreground(video, self._video)]
        before = self._tracks
        yield from video
        for note in video.notes:
            report(f"{source}: {note}")
        foreground.require_steady(source)
        if self._tracks == before:
            report(f"{source}: nobody was seen to walk; `gaitcore inspect` says why")

    def _start(self, sizes: list[Size]) -> CameraFeed | RigFeed:
        check_known(None, self._fps, None)
        if not self._rig:
            return CameraFeed(sizes[0], self._fps, self._video, self._walk_of)
        from gaitcore.volumetric import RigTracker

        return RigFeed(sizes, self._fps, self._video, RigTracker(self._rig, self._fps, self._rig_settings))

    @property
    def _seconds(self) -> float:
        return self._number / self._fps

    def _verdict(self, track: int) -> Verdict:
        if track not in self._verdicts:
            self._tracks += 1
            self._verdicts[track] = Verdict(self._tracks, self._seconds, self._seconds + FIRST_LOOK_S)
        return self._verdicts[track]

    def _identify(self, sight: Sight) -> Match | None:
        if sight.walk is None:
            return None
        try:
            return self._gallery.identify(sight.walk, top=1)
        except NotEnrolledError:
            return Match(None, [], 1.0)

    def _look(self, sight: Sight) -> list[Event]:
        verdict = self._verdict(sight.track)
        before = verdict.name
        match = None if sight.walk is None or sight.walk.notes else self._identify(sight)
        changed = verdict.look(match, self._seconds, self._gallery.false_accept)
        return [self._event("renamed" if before else "named", verdict, sight)] * changed

    def _end(self, sight: Sight) -> list[Event]:
        verdict = self._verdict(sight.track)
        before, events = verdict.name, []
        if self._seconds - verdict.since_s > WINDOW_S:
            events = self._look(sight)
        elif (match := self._identify(sight)) and verdict.settle(match):
            events = [self._event("renamed" if before else "named", verdict, sight)]
        return [*events, self._event("ended", verdict, sight)]

    def _event(self, kind: Literal["named", "renamed", "ended"], verdict: Verdict, sight: Sight) -> Event:
        match, distance, chance = verdict.match, None, None
        if match and match.candidates:
            distance, chance = match.candidates[0].distance, match.false_accept
        name, box = verdict.name, sight.box
        return Event(kind, verdict.track, name, self._number, self._seconds, distance, chance, box)
