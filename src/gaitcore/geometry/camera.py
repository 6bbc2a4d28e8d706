"""A calibrated camera. World lengths are metres and +Z is up; image x runs right and y down."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

WIDEST_ANGLE = 87  # degrees off the axis; at 90 the plane at depth 1 ends
CORNER_MARGIN = 1.05  # tangential distortion and skew move an image's corner by less than this
UNSIZED_MARGIN = 1.3  # an image of unknown size ends within this multiple of its principal point


def pinhole_matrix(size: tuple[int, int], fov: float) -> np.ndarray:
    """Intrinsics of a centred lens that sees `fov` degrees across the width of a (width, height) image."""
    focal = size[0] / 2 / math.tan(math.radians(fov) / 2)
    return np.array([[focal, 0, (size[0] - 1) / 2], [0, focal, (size[1] - 1) / 2], [0, 0, 1]])


@dataclass(frozen=True, eq=False)
class Camera:
    """OpenCV's camera model: a world point `p` is at `rotation @ p + translation` in the camera's axes.

    Attributes
    ----------
    name : str
    size : (width, height) or None
        None if the calibration does not state it.
    matrix : (3, 3) array
        The intrinsics, in pixels.
    rotation : (3, 3) array
    translation : (3,) array
        In metres.
    distortion : array
        Up to eight terms, in OpenCV's order.
    fisheye : bool
        Whether `distortion` is of OpenCV's fisheye model.

    Examples
    --------
    >>> camera = Camera.looking_at((4, 0, 1), (0, 0, 1), (641, 481), fov=60)
    >>> camera.project((0, 0, 1)).round().tolist()
    [320.0, 240.0]
    """

    name: str
    size: tuple[int, int] | None
    matrix: np.ndarray
    rotation: np.ndarray
    translation: np.ndarray
    distortion: np.ndarray = field(default_factory=lambda: np.zeros(5))
    fisheye: bool = False

    @classmethod
    def looking_at(
        cls, position: ArrayLike, target: ArrayLike, size: tuple[int, int], fov: float, name: str = "cam"
    ) -> Camera:
        """An upright pinhole camera at `position`, with `target` in the middle of its image.

        Its images are of `size` (width, height), and span `fov` degrees from left to right.
        """
        forward = np.subtract(target, position, dtype=float)
        right = np.cross(forward, [0, 0, 1])
        rotation = np.array([right, np.cross(forward, right), forward])
        rotation /= np.linalg.norm(rotation, axis=1, keepdims=True)
        return cls(name, size, pinhole_matrix(size, fov), rotation, -rotation @ np.asarray(position, float))

    @property
    def centre(self) -> np.ndarray:
        """Where the camera is, (3,)."""
        return -self.rotation.T @ self.translation

    def project(self, points: ArrayLike) -> np.ndarray:
        """Pixels (..., 2) of world `points` (..., 3); NaN behind the camera or beyond its lens's reach."""
        local = np.asarray(points, float) @ self.rotation.T + self.translation
        depth = np.where(local[..., 2] > 0, local[..., 2], np.nan)
        x, y = local[..., 0] / depth, local[..., 1] / depth
        if self.fisheye or self.distortion.any():
            x, y = self.distort(np.where(x * x + y * y <= self.reach**2, x, np.nan), y)
        (focal_x, skew, centre_x), (_, focal_y, centre_y) = self.matrix[:2]
        return np.stack([focal_x * x + skew * y + centre_x, focal_y * y + centre_y], axis=-1)

    def sees(self, points: ArrayLike) -> np.ndarray:
        """Whether each of the world `points` (..., 3) is in the image, whose size must be known."""
        pixels = np.rint(self.project(points))
        return ((pixels >= 0) & (pixels < np.asarray(self.size))).all(axis=-1)

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """World directions (n, 3), of depth 1, in which the camera sees `pixels` (n, 2)."""
        seen = (np.asarray(pixels, float).reshape(-1, 2) - self.matrix[:2, 2]) @ np.linalg.inv(
            self.matrix[:2, :2].T
        )
        undistorted = seen
        if self.fisheye or self.distortion.any():
            # OpenCV's inverse stops after five steps, which leaves pixels of error in a wide lens's corners.
            ideal, distorted = self._radial_curve
            for _ in range(4):
                radius = np.maximum(np.hypot(*undistorted.T), 1e-12)[:, None]
                guess = undistorted * np.interp(radius, distorted, ideal) / radius
                undistorted = undistorted + seen - np.stack(self.distort(*guess.T), axis=-1)
            undistorted = guess
        return np.c_[undistorted, np.ones(len(undistorted))] @ self.rotation

    @property
    def coefficients(self) -> np.ndarray:
        """The distortion, padded to eight: k1, k2, p1, p2, k3, k4, k5, k6, or a fisheye's k1 to k4."""
        return np.r_[self.distortion, np.zeros(8)][:8]

    def distort(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where the lens moves points of the plane at depth 1."""
        square = x * x + y * y
        scale = self._radial_scale(square)
        p1, p2 = (0, 0) if self.fisheye else self.coefficients[2:4]
        return (
            x * scale + 2 * p1 * x * y + p2 * (square + 2 * x * x),
            y * scale + 2 * p2 * x * y + p1 * (square + 2 * y * y),
        )

    @property
    def reach(self) -> float:
        """The radius at depth 1 up to which the lens model is_valid.

        Further out, its polynomial folds back, and would put points from outside the view into the image.
        """
        return float(self._radial_curve[0][-1])

    def _radial_scale(self, square: np.ndarray) -> np.ndarray:
        k = self.coefficients
        if self.fisheye:
            radius = np.maximum(np.sqrt(square), 1e-12)
            angle = np.arctan(radius)
            return angle / radius * np.polyval([*k[3::-1], 1], angle * angle)
        return np.polyval([k[4], k[1], k[0], 1], square) / np.polyval([*k[:4:-1], 1], square)

    @cached_property
    def _radial_curve(self) -> tuple[np.ndarray, np.ndarray]:
        """Radii before and after the lens, while the latter grow and can be in the image."""
        ideal = np.tan(np.radians(np.linspace(0, WIDEST_ANGLE, 2000)))
        distorted = ideal * self._radial_scale(ideal * ideal)
        centre = self.matrix[:2, 2]
        half = np.maximum(centre, np.subtract(self.size, centre)) if self.size else UNSIZED_MARGIN * centre
        corner = np.hypot(*(half / np.diag(self.matrix)[:2]))
        is_valid = (np.diff(distorted) > 0) & (distorted[:-1] < CORNER_MARGIN * corner)
        count = len(ideal) if is_valid.all() else is_valid.argmin() + 1
        return ideal[:count], distorted[:count]
