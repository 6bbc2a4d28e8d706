"""The gait template: the mean aligned volume at each phase of the walking cycle (Section 2.1).

The paper keeps a volume for each frame of a cycle, so templates differ in length. Here the cycle is
resampled to fixed phases, and the two subcycles' durations are kept beside it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np

from gaitcore.base.errors import GaitError, NoWalkError
from gaitcore.kernels.bits import pool
from gaitcore.volumetric.alignment import align, smooth_path
from gaitcore.volumetric.cycles import find_steps, left_lead, step_width
from gaitcore.volumetric.hull import Grid
from gaitcore.volumetric.tracking import Person, layers

# Stored templates and models depend on these four: they must never change.
VOXEL_SIZE_M = 0.02
SHAPE = (64, 44, 110)  # 1.28 m forwards, 0.88 m across and 2.2 m up
PHASES = 16
LEVELS = 15  # the occupancy of a voxel that every frame of a phase fills; a walk has too few frames for more

SHINS_M = (0.1, 0.45)  # above shadows; below hands, most coats and most bags
SLOWEST_M_S = 0.3  # a slower walk has no steady heading
WHOLE = (0.6, 1.5)  # of the usual volume: less is cut off by the view, more has merged with another


@dataclass(frozen=True, eq=False)
class RigTemplate:
    """One person's walk through a rig. Arrays of (n,) have a row for each frame that it was made from."""

    occupied: np.ndarray  # a bit for each voxel of SHAPE, set if any phase fills it
    cells: np.ndarray  # (set bits, PHASES / 2) uint8: their occupancy, two phases to a byte
    subcycles_s: np.ndarray  # (2,): how long the left and the right leg lead
    frames: np.ndarray  # (n,): numbers in the source
    path_m: np.ndarray  # (n, 2)
    headings: np.ndarray  # (n,): degrees anticlockwise from +X
    step_width_m: np.ndarray  # (n,)
    steps: np.ndarray  # the frame, with its fraction, at which each step is widest
    left_leads: np.ndarray  # for each step
    fps: float
    span: np.ndarray  # the whole track's first frame and one past its last; `frames` may be only a part
    notes: tuple[str, ...] = ()  # what was corrected in its frames; the walk stores these

    @property
    def phases(self) -> np.ndarray:
        """(forwards, left, up, phase) uint8, from 0 to LEVELS. In phase 0 the left leg is furthest ahead."""
        volume = np.zeros((*SHAPE, PHASES), np.uint8)
        pairs = self.cells.astype("<u2")
        whole = f"V{PHASES}"  # NumPy moves one wide item far faster than a row
        volume.view(whole).ravel()[np.unpackbits(self.occupied).view(bool)] = (
            ((pairs | pairs << 4) & 0x0F0F).view(whole).ravel()
        )
        return volume

    @property
    def period(self) -> float:
        """Frames in a cycle of two steps."""
        return float(self.subcycles_s.sum() * self.fps)

    @property
    def stride_m(self) -> float:
        """The ground covered in a cycle."""
        speeds = np.hypot(*np.diff(self.path_m, axis=0).T) / np.diff(self.frames)
        return float(np.median(np.interp(self.steps, self.frames[1:], speeds)) * self.period)

    @property
    def start(self) -> int:
        return int(self.span[0])

    @property
    def stop(self) -> int:
        return int(self.span[1])

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            field.name: np.asarray(getattr(self, field.name))
            for field in fields(self)
            if field.name != "notes"
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> RigTemplate:
        try:
            parts = {
                field.name: arrays[field.name] for field in fields(cls) if field.name not in ("fps", "notes")
            }
            template = cls(**parts, fps=float(arrays["fps"]), notes=())
            rows = {len(part) for part in (template.frames, template.headings, template.step_width_m)}
            is_whole = (
                template.cells.shape == (np.bitwise_count(template.occupied).sum(), PHASES // 2)
                and template.occupied.shape == (np.prod(SHAPE) // 8,)
                and template.cells.dtype == template.occupied.dtype == np.uint8
                and {(count, 2) for count in rows} == {template.path_m.shape}
                and template.subcycles_s.shape == template.span.shape == (2,)
                and 0 < template.stride_m < np.inf
            )
        except LookupError, TypeError, ValueError:
            is_whole = False
        if not is_whole:
            raise GaitError("a stored rig template is damaged; enrol the walk again")
        return template


def make_template(people: Sequence[Person], frames: Sequence[int], fps: float) -> RigTemplate:
    """Make the template of one track.

    Parameters
    ----------
    people : sequence of Person
        The track in each of its frames.
    frames : sequence of int
        Their numbers, rising.
    fps : float

    Returns
    -------
    RigTemplate

    Raises
    ------
    NoWalkError
        If the track holds no whole gait cycle.
    """
    times_s = np.divide(frames, fps)
    if len(frames) < 8 or np.ptp(times_s) < 0.8:
        raise NoWalkError(
            f"a person is in view for {len(frames)} frames, less than a gait cycle; record a longer walk"
        )
    grid = people[0].grid
    positions = np.array([person.position_m for person in people])
    path, velocities = smooth_path(positions, times_s)
    moving = np.hypot(*velocities.T) >= SLOWEST_M_S
    if not moving.any():
        raise NoWalkError("a person is in view, but does not walk; record them walking a few metres")
    headings = np.degrees(np.arctan2(velocities[:, 1], velocities[:, 0])) % 360
    places = (np.indices(SHAPE[:2]).reshape(2, -1).T - np.subtract(SHAPE[:2], 1) / 2) * VOXEL_SIZE_M
    aligned = align(people, positions, headings, places)

    shins = np.bitwise_count(aligned & layers(grid, *SHINS_M)) @ np.ones(aligned.shape[2], np.float32)
    sizes = np.bitwise_count(aligned).sum(axis=(1, 2))
    usual = np.median(sizes[moving])
    stature = np.median([person.height_m for person in people[:: len(people) // 5]])
    ends = [np.c_[positions, np.full(len(positions), z)] for z in (SHINS_M[0], stature)]
    usable = (
        moving
        & people[0].carver.covers(np.array(ends)).all(axis=0)
        & (sizes > WHOLE[0] * usual)
        & (sizes < WHOLE[1] * usual)
    )
    widths = step_width(shins, places)
    steps = find_steps(times_s, widths, left_lead(shins, places), usable)
    if steps is None:
        raise NoWalkError(
            f"a person moves for {moving.sum()} frames at {fps:g} fps, but shows no whole gait cycle; "
            "record three steps or more, at 10 fps or more, in view from head to foot"
        )
    return RigTemplate(
        *_packed(*_mean_phases(aligned, steps.phases, grid)),
        steps.halves_s.astype(np.float32),
        np.array(frames),
        path.astype(np.float32),
        headings.astype(np.float32),
        widths.astype(np.float32),
        steps.times_s * fps,
        steps.left_leads,
        float(fps),
        np.array([frames[0], frames[-1] + 1]),
    )


def _mean_phases(aligned: np.ndarray, phases: np.ndarray, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The occupied columns, and their mean occupancy (columns, z, phase) from 0 to LEVELS."""
    aligned, phases = aligned[~np.isnan(phases)], phases[~np.isnan(phases)]
    away = np.abs((phases * PHASES - np.arange(PHASES)[:, None] + PHASES / 2) % PHASES - PHASES / 2)
    weights = np.exp(-(away**2))  # a Gaussian reaches the nearest frames even at a low frame rate
    weights *= LEVELS / weights.sum(axis=1, keepdims=True)
    columns = np.flatnonzero(np.bitwise_or.reduce(aligned).any(axis=1))
    # The share of each of the hull's layers that falls in each of the template's.
    tops = np.arange(SHAPE[2] + 1)[:, None] * VOXEL_SIZE_M / grid.voxel_size_m
    shares = (
        np.diff((tops - np.arange(64 * aligned.shape[2])).clip(0, 1), axis=0)
        * grid.voxel_size_m
        / VOXEL_SIZE_M
    )
    shares = shares.astype(np.float32)
    means = np.empty((len(columns), SHAPE[2], PHASES), np.uint8)
    for start in range(0, len(columns), 64):
        words = aligned[:, np.resize(columns[start : start + 64], 64)]
        sums = np.concatenate([pool(words[..., word], weights) for word in range(words.shape[2])], axis=2)
        sums = (
            sums[..., : SHAPE[2]]
            if grid.voxel_size_m == VOXEL_SIZE_M and sums.shape[2] >= SHAPE[2]
            else sums @ shares.T
        )
        means[start : start + 64] = np.rint(sums).astype(np.uint8).transpose(1, 2, 0)[: len(columns) - start]
    return columns, means


def _packed(columns: np.ndarray, means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    pairs = means.view("<u2")
    cells = (pairs | pairs >> 4).astype(np.uint8).view(np.uint64)[..., 0]
    occupied = np.zeros((SHAPE[0] * SHAPE[1], SHAPE[2]), bool)
    occupied[columns] = cells != 0
    return np.packbits(occupied), cells[cells != 0][:, None].view(np.uint8)
