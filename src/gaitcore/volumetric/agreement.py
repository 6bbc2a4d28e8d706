"""Tell a rig whose masks and calibration do not fit from one that sees nobody.

If they fit, the hull, projected back, covers each mask. With cameras swapped or moved, the masks' cones miss
each other and the hull shrinks.
"""

from collections import deque
from collections.abc import Sequence
from itertools import combinations, permutations

import cv2
import numpy as np

from gaitcore.geometry.camera import Camera
from gaitcore.kernels.carving import Volume, carve
from gaitcore.kernels.packing import Mask, PackedMask, pack_mask
from gaitcore.volumetric.hull import Carver, RigError

SHRINK = 4  # masks are compared at a quarter of their size, and hulls at half their resolution
LEAST_FOREGROUND = 0.001  # of an image: less is noise, or a person too far off to judge by
SAMPLES = 9  # how many recent frames are judged
FEWEST_SAMPLES = 3
REFUSE_AFTER = 150  # samples after which a rig that still does not fit is refused
RECHECK_EVERY = 5  # of the frames that are offered, once the rig has been seen to fit
# Shares of the masks that the hull covers. Real masks, with their shadows and holes, reach about 0.9.
GOOD_COVERAGE, BAD_COVERAGE = 0.8, 0.5
CLEARLY_BETTER = 0.2  # the rise in coverage that shows a remedy to be the right one
EVERY_ORDER_UP_TO = 5  # cameras; for more, only likely mistakes of order are tried


