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
from gaitcore.io.urls import redacted
from gaitcore.tracks.silhouettes import Silhouettes, align, usable
from gaitcore.walks.checks import check_frames, check_known, check_motion
from gaitcore.walks.quality import POOR_BELOW, assess, assess_segments, assess_template
from gaitcore.walks.selection import select_frames

if TYPE_CHECKING:
    from gaitcore.volumetric import RigTemplate


@dataclass(frozen=True, eq=False, kw_only=True)
class Walk:
    """One person's walk: a `CameraWalk` or a `RigWalk`.

    Attributes
    ----------
    source : str
        The file or folder that it was read from.
    period : float
        Frames in a gait cycle of two steps.
    fps : float
        Frames in a second of the recording.
    start, stop : int
        Its first frame in the source, and one past its last.
    track : int or None
        Which of the source's people it is, if they were tracked.
    quality : float
        From 0 to 1: how surely it shows one whole, upright person who takes steps.
    notes : tuple of str
        What lowered the quality, worst first.
    companions : tuple of Walk
        The other walks of the recording that are in view at the same time. They are not stored.
    """

    engine: ClassVar[str]
    source: str
    period: float
    fps: float
    start: int
    stop: int
    track: int | None = None
    quality: float = 1.0
    notes: tuple[str, ...] = ()
    companions: tuple[Walk, ...] = field(default=(), repr=False)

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
    ) -> CameraWalk:
        """Make the walk of the one person in some masks.

        Parameters
        ----------
        masks
            (frames, height, width), whole pictures or crops, with the person brighter than the background.
        view
            Degrees between the person's heading and their line of sight to the camera. Estimated if None.
        fps
            Frames in a second.
        fov
            Degrees across the picture of an uncalibrated camera; 50 if None.
        camera
            A calibrated camera, from `calibration.camera(name)`.
        source
            What errors and galleries call the masks. Of a URL, they keep only the host.

        Returns
        -------
        CameraWalk
            It may be `poor`.

        Raises
        ------
        NoWalkError
            If the masks show several figures, too few frames of one, or one that does not move.
        ArrayError
            If the masks or a number cannot be what they should.

        Examples
        --------
        >>> from gaitcore import Walk, simulate
        >>> walk = Walk.from_masks(simulate.side_on(simulate.Walker.random(1)))
        >>> walk.poor, walk.segments[0].view_source
        (False, 'trajectory')
        """
        source = redacted(source)
        checked = as_masks(masks, source=source)
        silhouettes = align(checked if checked.stack is None else checked.stack)
        if silhouettes.crowded:
            raise NoWalkError(
                f"{source}: they show more than one figure; save them, and let read_walks track each"
            )
        return CameraWalk.from_silhouettes(silhouettes, view, fps, fov, camera, source)

    @property
    def samples(self) -> Sequence[Any]:
        """The segments, or the rig's template: a model makes one feature vector of each."""
        raise NotImplementedError

    def overlaps(self, other: Walk) -> bool:
        """Say whether two walks are in one recording at one time, and so are two people's.

        Parameters
        ----------
        other
            Any walk.

        Returns
        -------
        bool
        """
        tracked = None not in (self.track, other.track) and self.track != other.track
        return tracked and self.source == other.source and self.start < other.stop and other.start < self.stop

    def arrays(self) -> dict[str, np.ndarray]:
        """Give the stored form, which a gallery keeps.

        Returns
        -------
        dict of ndarray
            All that any model needs.
        """
        fields = {
            name: getattr(self, name)
            for name in ("engine", "source", "period", "fps", "start", "stop", "track", "quality")
        }
        samples = {str(index): sample.arrays() for index, sample in enumerate(self.samples)}
        return flatten({**fields, "notes": np.array(self.notes, str), "samples": len(samples), **samples})

    @staticmethod
    def from_arrays(arrays: Mapping[str, np.ndarray]) -> Walk:
        """Rebuild a stored walk.

        Parameters
        ----------
        arrays
            What `arrays` gave, in this release or an earlier one.

        Returns
        -------
        Walk
        """
        names = ("source", "period", "fps", "start", "stop", "track", "quality")
        fields: dict[str, Any] = {name: arrays[name].item() for name in names if name in arrays}
        fields["notes"] = tuple(arrays["notes"].tolist())
        samples: list[dict[str, np.ndarray]] = [{} for _ in range(arrays["samples"])]
        for key, array in arrays.items():
            if "/" in key:
                index, name = key.split("/", 1)
                samples[int(index)][name] = array
        if arrays["engine"] == CameraWalk.engine:
            segments = list(map(Segment.from_arrays, samples))
            if "quality" not in fields:  # release 0.1.0 stored none
                fields |= assess_segments(segments)._asdict()
            return CameraWalk(**fields, segments=segments)
        from gaitcore.volumetric import RigTemplate

        template = RigTemplate.from_arrays(samples[0])
        if "quality" not in fields:
            fields |= assess_template(template)._asdict()
        return RigWalk(**fields, template=template)


