"""COLMAP's text model: cameras.txt holds the lenses, and images.txt the poses.

images.txt gives each image's pose in the world, so rigs.txt and frames.txt add nothing.
"""

import re
from typing import Any

import cv2
import numpy as np

# For each model: how many focal lengths come before the principal point, and how many distortion terms after.
MODELS = {
    "SIMPLE_PINHOLE": (1, 0), "PINHOLE": (2, 0), "SIMPLE_RADIAL": (1, 1), "RADIAL": (1, 2), "OPENCV": (2, 4),
    "FULL_OPENCV": (2, 8), "SIMPLE_FISHEYE": (1, 0), "FISHEYE": (2, 0), "SIMPLE_RADIAL_FISHEYE": (1, 1),
    "RADIAL_FISHEYE": (1, 2), "OPENCV_FISHEYE": (2, 4),
}  # fmt: skip
# Images whose centres are closer than this share of the model's extent, and whose rotation matrices differ by
# less than this, were taken by one fixed camera.
SAME_POSE = 0.05


def parse_colmap(cameras: str, images: str) -> dict[str, Any]:
    """The parts of each camera by its name, from the two files' text. Bad text raises ValueError."""
    lenses = {row[0]: row for row in _rows(cameras)}
    # An image's line has ten fields or more and ends in a name; the line of its points ends in a number.
    rows = [row for row in _rows(images) if len(row) >= 10 and not re.fullmatch(r"-?\d+", row[-1])]
    if not rows:
        return {}
    rotations = np.array([_rotation(*map(float, row[1:5])) for row in rows])
    translations = np.array([row[5:8] for row in rows], float)
    centres = -np.einsum("nij,ni->nj", rotations, translations)
    extent = max(np.ptp(centres, axis=0).max(), np.abs(centres).max() / 2, 1e-9)
    poses = np.c_[centres / extent, rotations.reshape(-1, 9)]
    tree: dict[str, Any] = {}
    for index, name in enumerate(_camera_names([" ".join(row[9:]) for row in rows], poses)):
        if name not in tree:
            pose = {"rotation": rotations[index], "translation": translations[index]}
            tree[name] = {"name": name, **_lens(lenses[rows[index][8]]), **pose}
    return {f"camera {number}": camera for number, camera in enumerate(tree.values())}


def _camera_names(paths: list[str], poses: np.ndarray) -> list[str]:
    """Each image's camera: the part of its path that makes the fewest groups with one pose each."""
    parts = [re.sub(r"\.\w+$", "", path).replace("\\", "/").split("/") for path in paths]
    levels = [[path[level] for path in parts] for level in range(-min(map(len, parts)), 0)]
    folders = [names for names in levels[:-1][::-1] if len(set(names)) > 1]
    whole = [["_".join(path[:-1]) for path in parts]] if len(folders) > 1 else []
    # cam1_0001.jpg and cam1_0002.jpg are frames of one camera.
    unnumbered = [re.sub(r"(?<=\d)[-_ .]+\w*\d$", "", name) for name in levels[-1]]
    stems = [unnumbered] if len(set(unnumbered)) < len(set(levels[-1])) else []

    def has_one_pose_each(names: list[str]) -> bool:
        _, first, group = np.unique(names, return_index=True, return_inverse=True)
        return bool(np.abs(poses - poses[first[group]]).max() < SAME_POSE)

    fitting = filter(has_one_pose_each, [*folders, *whole, levels[-1], *stems])
    return min(fitting, key=lambda names: len(set(names)), default=["_".join(path) for path in parts])


def _rotation(real: float, *axis: float) -> np.ndarray:
    """A quaternion's matrix."""
    sine = np.linalg.norm(axis)
    return cv2.Rodrigues(np.multiply(axis, 2 * np.arctan2(sine, real) / (sine or 1)))[0]


def _lens(row: list[str]) -> dict[str, Any]:
    _, model, width, height, *words = row
    if model not in MODELS:
        raise ValueError(f"the camera model {model} is none of {', '.join(MODELS)}")
    focals, terms = MODELS[model]
    if len(words) != focals + 2 + terms:
        raise ValueError(f"a {model} camera has {focals + 2 + terms} parameters, not {len(words)}")
    values = [float(word) for word in words]
    # COLMAP puts the middle of the first pixel at (0.5, 0.5).
    x, y = values[focals] - 0.5, values[focals + 1] - 0.5
    return {
        "size": [width, height],
        "matrix": [[values[0], 0, x], [0, values[focals - 1], y], [0, 0, 1]],
        "distortion": values[focals + 2 :] + [0] * (4 - terms),
        "fisheye": "FISHEYE" in model,
    }


def _rows(text: str) -> list[list[str]]:
    return [row for line in text.splitlines() if (row := line.split()) and not row[0].startswith("#")]
