"""From frames, one at a time, to the walks of whoever is in view."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gaitcore.base.errors import NoWalkError
from gaitcore.io.frames import Frame
from gaitcore.pipeline.viewpoint import Viewpoint
from gaitcore.tracks.follower import Follower
from gaitcore.tracks.front_end import Step
from gaitcore.tracks.track import Track
from gaitcore.walks.walk import RigWalk, Walk

if TYPE_CHECKING:
    from gaitcore.volumetric import RigTracker


class Sight(NamedTuple):
    """What is known of a track now."""

    track: int
    walk: Walk | None
    box: tuple[float, ...] | None = None  # the latest left, top, right and bottom, for one camera
    picture: np.ndarray | None = None
    last_seen: int = -1  # the latest frame that showed them whole


class CameraFeed:
    """`push` and `finish` return the tracks that have ended; `look` shows one of `ids`, which have not.

    Its tracks are numbered on from `before`.
    """

    def __init__(self, follower: Follower, known: Viewpoint, source: str, before: int) -> None:
        self._follower, self._known, self._source, self._before = follower, known, source, before

    @property
    def ids(self) -> list[int]:
        front_end = self._follower.front_end
        return [self._before + id_ for id_ in front_end.ids] if front_end else []

    @property
    def boxes(self) -> dict[int, tuple[float, ...]]:
        front_end = self._follower.front_end
        return {self._before + id_: box for id_, box in front_end.boxes.items()} if front_end else {}

    @property
    def is_blind(self) -> bool:
        return bool(self._follower.front_end and self._follower.front_end.is_blind)

    def last_seen(self, track: int) -> int:
        """The latest frame in which the track gave a silhouette; -1 if none has."""
        assert self._follower.front_end, "a track is open, so it has started"
        return self._follower.front_end.last_seen(track - self._before)

    def look(self, track: int) -> Sight:
        assert self._follower.front_end, "a track is open, so it has started"
        return self._sight(self._follower.front_end.track(track - self._before))

    def push(self, number: int, frames: Sequence[np.ndarray | Frame]) -> list[Sight]:
        return self._ended(self._follower.push(number, frames[0]))

    def finish(self) -> list[Sight]:
        return self._ended(self._follower.finish())

    def _ended(self, steps: Iterable[Step]) -> list[Sight]:
        return [self._sight(track) for step in steps for track in step.ended]

    def _sight(self, track: Track) -> Sight:
        track = replace(track, id=self._before + track.id)
        try:
            walk = self._known.walk_of_track(track, self._source)
        except NoWalkError:
            walk = None
        last_seen = int(track.silhouettes.frames.max(initial=-1))
        return Sight(track.id, walk, tuple(track.boxes[-1].round(1).tolist()), track.picture, last_seen)


class RigFeed:
    """As `CameraFeed`, for a frame from each of a rig's cameras."""

    def __init__(self, followers: list[Follower], rig: "RigTracker", source: str, before: int) -> None:
        self._followers, self._rig, self._source, self._before = followers, rig, source, before
        self._masks: list[dict[int, np.ndarray]] = [{} for _ in followers]  # they wait for other cameras

    @property
    def ids(self) -> list[int]:
        return [self._before + id_ for id_ in self._rig.ids]

    @property
    def boxes(self) -> dict[int, tuple[float, ...]]:
        return {}

    def last_seen(self, track: int) -> int:
        return self._rig.last_seen(track - self._before)

    def look(self, track: int) -> Sight:
        template = self._rig.template(track - self._before)
        walk = RigWalk.from_template(template, self._source, track) if template else None
        return Sight(track, walk, last_seen=self.last_seen(track))

    def push(self, number: int, frames: Sequence[np.ndarray | Frame]) -> list[Sight]:
        return self._carve(
            [one.push(number, frame) for one, frame in zip(self._followers, frames, strict=True)]
        )

    def finish(self) -> list[Sight]:
        ended = self._carve([follower.finish() for follower in self._followers])
        return ended + [self.look(self._before + id_) for id_ in self._rig.finish()]

    def _carve(self, steps: list[Iterable[Step]]) -> list[Sight]:
        for masks, own in zip(self._masks, steps, strict=True):
            masks.update((step.number, step.mask) for step in own if step.mask is not None)
        ended = []
        for number in sorted(set.intersection(*map(set, self._masks))):
            ids = self._rig.push([masks[number] for masks in self._masks], number)
            ended += [self.look(self._before + id_) for id_ in ids]
            self._masks = [
                {later: mask for later, mask in masks.items() if later > number} for masks in self._masks
            ]
        return ended
