"""Walking trajectory fitting (WTF): barycentres, a line for each cycle, and merging (Eq. 2-3, Algorithm 1).

The paper fits lines in the image, where perspective flattens a 45° walk to a slope of 6°. Here the
barycentres are first put on the ground, and both coordinates are regressed on time. That gives the line
its direction too, and unlike total least squares it is not pulled towards the camera by noise in depth.
A view drifts along a straight walk near the camera, so merging watches the view, not the heading alone.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gaitcore.freeview.regression import velocity
from gaitcore.geometry.camera import Camera, pinhole_matrix
from gaitcore.geometry.image_size import fit_to_images
from gaitcore.tracks.silhouettes import Silhouettes

MERGE_DEGREES = 15.0  # the paper's threshold
DEFAULT_FOV = 50.0  # degrees across the image's width: a camcorder, or a surveillance lens of middle length
# A wrong stature scales the whole path about the camera, which changes no view.
STATURE_M = 1.7
# The crown, the barycentre and the lowest pixel: their heights, and how far each is trusted. The lowest
# pixel jumps from foot to foot.
LANDMARK_HEIGHTS_M = STATURE_M * np.array([1, 0.55, 0])
LANDMARK_WEIGHTS = np.array([1, 1, 0.25])


def ground_path(
    silhouettes: Silhouettes, camera: Camera | None, fov: float | None, source: str
) -> np.ndarray:
    """Where the person stands in each frame, seen from above.

    Parameters
    ----------
    silhouettes
        Frames of whole pictures, not crops.
    camera, fov
        The calibrated camera; without one, the degrees across the picture of a level camera.
    source
        What errors call the recording.

    Returns
    -------
    numpy.ndarray
        (n, 2) metres from the camera; NaN where it moved by an unknown amount.

    Raises
    ------
    GaitError
        If the pictures are not of the calibrated size.
    """
    x, (shift_x, shift_y) = silhouettes.centres[:, 0], silhouettes.camera_shifts.T
    width, height = silhouettes.image_sizes[0].tolist()
    if camera is None:
        focal, _, middle = pinhole_matrix((width, height), fov or DEFAULT_FOV)[0].tolist()
        places = (x + complex(-middle, focal)) * (STATURE_M / silhouettes.heights)
        if np.count_nonzero(shift_x):  # a camera that pans to the right moves the background to the left
            places *= np.exp(1j / focal * shift_x)
        return places.view(float).reshape(-1, 2)
    camera = fit_to_images(camera, (width, height), source)
    rows = [silhouettes.boxes[:, 1] - 0.5, silhouettes.centres[:, 1], silhouettes.boxes[:, 3] - 0.5]
    rays = np.stack([camera.rays(np.nan_to_num(np.stack([x - shift_x, y - shift_y], 1))) for y in rows])
    rays /= np.linalg.norm(rays[..., :2], axis=2, keepdims=True)
    # A landmark's ray has the slope (its height - the camera's) / range. Least squares gives 1 / range.
    rise = LANDMARK_HEIGHTS_M - camera.centre[2]
    inverse_range = (LANDMARK_WEIGHTS * rise) @ rays[..., 2] / (LANDMARK_WEIGHTS @ rise**2)
    return rays[1, :, :2] / np.where(np.isnan(shift_x), np.nan, inverse_range.clip(1e-3))[:, None]


class Line(NamedTuple):
    """A straight walk at a steady speed."""

    view: float  # 0-360, at its middle
    heading: float  # degrees
    speed: float  # metres a frame


def fit_line(path: np.ndarray, frames: np.ndarray) -> Line:
    """The steady straight walk that is nearest to `path` (n, 2) (Eq. 3)."""
    x, y = velocity(np.asarray(path, float), np.asarray(frames, np.int64))
    right, ahead = path[len(path) // 2].tolist()
    heading = math.degrees(math.atan2(y, x))
    return Line((math.degrees(math.atan2(-ahead, -right)) - heading) % 360, heading, math.hypot(x, y))


def turn(first: float, second: float) -> float:
    """The angle from one direction to another, from −180 to 180."""
    return (second - first + 180) % 360 - 180


def merge(lines: Sequence[Line]) -> list[range]:
    """Group the lines of successive cycles (Algorithm 1).

    A group ends at a turn that changes the view by the threshold, or when the view has drifted so far that
    a cycle would lie further than the threshold from the middle.
    """
    starts, low, high, drift = [0], 0.0, 0.0, 0.0
    for index, (before, line) in enumerate(pairwise(lines), 1):
        change = turn(before.view, line.view)
        drift += change
        low, high = min(low, drift), max(high, drift)
        turned = min(abs(change), abs(turn(before.heading, line.heading))) >= MERGE_DEGREES
        if turned or high - low >= 2 * MERGE_DEGREES:
            starts.append(index)
            low = high = drift = 0.0
    return [range(*ends) for ends in pairwise([*starts, len(lines)])]
