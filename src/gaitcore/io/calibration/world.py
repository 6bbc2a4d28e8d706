"""Bring cameras from a file's units and axes into metres with +Z up."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gaitcore.base.errors import GaitError
from gaitcore.geometry.camera import Camera

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
AXES = {sign + name: float(sign + "1") * np.eye(3)["xyz".index(name)] for name in "zyx" for sign in "+-"}
LOWEST_CAMERA_M = 0.15  # a camera on a floor stand
HIGHEST_CAMERA_M = (0.6, 12.0)  # the highest of a rig stands between a table and a mast
STEEPEST_UPWARD = 0.35  # sine of 20°: a camera that films walkers does not look at the ceiling
UPRIGHT = 0.25  # sine of 15°: how far from level a camera's image rows are, on average
CONVERGENT = 0.03  # the squared sine of 10°: optical axes that spread less are parallel, and meet nowhere
WIDEST_RIG_M = 150.0  # further from the origin, a person is a few pixels tall


def to_world(
    cameras: list[Camera],
    units: str | float | None,
    up: str | Sequence[float] | None,
    floor: float,
    may_be_mirrored: bool = False,
) -> list[Camera]:
    """Rescale and turn the world. What is None is inferred, if only one choice is plausible.

    A 3×4 matrix does not say whether its world is right-handed, so cameras made from one `may_be_mirrored`.
    """
    if not np.isfinite(floor):
        raise GaitError(f"the floor's height is {floor}; it must be a number")
    scales = (
        {name: METRES[name] for name in ("m", "cm", "mm")} if units is None else {str(units): _scale(units)}
    )
    axes = AXES if up is None else {str(up): _axis(up)}
    readings = {
        f"units={unit!r}, up={name!r}": [_moved(camera, scale, axis, floor) for camera in cameras]
        for unit, scale in scales.items()
        for name, axis in axes.items()
    }
    if may_be_mirrored:
        readings = {name: _right_handed(moved) for name, moved in readings.items()}
    if len(readings) == 1:
        return readings.popitem()[1]
    plausible = {name: moved for name, moved in readings.items() if _is_plausible(moved)}
    # A camera on its side makes a wall look like the floor, so only upright cameras settle the axis.
    settled = {name: moved for name, moved in plausible.items() if up is not None or _is_upright(moved)}
    if len(settled) == 1:
        return settled.popitem()[1]
    if plausible:
        choices = " or ".join(
            f"{name} (cameras up to {max(camera.centre[2] for camera in moved):.1f} m high)"
            for name, moved in (settled or plausible).items()
        )
        raise GaitError(f"its units and up axis are not stated, and cannot be told; pass {choices}")
    places = ", ".join(f"{c.name} at {(c.centre.round(2) + 0).tolist()}" for c in cameras[:3])
    raise GaitError(
        f"no choice of units and up axis puts the cameras at a plausible height ({places}); pass units "
        "(m, cm, mm) and up (such as z or -y), and if the origin is not on the floor, the floor's height too"
    )


def _scale(units: Any) -> float:
    try:
        scale = METRES.get(str(units).strip().lower()) or float(units)
    except TypeError, ValueError:
        scale = 0.0
    if not 1e-9 < scale < 1e9:
        raise GaitError(f"the units are {units!r}; pass one of {', '.join(METRES)}, or the metres in a unit")
    return scale


def _axis(up: Any) -> np.ndarray:
    if isinstance(up, str):
        name = up.strip().lower().replace("−", "-")
        if (axis := AXES.get(name, AXES.get("+" + name))) is not None:
            return axis
    try:
        vector = np.array(up.split(",") if isinstance(up, str) else up, float)
    except TypeError, ValueError:
        vector = np.zeros(0)
    if vector.shape != (3,) or not 0 < np.linalg.norm(vector) < np.inf:
        raise GaitError(f"the up axis is {up!r}; pass one of {', '.join(AXES)}, or a vector of three numbers")
    return vector / np.linalg.norm(vector)


def _moved(camera: Camera, scale: float, up: np.ndarray, floor: float) -> Camera:
    """The world turns and is never mirrored, so left stays left. X is kept unless it points up."""
    across = np.cross(up, AXES["+x" if abs(up[0]) < 0.9 else "+y"])
    across /= np.linalg.norm(across)
    axes = np.stack([np.cross(across, up), across, up], axis=1)
    translation = scale * (camera.translation + camera.rotation @ up * floor)
    return replace(camera, rotation=camera.rotation @ axes, translation=translation)


def _right_handed(cameras: list[Camera]) -> list[Camera]:
    """Reverse X if the matrices were of a left-handed world.

    Such a matrix decomposes into a camera that is upside down and faces away from the scene.
    """
    forward = np.array([camera.rotation[2] for camera in cameras])
    centres = np.array([camera.centre for camera in cameras])
    across = np.eye(3) - forward[:, :, None] * forward[:, None]
    if np.linalg.eigvalsh(across.mean(axis=0))[0] > CONVERGENT:
        meeting = np.linalg.solve(across.sum(axis=0), np.einsum("nij,nj->i", across, centres))
        faces_away = np.median(((meeting - centres) * forward).sum(axis=1)) < 0
    else:
        faces_away = np.median(forward[:, 2]) > 0 or np.median([c.rotation[1, 2] for c in cameras]) > 0.99
    upside_down_or_sideways = np.median([camera.rotation[1, 2] for camera in cameras]) > -UPRIGHT
    if not (faces_away and upside_down_or_sideways):
        return cameras
    return [replace(c, rotation=c.rotation * [1, -1, -1], translation=-c.translation) for c in cameras]


def _is_plausible(cameras: list[Camera]) -> bool:
    centres = np.array([camera.centre for camera in cameras])
    return bool(
        centres[:, 2].min() >= LOWEST_CAMERA_M
        and HIGHEST_CAMERA_M[0] <= centres[:, 2].max() <= HIGHEST_CAMERA_M[1]
        and np.abs(centres).max() <= WIDEST_RIG_M
        and all(camera.rotation[2, 2] <= STEEPEST_UPWARD for camera in cameras)
    )


def _is_upright(cameras: list[Camera]) -> bool:
    right, down, _ = np.array([camera.rotation[:, 2] for camera in cameras]).T
    return bool(np.median(np.abs(right)) <= UPRIGHT and np.median(down) < 0)
