"""Each calibration format, parsed into a tree of keys and values. A tree may describe no camera."""

import base64
import json
import re
import tomllib
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import cv2
import numpy as np

Tree = dict[str, Any]

# The element types of OpenCV's storage.
OPENCV_TYPES = {"u": "u1", "c": "i1", "w": "<u2", "s": "<i2", "i": "<i4", "h": "<f2", "f": "<f4", "d": "<f8"}
JSON_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|//.*|/\*(?s:.*?)(?:\*/|\Z)')


def parse_toml(text: str) -> Tree:
    """Anipose, Pose2Sim and Caliscope."""
    # Caliscope's config.toml also holds each pair's relative pose, and a printed board with its own `units`.
    tables = tomllib.loads(text).items()
    return {key: value for key, value in tables if not re.fullmatch(r"stereo_\d+_\d+|charuco", key)}


def parse_json(text: str) -> Any:
    """Plain JSON, or OpenCV's, which may have comments and matrices in Base64."""

    def decoded(table: Tree) -> Tree:
        if isinstance(data := table.get("data"), str) and data.startswith("$base64$"):
            return table | {"data": _from_base64(data.removeprefix("$base64$"))}
        return table

    return json.loads(JSON_STRING_OR_COMMENT.sub(lambda found: found[1] or "", text), object_hook=decoded)


def _from_base64(text: str) -> list[float]:
    """OpenCV's binary form: 24 bytes that name the type, such as "1d", and then the numbers."""
    data = base64.b64decode(text)
    return np.frombuffer(data[24:], OPENCV_TYPES[data[:24].decode().strip()[-1]]).tolist()


def parse_xml(text: str) -> Tree:
    """OpenCV's storage, or a Tsai camera."""
    root = ElementTree.fromstring(text.lstrip())
    if root.find("Intrinsic") is not None and root.find("Geometry") is not None:
        return _tsai(root)
    return _xml_value(root) or {} if root.tag == "opencv_storage" else {}


def _xml_value(element: ElementTree.Element) -> Any:
    if len(element):
        return {
            f"_{n}" if child.tag == "_" else child.tag: _xml_value(child) for n, child in enumerate(element)
        }
    if element.get("type_id") == "binary":
        return _from_base64(element.text or "")
    words = [word.strip('"') for word in (element.text or "").split()]
    return words if len(words) > 1 else "".join(words)


def parse_yaml(text: str) -> Tree:
    """OpenCV's storage, which EasyMocap writes too."""
    # OpenCV's parser recurses, and would overflow the stack.
    if re.search(r"(?:[\[{][^\]}]*?){100}|(?:- +){100}", text):
        raise ValueError("it is nested too deeply")
    text = text.lstrip() if text.lstrip().startswith("%YAML") else f"%YAML:1.0\n{text}"
    storage = cv2.FileStorage()
    try:
        storage.open(f"{text}\n", cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    except cv2.error as error:
        place = re.search(r"\((\d+)\): ([^'\n]+)", str(error))
        raise ValueError(
            f"{place[2]}, near line {place[1]}" if place else "it is not OpenCV's YAML"
        ) from None
    return _yaml_value(storage.root()) if storage.root().isMap() else {}


def _yaml_value(node: cv2.FileNode) -> Any:
    if node.isMap():
        return {key: _yaml_value(node.getNode(key)) for key in node.keys()}  # noqa: SIM118
    if node.isSeq():
        return [_yaml_value(node.at(index)) for index in range(node.size())]
    return node.string() if node.isString() else int(node.real()) if node.isInt() else node.real()


def _tsai(root: ElementTree.Element) -> Tree:
    value = {key: float(text) for child in root for key, text in child.attrib.items()}
    focal = value["focal"]
    matrix = np.array([
        [focal * value["sx"] / value["dpx"], 0, value["cx"]],
        [0, focal / value["dpy"], value["cy"]],
        [0, 0, 1],
    ])  # fmt: skip
    x, y, z = (
        cv2.Rodrigues(axis * value[key])[0] for axis, key in zip(np.eye(3), ("rx", "ry", "rz"), strict=True)
    )
    # Tsai's polynomial removes distortion and OpenCV's adds it, so fit one to the other across the image.
    size, centre = np.array([value["width"], value["height"]]), matrix[:2, 2]
    bent = np.linspace(0, np.hypot(*np.maximum(centre, size - centre) / np.diag(matrix)[:2]), 50)
    ideal = bent * (1 + value["kappa1"] * (focal * bent) ** 2)
    k1, k2, k3 = np.linalg.lstsq(ideal[:, None] ** [3, 5, 7], bent - ideal)[0]
    return {
        "name": root.get("name"),
        "size": size,
        "matrix": matrix,
        "distortion": [k1, k2, 0, 0, k3],
        "rotation": z @ y @ x,
        "translation": [value["tx"], value["ty"], value["tz"]],
    }


def parse_matrices(text: str) -> Tree:
    """Plain 3×4 matrices, four or twelve numbers to a line. Titles and comments are skipped."""
    values: list[float] = []
    for number, line in enumerate(text.replace("−", "-").splitlines(), 1):
        line = re.sub(r"""[\[\]"']|#.*""", "", line).strip(" \t,;")
        words = re.split(r",?[;|\s]+", line)
        words = [word.replace(",", ".") for word in words] if len(words) > 1 else line.split(",")
        if 2 * sum(bool(re.match(r"[-+.]*\d", word)) for word in words) <= len(words):
            continue
        try:
            row = [float(word) for word in words]
        except ValueError:
            row = []
        if len(row) not in (4, 12):
            raise ValueError(
                f"line {number} is {line!r:.80}, and a row of a 3×4 matrix is four plain numbers"
            )
        values += row
    if len(values) % 12:
        raise ValueError(f"it has {len(values) // 4} rows, and each 3×4 matrix has 3")
    return _projections(np.reshape(values, (-1, 3, 4)))


def read_npy(path: Path) -> Tree:
    """3×4 matrices saved by NumPy."""
    matrices = np.load(path, mmap_mode="r")
    return _projections(matrices.reshape(-1, 3, 4)) if matrices.shape[-2:] == (3, 4) else {}


def _projections(matrices: np.ndarray) -> Tree:
    if len(matrices) == 1:
        return {"projection": matrices[0]}
    return {f"cam{number}": {"projection": matrix} for number, matrix in enumerate(matrices, 1)}