@dataclass(frozen=True, eq=False, kw_only=True)
class CameraWalk(Walk):
    """A walk that one camera saw.

    Attributes
    ----------
    segments : list of Segment
        Its stretches of one view and pace, in order of time.
    nac : numpy.ndarray or None
        The normalised autocorrelation at lags of 0, 1, 2... frames. It is not stored.
    path : numpy.ndarray or None
        (n, 3): each frame's number, and x and y in metres from the camera, if that gave a view. Not stored.
    """

    engine = "camera"
    segments: list[Segment]
    nac: np.ndarray | None = field(default=None, repr=False)
    path: np.ndarray | None = field(default=None, repr=False)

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
        *,
        one_person: bool = False,
    ) -> CameraWalk:
        """As `Walk.from_masks`, for the aligned `silhouettes` of the person who is numbered `track`.

        `one_person` says that colours showed no swap. One that shapes show then cuts the walk short, and
        does not make it poor.
        """
        check_known(view, fps, fov)
        expect(camera, Camera | None, "a calibration's camera(name)")
        kept, fps = usable(silhouettes), float(fps)
        check_frames(silhouettes, kept, fps, source)
        chosen = select_frames(kept.bits, kept.frames, fps, kept.heights, one_person)
        quality, notes = assess(chosen)
        path = None if kept.cropped else ground_path(kept, camera, fov, source)[chosen.rows]
        if quality < POOR_BELOW:
            check_motion(chosen, path, source, notes)
        rhythm = chosen.rhythm
        splitter = Splitter(chosen.bits, chosen.frames, chosen.cues, rhythm, chosen.fps, path)
        segments = splitter.segments(view)
        traced = path is not None and any(segment.view_source == "trajectory" for segment in segments)
        start, last = kept.frames.item(0), kept.frames.item(-1)
        return cls(
            source=source, period=rhythm.period, fps=fps, start=start, stop=last + 1, track=track,
            quality=quality, notes=notes, segments=segments, nac=rhythm.nac,
            path=np.concatenate([chosen.frames[:, None], path], 1) if traced and path is not None else None,
        )  # fmt: skip

    @classmethod
    def from_energy(cls, gei: np.ndarray, view: float | None = None, source: str = "GEI") -> CameraWalk:
        """Make a walk of one gait energy image (GEI). It gets the typical period.

        Parameters
        ----------
        gei
            (height, width), from 0 to 1.
        view, source
            As for `Walk.from_masks`.

        Returns
        -------
        CameraWalk

        Raises
        ------
        GaitError
            If the picture holds no figure.
        """
        check_known(view, DEFAULT_FPS, None)
        period = TYPICAL_S * DEFAULT_FPS
        segment = with_view(Segment(0.0, 0, 1, period, None, align_energy(gei, source)), view)
        fields = assess_segments([segment])._asdict()
        return cls(
            source=source, period=period, fps=DEFAULT_FPS, start=0, stop=1, segments=[segment], **fields
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class RigWalk(Walk):
    """A walk that a rig of calibrated cameras saw. Its `template` is the mean volume at each phase."""

    engine = "rig"
    template: "RigTemplate" = field(repr=False)

    @property
    def samples(self) -> "list[RigTemplate]":
        return [self.template]

    @classmethod
    def from_template(cls, template: "RigTemplate", source: str = "", track: int | None = None) -> RigWalk:
        """The walk of the person who is numbered `track` in `source`."""
        fields = {name: getattr(template, name) for name in ("period", "fps", "start", "stop")}
        quality, notes = assess_template(template)
        return cls(source=source, track=track, template=template, quality=quality, notes=notes, **fields)
