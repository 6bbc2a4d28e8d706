"""What calibration tools call each part of a camera, and the camera that the parts make."""

import re
from typing import Any

import cv2
import numpy as np

from gaitcore.base.errors import GaitError
from gaitcore.geometry.camera import Camera

Fields = dict[str, Any]

# Matched without regard to case or to separators between words.
SPELLINGS = {
    "projection": "projection matrix|projection|p",
    "matrix": "camera matrix|intrinsics? matrix|intrinsics?|matrix|mtx|k|m",
    "distortion": "dist(?:ortions?)? coef(?:f?s?|ficients)|distortions?|dist|d",
    "pose": "extrinsics? matrix|extrinsics?|rt",
    "rotation": "rotation (?:matrix|vectors?|values)|rotation|r vecs?|r mat|rot|r",
    "translation": "translation (?:matrix|vectors?|values)|translation|t vecs?|trans|t",
    "size": "image size|size|resolution",
    "width": "image width|width|w",
    "height": "image height|height|h",
    "fisheye": "fisheye model|fisheye|distortion model",
}
ROTATION_TOLERANCE = 0.01  # lets a matrix printed to three decimals pass as a rotation


def split_key(key: str) -> tuple[str, str] | None:
    """The part that a key holds and the camera it names, if any: `K_7` is ("matrix", "7")."""
    for form in ("(?:{})()", r"(?:{})(?:[_-]|(?=\d))(.+)", "(.+?)[_-](?:{})"):
        for part, words in SPELLINGS.items():
            if match := re.fullmatch(form.format(words.replace(" ", "[ _-]?")), key, re.IGNORECASE):
                return part, match[1]
    return None


def holds_part(key: tuple[str, str], value: Any) -> bool:
    """Whether the value under a `split_key` is meant as that part of a camera.

    A camera that was not calibrated has nulls, and `rotation_count = 1` is no rotation of a camera "count".
    """
    part, camera = key
    if value is None or (isinstance(value, str | list) and value in ("null", "None", [])):
        return False
    return not camera or part in ("width", "height", "fisheye") or not isinstance(value, str | int | float)


def missing_parts(fields: Fields) -> list[str]:
    """What `fields` lack to make a camera."""
    if "projection" in fields and "matrix" not in fields:
        return []
    needed = ["matrix"] if "pose" in fields else ["matrix", "rotation", "translation"]
    return [part for part in needed if part not in fields]


def make_camera(name: str, fields: Fields) -> Camera:
    """Check the parts and join them. The camera is still in the file's units and axes."""

    def numbers(part: str, *counts: int) -> np.ndarray:
        try:
            values = np.array(fields[part], float).ravel()
        except TypeError, ValueError, OverflowError:
            values = np.array([np.nan])
        if len(values) not in counts or not (np.abs(values) < 1e15).all():
            wanted = " or ".join(map(str, counts))
            raise GaitError(f"camera {name}: its {part} is {fields[part]!s:.80}; it must be {wanted} numbers")
        return values

    if "matrix" not in fields:
        matrix, rotation, translation = _decompose(name, numbers("projection", 12).reshape(3, 4))
    else:
        matrix = numbers("matrix", 9).reshape(3, 3)
        if "rotation" in fields and "translation" in fields:
            rotation, translation = numbers("rotation", 3, 9), numbers("translation", 3)
        else:
            pose = numbers("pose", 12, 16).reshape(-1, 4)
            rotation, translation = pose[:3, :3], pose[:3, 3]
    rotation = cv2.Rodrigues(rotation)[0] if rotation.size == 3 else rotation.reshape(3, 3)
    if np.abs(rotation @ rotation.T - np.eye(3)).max() > ROTATION_TOLERANCE:
        raise GaitError(f"camera {name}: {rotation.round(3).tolist()} is no rotation; export it again")
    if np.linalg.det(rotation) < 0:
        raise GaitError(
            f"camera {name}: its rotation mirrors, so the world or the camera has left-handed axes; "
            "export both right-handed, as OpenCV has them"
        )
    if min(matrix[0, 0], matrix[1, 1]) < 1 or not np.allclose([matrix[1, 0], *matrix[2]], [0, 0, 0, 1]):
        raise GaitError(
            f"camera {name}: its matrix is {matrix.round(2).tolist()}; "
            "it must be [[fx, skew, cx], [0, fy, cy], [0, 0, 1]] in pixels"
        )

    fisheye = str(fields.get("fisheye")).lower() in ("true", "1", "1.0", "fisheye", "equidistant")
    distortion = np.zeros(4 if fisheye else 5)
    if "distortion" in fields:
        distortion = numbers("distortion", 4, 5, 8, 12, 14)
    if distortion[4 if fisheye else 8 :].any():
        raise GaitError(
            f"camera {name}: {len(distortion)} distortion terms, and the lens models take 8, or 4 for a "
            "fisheye; calibrate without thin-prism and tilt terms"
        )

    size = None
    if "size" in fields or {"width", "height"} <= fields.keys():
        width, height = (
            numbers("size", 2) if "size" in fields else [*numbers("width", 1), *numbers("height", 1)]
        )
        size = (int(width), int(height)) if min(width, height) >= 1 else None
    return Camera(name, size, matrix, rotation, translation, distortion[: 4 if fisheye else 8], fisheye)


def _decompose(name: str, projection: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Intrinsics, rotation and translation of a 3×4 matrix of any scale and sign."""
    if np.linalg.matrix_rank(projection[:, :3]) < 3:
        raise GaitError(f"camera {name}: its 3×4 matrix is singular; it must be a perspective camera's")
    projection = projection * np.sign(np.linalg.det(projection[:, :3])) / np.linalg.norm(projection[2, :3])
    matrix, rotation = cv2.RQDecomp3x3(projection[:, :3])[1:3]
    signs = np.sign(np.diag(matrix))
    matrix, rotation = matrix * signs, signs[:, None] * rotation
    return matrix, rotation, np.linalg.solve(matrix, projection[:, 3])
