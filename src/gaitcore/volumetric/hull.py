"""The visual hull of each frame (Section 2), in the space that the cameras see in common."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gaitcore.base.errors import ArrayError, GaitError
from gaitcore.base.limits import check_voxels
from gaitcore.geometry.camera import Camera
from gaitcore.geometry.image_size import fit_to_images
from gaitcore.kernels.carving import Volume, carve, lens
from gaitcore.kernels.packing import Mask
from gaitcore.volumetric.settings import RigSettings

SURVEY_VOXEL_M = 0.2  # the floor that the cameras share is found on a grid this coarse
SURVEY_RADIUS_M = (6.0, 25.0)  # cameras that face one way share an endless view; it is cut here
SURVEY_HEIGHT_M = 1.6  # the floor counts where most of a body this tall is in view


class RigError(GaitError):
    """The cameras, their footage and their calibration do not fit together."""


@dataclass(frozen=True)
class Grid:
    """Voxels that stand on the floor."""

    origin_m: tuple[float, float, float]  # the centre of voxel (0, 0, 0)
    voxel_size_m: float
    shape: tuple[int, int, int]

    @classmethod
    def over(cls, area_m: Sequence[float], height_m: float, voxel_size_m: float) -> Grid:
        """The grid on the floor (x from, x to, y from, y to)."""
        x0, x1, y0, y1 = map(float, area_m)
        nx, ny, nz = (max(1, round(length / voxel_size_m)) for length in (x1 - x0, y1 - y0, height_m))
        check_voxels(nx * ny * nz, f"a rig's volume of {x1 - x0:.0f} × {y1 - y0:.0f} × {height_m} m")
        half = voxel_size_m / 2
        return cls((x0 + half, y0 + half, half), voxel_size_m, (nx, ny, nz))

    def metres(self, indices: np.ndarray) -> np.ndarray:
        """The centres of voxels (n, 3) or of columns (n, 2)."""
        return indices * self.voxel_size_m + self.origin_m[: indices.shape[-1]]

    def lenses(self, cameras: Sequence[Camera]) -> np.ndarray:
        """The cameras as the carving kernel takes them."""
        rows = []
        for camera in cameras:
            origin = camera.rotation @ self.origin_m + camera.translation
            pose = np.c_[camera.rotation * self.voxel_size_m, origin]
            reach = camera.reach if camera.fisheye or camera.distortion.any() else math.inf
            rows.append(lens(pose, camera.matrix, camera.distortion, camera.fisheye, reach))
        return np.array(rows)


class Carver:
    """Carves one mask per camera, each of the (width, height) in `sizes`, into a Volume on `.grid`."""

    def __init__(
        self, cameras: Sequence[Camera], sizes: Sequence[tuple[int, int]], settings: RigSettings | None = None
    ) -> None:
        self.settings = settings = settings or RigSettings()
        self.cameras = sized_cameras(cameras, sizes)
        self.min_views = settings.views_needed(len(cameras))
        self.shapes = [(height, width) for width, height in sizes]
        self.grid = Grid.over(
            settings.area_m or self._common_area(), settings.height_m, settings.voxel_size_m
        )
        self.lenses = self.grid.lenses(self.cameras)

    def __call__(self, masks: Sequence[Mask]) -> Volume:
        self.check(masks)
        return carve(masks, self.lenses, self.grid.shape, self.settings.tolerance, self.min_views)

    def check(self, masks: Sequence[Mask]) -> None:
        """Raise a RigError unless there is a mask of the right size for each camera."""
        if (shapes := [np.shape(mask) for mask in masks]) != self.shapes:
            raise RigError(f"the masks have shapes {shapes}; give one for each camera, of {self.shapes}")

    def covers(self, points: np.ndarray) -> np.ndarray:
        """Whether enough cameras see each of `points` (..., 3) for it to be carved."""
        return np.sum([camera.sees(points) for camera in self.cameras], axis=0) >= self.min_views

    def _common_area(self) -> tuple[float, float, float, float]:
        centres = np.array([camera.centre for camera in self.cameras])
        x, y, _ = centres.mean(axis=0)
        radius = np.clip(1.5 * np.ptp(centres[:, :2], axis=0).max(), *SURVEY_RADIUS_M)
        survey = Grid.over((x - radius, x + radius, y - radius, y + radius), SURVEY_HEIGHT_M, SURVEY_VOXEL_M)
        white = [np.ones(shape, np.uint8) for shape in self.shapes]
        seen = carve(white, survey.lenses(self.cameras), survey.shape, 0, self.min_views)
        floor = survey.metres(seen.columns[np.bitwise_count(seen.bits[:, 0]) > survey.shape[2] // 2])
        if not len(floor):
            raise RigError(
                f"no part of the floor is in view of {self.min_views} cameras, which stand "
                f"{centres[:, 2].min():.2f} to {centres[:, 2].max():.2f} m high; check the calibration's "
                "units, up axis and floor, or lower min_views"
            )
        (x0, y0), (x1, y1) = floor.min(axis=0) - SURVEY_VOXEL_M, floor.max(axis=0) + SURVEY_VOXEL_M
        return x0, x1, y0, y1


def sized_cameras(cameras: Sequence[Camera], sizes: Sequence[tuple[int, int]]) -> list[Camera]:
    """A rig's cameras, fitted to the (width, height) of their images."""
    if len(cameras) < 2:
        raise RigError("a rig needs at least two calibrated cameras; for one, pass it as the camera")
    try:
        return [fit_to_images(camera, size) for camera, size in zip(cameras, sizes, strict=True)]
    except ArrayError as error:
        raise RigError(str(error)) from None
