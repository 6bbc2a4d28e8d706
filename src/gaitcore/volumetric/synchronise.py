"""Put a rig's cameras in step. Masks are held back until their offsets have been checked."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaitcore.base.errors import ArrayError
from gaitcore.geometry.camera import Camera
from gaitcore.kernels.packing import PackedMask
from gaitcore.volumetric.hull import sized_cameras
from gaitcore.volumetric.offsets import LagCosts
from gaitcore.volumetric.tangents import CameraPairs

REACH_S = 1.1  # the largest offset between two cameras that is looked for
CHECK_EVERY_S = 0.5  # cameras that are in step are held back this long
HOLD_S = 3.0  # a doubt is settled on this much footage: the reach, and more than a gait cycle
# A typical miss under the first shows that cameras are in step; offsets that leave the second are wrong.
IN_STEP_M, UNEXPLAINED_M = 0.012, 0.06
NO_OUTLINE = np.zeros((0, 2), np.int32)


def check_rate(fps: float) -> None:
    """Raise an ArrayError for a frame rate that no rig has."""
    if not 0 < fps <= 1000:
        raise ArrayError(f"the frame rate is {fps}; it must be above 0 and at most 1000")


class Instant(NamedTuple):
    """One frame, with the cameras in step."""

    number: int
    masks: list[PackedMask]
    corrections: tuple[str, ...]  # a sentence for each camera that was moved in time


class Synchroniser:
    """Finds and corrects offsets between cameras, also those that arise on the way.

    It holds `HOLD_S + REACH_S` seconds of packed masks at most.

    Parameters
    ----------
    cameras : sequence of Camera
    sizes : sequence of (width, height)
    fps : float
    """

    def __init__(self, cameras: Sequence[Camera], sizes: Sequence[tuple[int, int]], fps: float) -> None:
        check_rate(fps)
        self._cameras = sized_cameras(cameras, sizes)
        self._rig = CameraPairs(self._cameras)
        self._fps, self._reach = fps, math.ceil(REACH_S * fps)
        self._offsets = np.zeros(len(cameras), int)
        self._masks: dict[int, Sequence[PackedMask | None]] = {}
        self._tangents: dict[int, np.ndarray] = {}
        self._held: list[int] = []  # the numbers that came since the last release
        self._checked = self._released = -math.inf

    def push(self, number: int, masks: Sequence[PackedMask | None]) -> list[Instant]:
        """Take frame `number`, with None for a camera that lacks it. Returns the frames that are ready."""
        ready = self.flush() if self._held and number - self._held[-1] > self._reach else []
        if not self._held:
            self._checked = number - 1
        self._masks[number] = masks
        self._held.append(number)
        if number - self._checked >= CHECK_EVERY_S * self._fps:
            self._checked = number
            ready += self._check(must_decide=number - self._held[0] >= HOLD_S * self._fps)
        return ready

    def flush(self) -> list[Instant]:
        """Decide on the frames that are held, and return them."""
        return self._check(must_decide=True) if self._held else []

    def _check(self, must_decide: bool) -> list[Instant]:
        """Release the held frames, unless there is a doubt that more frames could settle."""
        tangents, first, last = self._recent_tangents(), self._held[0], self._held[-1]
        in_view = last + 1 - len(tangents) + np.flatnonzero(~np.isnan(tangents).all(axis=(1, 2, 3, 4)))
        if not len(in_view) or in_view[-1] < first:
            return self._release()
        costs = LagCosts(self._rig, tangents, self._reach, self._fps, self._offsets)
        # Until people have been in view for the whole reach, the right lag may be yet to come.
        is_early = last - in_view[0] < self._reach + CHECK_EVERY_S * self._fps
        if not must_decide and (costs.is_doubtful or (is_early and costs.miss_m(self._offsets) > IN_STEP_M)):
            return []
        if costs.is_doubtful:
            offsets = costs.offsets()
            self._offsets = offsets if costs.miss_m(offsets) <= UNEXPLAINED_M else self._offsets
        return self._release()

    def _recent_tangents(self) -> np.ndarray:
        """The tangents of every frame from a reach before those that are held."""
        if new := [number for number in self._held if number not in self._tangents]:
            outlines = [[mask.outline if mask else NO_OUTLINE for mask in self._masks[n]] for n in new]
            self._tangents.update(zip(new, self._rig.tangents(outlines), strict=True))
        first, last = self._held[0] - self._reach, self._held[-1]
        tangents = np.full((last + 1 - first, *self._tangents[last].shape), np.nan, np.float32)
        known = [number for number in self._tangents if number >= first]
        tangents[np.subtract(known, first)] = [self._tangents[number] for number in known]
        return tangents

    def _instant(self, number: int, offsets: list[int]) -> list[PackedMask]:
        """Every camera's mask of frame `number`, or none if one is missing."""
        masks = [self._masks[number + lag][i] for i, lag in enumerate(offsets) if number + lag in self._masks]
        present = list(filter(None, masks))
        return present if len(present) == len(offsets) else []

    def _release(self) -> list[Instant]:
        offsets, corrections, last = self._offsets.tolist(), self._corrections(), self._held[-1]
        ready = []
        for number in (own - max(offsets) for own in self._masks):
            if number > self._released and (masks := self._instant(number, offsets)):
                ready.append(Instant(number, masks, corrections))
                self._released = number
        self._held = []
        for number in [number for number in self._masks if number < last - self._reach]:
            del self._masks[number], self._tangents[number]
        return ready

    def _corrections(self) -> tuple[str, ...]:
        return tuple(
            f"{camera.name} ran {abs(offset)} frame{'s' * (abs(offset) > 1)} "
            f"{'behind' if offset > 0 else 'ahead of'} the other cameras, and was put in step"
            for camera, offset in zip(self._cameras, self._offsets.tolist(), strict=True)
            if offset
        )
