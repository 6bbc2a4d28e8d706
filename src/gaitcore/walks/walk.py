"""One person's walk, as one camera or a rig saw it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from gaitcore.base.errors import NoWalkError, expect
from gaitcore.freeview.appearance import with_view
from gaitcore.freeview.energy import align_energy
from gaitcore.freeview.period import TYPICAL_S
from gaitcore.freeview.segment import Segment
from gaitcore.freeview.splitting import Splitter
from gaitcore.freeview.trajectory import ground_path
from gaitcore.geometry.camera import Camera
from gaitcore.io.bundles import flatten
from gaitcore.io.files import DEFAULT_FPS
from gaitcore.io.masks import as_masks
from gaitcore.tracks.silhouettes import Silhouettes, align, usable
from gaitcore.walks.checks import check_frames, check_known, check_motion
from gaitcore.walks.quality import POOR_BELOW, assess, assess_segments, assess_template
from gaitcore.walks.selection import select_frames

if TYPE_CHECKING:
    from gaitcore.volumetric import RigTemplate


@dataclass(frozen=True, eq=False, kw_only=True)
class Walk:
    """A `CameraWalk` or a `RigWalk`."""

    engine: ClassVar[str]
    source: str
    period: float  # frames per cycle of two steps
    fps: float
    start: int  # frame numbers in the source
    stop: int
    track: int | None = None  # which of the source's people it is, if they were tracked
    quality: float = 1.0  # 0 to 1: how surely it shows one whole, upright person who takes steps
    notes: tuple[str, ...] = ()  # what lowered the quality
    # The other walks of the recording that are in view at the same time. They are not stored.
    companions: tuple["Walk", ...] = field(default=(), repr=False)

    @property
    def poor(self) -> bool:
        """Whether the quality is too low to enrol or name anyone by; `notes` then say why."""
        return self.quality < POOR_BELOW

    @staticmethod
    def from_masks(
        masks: np.ndarray | Sequence[np.ndarray],
        view: float | None = None,
        *,
        fps: float = DEFAULT_FPS,
        fov: float | None = None,
        camera: Camera | None = None,
        source: str = "masks",
    ) -> "CameraWalk":
        """The walk of the one person in `masks` (frames, height, width); the rest is as for `read_walks`."""
        checked = as_masks(masks, source=source)
        silhouettes = align(checked if checked.stack is None else checked.stack)
        if silhouettes.crowded:
            raise NoWalkError(
                f"{source}: they show more than one figure; save them, and let read_walks track each"
            )
        return CameraWalk.from_silhouettes(silhouettes, view, fps, fov, camera, source)

    @property
    def samples(self) -> Sequence[Any]:
        """What a model turns into templates, one each."""
        raise NotImplementedError

    def overlaps(self, other: "Walk") -> bool:
        """Whether both are in one recording at one time, and so are two people."""
        tracked = None not in (self.track, other.track) and self.track != other.track
        return tracked and self.source == other.source and self.start < other.stop and other.start < self.stop

    def arrays(self) -> dict[str, np.ndarray]:
        """All that a model needs, with no pickle. A gallery keeps this."""
        facts = {
            name: getattr(self, name)
            for name in ("engine", "source", "period", "fps", "start", "stop", "track", "quality")
        }
        samples = {str(index): sample.arrays() for index, sample in enumerate(self.samples)}
        return flatten({**facts, "notes": np.array(self.notes, str), "samples": len(samples), **samples})

    @staticmethod
    def from_arrays(arrays: Mapping[str, np.ndarray]) -> "Walk":
        names = ("source", "period", "fps", "start", "stop", "track", "quality")
        facts: dict[str, Any] = {name: arrays[name].item() for name in names if name in arrays}
        facts["notes"] = tuple(arrays["notes"].tolist())
        samples: list[dict[str, np.ndarray]] = [{} for _ in range(arrays["samples"])]
        for key, array in arrays.items():
            if "/" in key:
                index, name = key.split("/", 1)
                samples[int(index)][name] = array
        if arrays["engine"] == CameraWalk.engine:
            segments = list(map(Segment.from_arrays, samples))
            if "quality" not in facts:  # release 0.1.0 stored none
                facts |= assess_segments(segments)._asdict()
            return CameraWalk(**facts, segments=segments)
        from gaitcore.volumetric import RigTemplate

        template = RigTemplate.from_arrays(samples[0])
        if "quality" not in facts:
            facts |= assess_template(template)._asdict()
        return RigWalk(**facts, template=template)


@dataclass(frozen=True, eq=False, kw_only=True)
class CameraWalk(Walk):
    engine = "camera"
    segments: list[Segment]
    nac: np.ndarray | None = field(default=None, repr=False)  # at lags of 0, 1, 2... frames
    path: np.ndarray | None = field(
        default=None, repr=False
    )  # (n, 3): frame, and x and y in metres from the camera

    @property
    def samples(self) -> list[Segment]:
        return self.segments

    @classmethod
    def from_silhouettes(
        cls,
        silhouettes: Silhouettes,
        view: float | None = None,
        fps: float = DEFAULT_FPS,
        fov: float | None = None,
        camera: Camera | None = None,
        source: str = "",
        track: int | None = None,
    ) -> "CameraWalk":
        """Find the period and the segments, or raise NoWalkError with the reason."""
        check_known(view, fps, fov)
        expect(camera, Camera | None, "a calibration's camera(name)")
        kept, fps = usable(silhouettes), float(fps)
        check_frames(silhouettes, kept, fps, source)
        chosen = select_frames(kept.bits, kept.frames, fps)
        quality, notes = assess(chosen)
        path = None if kept.cropped else ground_path(kept, camera, fov, source)[chosen.rows]
        if quality < POOR_BELOW:
            check_motion(chosen, path, source, notes)
        rhythm = chosen.rhythm
        splitter = Splitter(chosen.bits, chosen.frames, chosen.cues, rhythm, chosen.slowdown * fps, path)
        segments = splitter.segments(view)
        traced = path is not None and any(segment.view_source == "trajectory" for segment in segments)
        start, last = kept.frames[[0, -1]].tolist()
        return cls(
            source=source, period=rhythm.period, fps=fps, start=start, stop=last + 1, track=track,
            quality=quality, notes=notes, segments=segments, nac=rhythm.nac,
            path=np.column_stack([chosen.frames, path]) if traced and path is not None else None,
        )  # fmt: skip

    @classmethod
    def from_energy(cls, gei: np.ndarray, view: float | None = None, source: str = "GEI") -> "CameraWalk":
        """From one gait energy image (height, width) in 0..1. It gets the typical period."""
        check_known(view, DEFAULT_FPS, None)
        period = TYPICAL_S * DEFAULT_FPS
        segment = with_view(Segment(0.0, 0, 1, period, None, align_energy(gei, source)), view)
        facts = assess_segments([segment])._asdict()
        return cls(
            source=source, period=period, fps=DEFAULT_FPS, start=0, stop=1, segments=[segment], **facts
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class RigWalk(Walk):
    engine = "rig"
    template: "RigTemplate" = field(repr=False)

    @property
    def samples(self) -> list["RigTemplate"]:
        return [self.template]

    @classmethod
    def from_template(cls, template: "RigTemplate", source: str = "", track: int | None = None) -> "RigWalk":
        facts = {name: getattr(template, name) for name in ("period", "fps", "start", "stop")}
        quality, notes = assess_template(template)
        return cls(source=source, track=track, template=template, quality=quality, notes=notes, **facts)