def reproject(points: np.ndarray, spacing_m: float, camera: Camera, shrink: int = 1) -> np.ndarray:
    """The mask, `shrink` times smaller than the camera's image, of cubes `spacing_m` wide at `points`."""
    assert camera.size
    width, height = (-(-side // shrink) for side in camera.size)
    image = np.zeros((height, width), np.uint8)
    pixels = np.rint(camera.project(points) / shrink)
    seen = ((pixels >= 0) & (pixels < (width, height))).all(axis=1)
    if not seen.any():
        return image
    image[*pixels[seen].astype(int).T[::-1]] = 1
    depth = np.median(points[seen] @ camera.rotation[2]) + camera.translation[2]
    side = min(round(spacing_m * camera.matrix[0, 0] / depth / shrink), width) | 1
    return cv2.dilate(image, np.ones((side, side), np.uint8))


class Agreement:
    """Checks frames with people in them against the calibration: each until it fits, and then a few."""

    def __init__(self, carver: Carver) -> None:
        self._carver = carver
        self._samples: deque[tuple[list[PackedMask], float]] = deque(maxlen=SAMPLES)
        self._sightings = np.zeros(len(carver.cameras), int)
        self._count = self._offered = 0  # the samples since the rig last fitted, and all frames
        self._fits = self._has_fitted = False
        self._diagnosis: tuple[int, str | None] = (0, None)  # the count at which it was made, and the fault

    def sample(self, frame: Sequence[Mask], volume: Volume) -> None:
        """Offer a frame and its hull. Raises a RigError once `REFUSE_AFTER` samples have not fitted."""
        self._offered += 1
        if self._fits and self._offered % RECHECK_EVERY:
            return
        masks = list(map(np.asarray, frame))
        sees = [np.count_nonzero(mask) > LEAST_FOREGROUND * mask.size for mask in masks]
        self._sightings += sees
        if sum(sees) < self._carver.min_views:
            return
        coverage = self._coverage(masks, volume)
        if self._fits:
            if coverage >= GOOD_COVERAGE:
                return
            self._samples.clear()
            self._count, self._diagnosis = 0, (0, None)
        self._count += 1
        self._samples.append((list(map(pack_mask, frame)), coverage))
        self._fits = self._count >= FEWEST_SAMPLES and self._median_coverage() >= GOOD_COVERAGE
        self._has_fitted |= self._fits
        if self._count % REFUSE_AFTER == 0 and (fault := self._diagnose()):
            raise RigError(fault)

    def fault(self) -> str | None:
        """What is wrong with the rig now, if anything."""
        if self._count < FEWEST_SAMPLES or self._median_coverage() >= GOOD_COVERAGE:
            return None
        if self._count >= 2 * self._diagnosis[0]:  # a diagnosis carves a hundred hulls
            self._diagnosis = self._count, self._diagnose()
        return self._diagnosis[1]

    def require_fit(self) -> None:
        """Raise a RigError that names the fault, if the rig has never fitted and shows one."""
        if not self._has_fitted and (fault := self._diagnose()):
            raise RigError(fault)

    def _diagnose(self) -> str | None:
        if self._samples and self._median_coverage() >= GOOD_COVERAGE:
            return None
        names = [camera.name for camera in self._carver.cameras]
        empty = [name for name, count in zip(names, self._sightings, strict=True) if not count]
        if (
            empty
            and np.median(self._sightings) >= FEWEST_SAMPLES
            and (not self._samples or self._median_coverage() < BAD_COVERAGE)
        ):
            return f"{', '.join(empty)} saw nobody while the others did; repair or remove that footage"
        if not self._samples:
            return None
        frames = [list(map(np.asarray, packed)) for packed, _ in self._samples]
        better = max(self._median_coverage() + CLEARLY_BETTER, GOOD_COVERAGE - CLEARLY_BETTER / 2)
        everyone = range(len(names))
        order = max(
            self._orders(), key=lambda order: self._hull_voxels([frames[len(frames) // 2][i] for i in order])
        )
        if self._coverage_with([[masks[i] for i in order] for masks in frames], everyone) >= better:
            moves = [f"{names[i]}'s footage fits {names[to]}" for to, i in enumerate(order) if i != to]
            return f"the cameras are in the wrong order: {', '.join(moves)}; rename them"
        coverages = [
            self._coverage_with(frames, [i for i in everyone if i != out])
            for out in everyone
            if len(names) > 3
        ]
        # A camera that slips sideways still agrees with its neighbours, so the opposite one is suspect.
        suspects = [
            names[i]
            for i, fit in enumerate(coverages)
            if fit >= max(better, GOOD_COVERAGE, max(coverages) - CLEARLY_BETTER / 2)
        ]
        if 1 <= len(suspects) <= 2:
            return (
                f"camera {' or '.join(suspects)} disagrees with the others; calibrate it again, "
                "check that it is within a second of them and its masks are whole, or remove its footage"
            )
        if (coverage := self._median_coverage()) < BAD_COVERAGE:
            return (
                f"the hull covers only {coverage:.0%} of the masks; check that the calibration is "
                "this rig's, its units and up axis, the cameras' order, and that they start within a second"
            )
        return None

    def _median_coverage(self) -> float:
        return float(np.median([coverage for _, coverage in self._samples]))

    def _coverage(self, masks: Sequence[np.ndarray], volume: Volume, used: Sequence[int] = ()) -> float:
        """The share of its mask that the hull covers in a typical camera."""
        grid = self._carver.grid
        even = ~(volume.columns & 1).any(axis=1)
        points = grid.metres(
            Volume(volume.shape, volume.columns[even], volume.bits[even] & 0x5555555555555555).voxels()
        )
        shares = []
        for i in used or range(len(masks)):
            small = masks[i][::SHRINK, ::SHRINK] != 0
            if small.mean() > LEAST_FOREGROUND:
                shares.append(
                    reproject(points, 2 * grid.voxel_size_m, self._carver.cameras[i], SHRINK)[small].mean()
                )
        return float(np.median(shares or [0]))

    def _coverage_with(self, frames: list[list[np.ndarray]], used: Sequence[int]) -> float:
        """The typical coverage when only the `used` cameras carve."""
        carver, shares = self._carver, []
        for masks in frames:
            needed = min(carver.min_views, len(used))
            volume = carve([masks[i] for i in used], carver.lenses[list(used)], carver.grid.shape, 0, needed)
            shares.append(self._coverage(masks, volume, used))
        return float(np.median(shares))

    def _hull_voxels(self, masks: list[np.ndarray]) -> int:
        carver = self._carver
        return int(np.bitwise_count(carve(masks, carver.lenses, carver.grid.shape).bits).sum())

    def _orders(self) -> list[tuple[int, ...]]:
        """The orders that footage may have been put in by mistake, and the present one."""
        shapes = self._carver.shapes
        same = tuple(range(len(shapes)))
        if len(same) <= EVERY_ORDER_UP_TO:
            orders = list(permutations(same))
        else:
            orders = [same[n:] + same[:n] for n in same] + [
                same[::-1],
                tuple(sorted(same, key=lambda i: str(i + 1))),
            ]
            orders += [tuple({a: b, b: a}.get(i, i) for i in same) for a, b in combinations(same, 2)]
        return [order for order in orders if [shapes[i] for i in order] == shapes]
