"""Read the calibration of one camera or a rig, into metres with +Z up."""

import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2

from gaitcore.base.errors import GaitError
from gaitcore.geometry.camera import Camera
from gaitcore.io.calibration.fields import make_camera
from gaitcore.io.calibration.files import read_fields
from gaitcore.io.calibration.world import to_world
from gaitcore.io.files import StrPath

__all__ = ["Calibration", "load_calibration"]


@dataclass(frozen=True)
class Calibration:
    """Cameras in one world: metres, +Z up, and the floor at height 0.

    Attributes
    ----------
    cameras
        In the order of the file.
    source
        What errors call the calibration.
    """

    cameras: tuple[Camera, ...]
    source: str = "the calibration"

    @property
    def names(self) -> list[str]:
        """The cameras' names, in order."""
        return [camera.name for camera in self.cameras]

    def find(self, name: str) -> Camera | None:
        """Look a camera up.

        Parameters
        ----------
        name
            Its name; or one that holds its number, if no other camera's does. `Cam_01` finds `cam1` and `1`.

        Returns
        -------
        Camera or None
        """
        for spell in (str, _plain, _number):
            found = [camera for camera in self.cameras if spell(camera.name) == spell(name)]
            if len(found) == 1 and spell(name):
                return found[0]
        return None

    def camera(self, name: str | None = None) -> Camera:
        """Choose a camera.

        Parameters
        ----------
        name
            As for `find`. It may be left out if there is only one.

        Returns
        -------
        Camera

        Raises
        ------
        GaitError
            If there is no such camera. The message lists the names.
        """
        if name is None and len(self.cameras) == 1:
            return self.cameras[0]
        if name is not None and (camera := self.find(str(name))):
            return camera
        problem = "several cameras" if name is None else f"no camera {name!r}"
        raise GaitError(f"{self.source} has {problem}; pass one of {', '.join(self.names)} as the camera")

    def save(self, path: StrPath) -> None:
        """Write Anipose's TOML layout, with the units and the up axis stated.

        Parameters
        ----------
        path
            The file, which is replaced if it exists.
        """
        lines = []
        for index, camera in enumerate(self.cameras):
            table = {
                "name": camera.name,
                **({"size": list(camera.size)} if camera.size else {}),
                "matrix": camera.matrix.tolist(),
                "distortions": camera.distortion.tolist(),
                "rotation": cv2.Rodrigues(camera.rotation)[0].ravel().tolist(),
                "translation": camera.translation.tolist(),
                "fisheye": camera.fisheye,
            }
            lines += [f"[cam_{index}]"]
            lines += [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in table.items()]
        lines += ["[metadata]", 'units = "m"', 'up = "+z"', ""]
        Path(path).write_text("\n".join(lines), encoding="utf-8")


def load_calibration(
    path: StrPath | Calibration,
    units: str | float | None = None,
    up: str | Sequence[float] | None = None,
    floor: float = 0.0,
) -> Calibration:
    """Read a calibration file, or a folder with a file for each camera. A Calibration passes through.

    Parameters
    ----------
    path
        OpenCV, Anipose, Pose2Sim, Caliscope, EasyMocap, COLMAP or Tsai files, or 3×4 matrices.
    units
        "m", "cm", "mm", "in", "ft", or the metres in one unit.
    up
        An axis, such as "z" or "-y", or a vector. It and `units` may be left out if the file states them,
        or if only one choice puts the cameras at a plausible height.
    floor
        The floor's height along `up`, in the file's units.

    Returns
    -------
    Calibration
        The cameras that have a pose, in metres with +Z up.

    Raises
    ------
    GaitError
        If the files cannot be read, or their units and up axis are ambiguous.

    Examples
    --------
    >>> from gaitcore import simulate
    >>> Calibration(tuple(simulate.camera_ring(3))).save("rig.toml")
    >>> load_calibration("rig.toml").names
    ['cam1', 'cam2', 'cam3']
    """
    if isinstance(path, Calibration):
        return path
    described, stated = read_fields(Path(path))
    try:
        cameras = [make_camera(name, fields) for name, fields in described.items()]
        units = stated.get("units") if units is None else units
        projections = all("matrix" not in fields for fields in described.values())
        cameras = to_world(cameras, units, stated.get("up") if up is None else up, floor, projections)
    except GaitError as error:
        raise GaitError(f"{path}: {error}") from None
    return Calibration(tuple(cameras), str(path))


def _plain(name: str) -> str:
    """Without case, separators or leading zeros. macOS spells accents in file names as separate marks."""
    name = unicodedata.normalize("NFC", name)
    return re.sub(r"[\W_]|(?<!\d)0+(?=\d)", "", name.casefold())


def _number(name: str) -> str:
    numbers = re.findall(r"\d+", name)
    return _plain(numbers[0]) if len(numbers) == 1 else ""
