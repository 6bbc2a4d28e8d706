"""`Stream`: frames in, events out."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gaitcore.base.errors import ArrayError, GaitError, NotEnrolledError, expect
from gaitcore.base.workers import taking_cores
from gaitcore.gallery import Gallery, Match
from gaitcore.io.files import DEFAULT_FPS, StrPath
from gaitcore.io.frames import Frame
from gaitcore.io.live import Live
from gaitcore.io.urls import is_live, redacted
from gaitcore.pipeline.events import Event, Kind
from gaitcore.pipeline.feeds import CameraFeed, RigFeed, Sight
from gaitcore.pipeline.naming import WINDOW_S, Verdict
from gaitcore.pipeline.reading import open_recording
from gaitcore.pipeline.viewpoint import Viewpoint
from gaitcore.scene.images import as_bgr
from gaitcore.scene.networks import load_networks
from gaitcore.scene.settings import VideoSettings
from gaitcore.tracks.causes import require_steady
from gaitcore.tracks.follower import Follower
from gaitcore.tracks.tracker import LOST_S
from gaitcore.walks.checks import check_known
from gaitcore.walks.walk import CameraWalk, Walk

if TYPE_CHECKING:
    from gaitcore.io.calibration import Calibration
    from gaitcore.volumetric import RigSettings

# No cycle is complete sooner than this after someone is first seen.
FIRST_LOOK_S = 0.7


class Stream:
    """Names people as they pass, in memory that does not grow. It sees new enrolments.

    Parameters
    ----------
    gallery : Gallery
        Several streams, each on its own thread, may share one.
    fps, view, fov, calibration, camera, video, rig
        As for `read_walks`. With a `calibration` of several cameras and no `camera`, each frame is a sequence
        of pictures, in the calibration's order.

    Attributes
    ----------
    latest : Frame or None
        The last frame that `watch` took, for a live view. `latest.bgr()` gives its pixels.

    Examples
    --------
    >>> from gaitcore import simulate
    >>> gallery, walker = Gallery(), simulate.Walker.random(1)
    >>> _ = gallery.enroll("ana", Walk.from_masks(simulate.side_on(walker)))
    >>> [(event.kind, event.name) for event in Stream(gallery).run(simulate.side_on(walker, seed=1))]
    [('named', 'ana'), ('ended', 'ana')]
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
        self._known = known = Viewpoint.of("stream", True, view, fps, fov, calibration, camera, video, rig)
        if (model := gallery.model) and (model.engine == "rig") != bool(known.rig):
            raise GaitError(f"this gallery holds walks from a {model.engine}; the stream must be one's too")
        self._gallery, self._fps, self._source = gallery, fps or DEFAULT_FPS, "stream"
        self._feed: CameraFeed | RigFeed | None = None
        self._sizes: list[tuple[int, ...]] = []
        self._verdicts: dict[int, Verdict] = {}
        self._number, self._tracks, self._seconds = -1, 0, -1 / self._fps
        self.latest: Frame | None = None
        self._in_view: list[tuple[int, str | None, tuple[float, ...]]] = []

    @property
    def in_view(self) -> list[tuple[int, str | None, tuple[float, ...]]]:
        """The track, the name and the box of everyone whom one camera sees now. Any thread may ask."""
        return self._in_view

    def push(self, frame: Any, number: int | None = None) -> list[Event]:
        """Take the next frame.

        The first two seconds are held back to learn the background, and then worked through.

        Parameters
        ----------
        frame
            A BGR or grey picture, or a mask. For a rig, a sequence with one for each camera.
        number
            Its number, if frames have been dropped; by default one more than the last.

        Returns
        -------
        list of Event
            Most frames give none.

        Raises
        ------
        GaitError
            If it is not a picture, or its number does not rise.
        """
        self._known.video.refuse({"aspect"}, "frames that are pushed; resize them first")
        number, rig = self._number + 1 if number is None else number, self._known.rig
        if number <= self._number:
            raise ArrayError(f"frame {number} came after frame {self._number}; frame numbers must rise")
        if rig and len(frame) != len(rig.cameras):
            raise ArrayError(f"{len(frame)} pictures for {len(rig.cameras)} cameras; give one of each")
        frames = list(map(as_bgr, frame if rig else [frame]))
        return self._push(number, frames, [picture.shape[1::-1] for picture in frames])

    def finish(self) -> list[Event]:
        """End every track. The stream can go on afterwards, and learns the background anew.

        Returns
        -------
        list of Event
            Those of the tracks that were open.
        """
        feed, self._feed, self._in_view = self._feed, None, []
        events = [event for sight in (feed.finish() if feed else ()) for event in self._end(sight)]
        self._verdicts = {}
        return events

    def run(self, frames: Iterable[Any]) -> Iterator[Event]:
        """`push` every frame, and `finish`.

        Parameters
        ----------
        frames
            Each as for `push`.

        Yields
        ------
        Event
        """
        for frame in frames:
            yield from self.push(frame)
        yield from self.finish()

    def watch(
        self,
        source: StrPath | int,
        stop: threading.Event | None = None,
        report: Callable[[str], None] = lambda _: None,
    ) -> Iterator[Event]:
        """Open a source, and run until it ends. A live one loses frames rather than lag, and is reconnected.

        Parameters
        ----------
        source
            A file, a device number or a stream URL.
        stop
            Set it, from any thread, to end the open tracks and return.
        report
            Gets each sentence of news, such as a lost connection or dropped frames.

        Yields
        ------
        Event

        Raises
        ------
        GaitError
            If the source cannot be opened, or a file is cut short.
        """
        stop, blind = stop or threading.Event(), False
        yield from self.finish()
        try:
            for frame in self._open(str(source), stop, report):
                self.latest = frame or self.latest
                with taking_cores():  # to decode ahead
                    events = (
                        self._push(self._first + frame.number, [frame], [frame.size])
                        if frame
                        else self.finish()
                    )
                yield from events
                was, blind = blind, isinstance(self._feed, CameraFeed) and self._feed.is_blind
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
    ) -> Iterator[Frame | None]:
        known, self._source, self._first = self._known, redacted(source), self._number + 1
        if known.rig:
            raise GaitError("one source is one camera; name it, or push a rig's frames from Python")
        if is_live(source):
            if known.video.finder == "network":
                load_networks()
            square = known.camera is None and known.video.detections is None
            live = Live(source, stop, report, square, known.video.aspect, known.fps)
            for frame in live:
                self._fps = known.fps or live.fps
                yield frame
            return
        recording, before = open_recording(source, known, WINDOW_S), self._tracks
        self._fps, self._sizes = recording.fps, [recording.video.size]
        self._feed = self._start(recording.follower)
        yield from recording.frames()
        for note in recording.video.notes:
            report(f"{source}: {note}")
        require_steady(recording.video, recording.follower.front_end, shown=True)
        if self._tracks == before:
            report(str(recording.no_walk_error()))

    def _push(
        self, number: int, frames: Sequence[np.ndarray | Frame], sizes: list[tuple[int, ...]]
    ) -> list[Event]:
        # After a change of size, or a rig's long gap, who is where is no longer known.
        broken = sizes != self._sizes or (self._known.rig and number - self._number > LOST_S * self._fps)
        events = self.finish() if broken else []
        self._seconds += (number - self._number) / self._fps
        self._feed = feed = self._feed or self._start()
        self._number, self._sizes = number, sizes
        for sight in feed.push(number, frames):
            events += self._end(sight)
        boxes, ids = feed.boxes, feed.ids
        for fleeting in self._verdicts.keys() - ids:  # a track that showed nobody whole ends with no event
            del self._verdicts[fleeting]
        verdicts, in_view = list(map(self._verdict, ids)), set(ids if self._known.rig else boxes)
        for verdict in verdicts:
            verdict.companions.intersection_update(ids)
            if verdict.track in in_view:
                verdict.companions |= in_view - {verdict.track}
        for verdict in verdicts:
            if verdict.due_s <= self._seconds and verdict.advance(feed.last_seen(verdict.track)):
                events += self._look(feed.look(verdict.track))
        self._in_view = [(track, self._verdicts[track].name, box) for track, box in boxes.items()]
        return events

    def _start(self, follower: Follower | None = None) -> CameraFeed | RigFeed:
        """A new feed. A file brings its own `follower`, which has looked ahead to learn the background."""
        known, rig = self._known, self._known.rig
        check_known(None, self._fps, None)
        setup = known.setup(0 if rig else WINDOW_S)._replace(fps=self._fps)
        if not rig:
            return CameraFeed(follower or Follower(setup), known, self._source, self._tracks)
        from gaitcore.volumetric import RigTracker

        tracker = RigTracker(rig, self._fps, known.rig_settings)
        return RigFeed([Follower(setup) for _ in rig.cameras], tracker, self._source, self._tracks)

    def _verdict(self, track: int) -> Verdict:
        if track not in self._verdicts:
            self._tracks = max(self._tracks, track)
            self._verdicts[track] = Verdict(track, self._seconds, self._seconds + FIRST_LOOK_S)
        return self._verdicts[track]

    def _identify(self, walk: Walk, verdict: Verdict) -> Match:
        verdict.walk = walk
        try:
            return verdict.allowed(self._gallery.identify(walk), self._verdicts.values())
        except NotEnrolledError:
            return Match(None, [], 1.0)

    def _look(self, sight: Sight) -> list[Event]:
        verdict, walk = self._verdict(sight.track), sight.walk
        before = verdict.name
        match = self._identify(walk, verdict) if walk and _shows_a_cycle(walk) else None
        changed = verdict.look(match, self._seconds, self._gallery.false_accept)
        return self._renaming(verdict, before, sight) if changed else []

    def _end(self, sight: Sight) -> list[Event]:
        verdict = self._verdict(sight.track)
        before, events = verdict.name, []
        if self._seconds - verdict.since_s > WINDOW_S:
            events = self._look(sight) if verdict.advance(sight.last_seen) else []
        elif sight.walk and verdict.settle(self._identify(sight.walk, verdict)):
            events = self._renaming(verdict, before, sight)
        del self._verdicts[sight.track]
        for other in self._verdicts.values():
            if verdict.name and other.track in verdict.companions:
                other.taken.add(verdict.name)
        return [*events, self._event("ended", verdict, sight)]

    def _renaming(self, verdict: Verdict, before: str | None, sight: Sight) -> list[Event]:
        """The events of a new name: a companion who held it, less surely, loses it first."""
        events = []
        for rival in verdict.rivals(verdict.name, self._verdicts.values()):
            rival.name = None
            box = next((box for track, _, box in self._in_view if track == rival.track), None)
            events.append(self._event("renamed", rival, Sight(rival.track, rival.walk, box)))
        return [*events, self._event("renamed" if before else "named", verdict, sight)]

    def _event(self, kind: Kind, verdict: Verdict, sight: Sight) -> Event:
        match, seconds = verdict.match, round(self._seconds, 6)
        candidates = tuple(match.candidates) if match else ()
        return Event(
            kind, verdict.track, verdict.name, self._number, seconds,
            distance=candidates[0].distance if candidates else None,
            false_accept=match.false_accept if match and candidates else None,
            box=sight.box, candidates=candidates, walk=verdict.walk or sight.walk, picture=sight.picture,
        )  # fmt: skip


def _shows_a_cycle(walk: Walk) -> bool:
    if walk.poor:
        return False
    return not isinstance(walk, CameraWalk) or sum(segment.cycles for segment in walk.segments) >= 1
