"""Find the files of a calibration, and gather each camera's parts from them."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cv2

from gaitcore.base.errors import GaitError
from gaitcore.io.calibration import formats
from gaitcore.io.calibration.colmap import parse_colmap
from gaitcore.io.calibration.fields import Fields, holds_part, missing_parts, split_key
from gaitcore.io.files import list_folder, natural_key, reading, suffix

MAX_FILE_BYTES = 64 << 20  # COLMAP lists every feature point; other files take a few kilobytes
MAX_CAMERAS = 128  # the largest studios film with about a hundred
STRUCTURED: dict[str, Callable[[str], Any]] = {
    ".toml": formats.parse_toml,
    ".xml": formats.parse_xml,
    ".yml": formats.parse_yaml,
    ".yaml": formats.parse_yaml,
    ".json": formats.parse_json,
}
PLAIN = (".txt", ".csv", ".tsv", ".p", ".npy")
PARSE_ERRORS = (ValueError, SyntaxError, LookupError, ArithmeticError, EOFError, RecursionError, cv2.error)
EASYMOCAP_FILES, COLMAP_FILES = {"intri.yml", "extri.yml"}, {"cameras.txt", "images.txt"}
FORMATS = (
    "OpenCV XML or YAML, Anipose, Pose2Sim or Caliscope TOML, EasyMocap, COLMAP text, Tsai or 3×4 matrices"
)


def read_fields(path: Path) -> tuple[dict[str, Fields], dict[str, Any]]:
    """The parts of each complete camera by its name, and the `units` and `up` that the files state."""
    cameras: dict[str, Fields] = {}
    stated: dict[str, Any] = {}
    whole_rigs = []
    for file in _files(path):
        try:
            with reading(file):
                found = _cameras(_parse(file), _name_from_path(file, path), stated)
        except PARSE_ERRORS as error:
            if file != path and file.suffix.lower() in PLAIN and file.name.lower() not in COLMAP_FILES:
                continue  # notes and tables lie beside calibrations
            cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).strip()
            raise GaitError(f"{file} cannot be read as a calibration: {cause}; export it again") from None
        if sum(not missing_parts(fields) for fields in found.values()) > 1:
            whole_rigs.append(file.name)
        for name, fields in found.items():
            repeated = fields.keys() & cameras.get(name, {}).keys()
            if len(whole_rigs) > 1 or repeated & {"matrix", "rotation", "projection"}:
                raise GaitError(f"{path} holds more than one calibration, {file.name} for one; pass the file")
            cameras.setdefault(name, {}).update(fields)

    complete = {name: fields for name, fields in cameras.items() if not missing_parts(fields)}
    # Tools keep the lenses of cameras that are not in the rig, but a pose with no lens is a mistake.
    for name, fields in cameras.items():
        if name not in complete and ("translation" in fields or ("matrix" in fields and not complete)):
            raise GaitError(
                f"{path}: camera {name} has no {' or '.join(missing_parts(fields))}; "
                "pass a file or folder with both the intrinsics and the extrinsics"
            )
    if not complete:
        raise GaitError(f"{path} describes no camera; pass {FORMATS}")
    if len(complete) > MAX_CAMERAS:
        raise GaitError(f"{path} describes {len(complete)} cameras; keep at most {MAX_CAMERAS}")
    return complete, stated


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise GaitError(f"{path}: no such calibration file or folder")
    path = next((model for model in (path / "sparse/0", path / "sparse") if model.is_dir()), path)
    if path.name in ("cameras.bin", "images.bin") or (
        (path / "cameras.bin").exists() and not (path / "cameras.txt").exists()
    ):
        raise GaitError(
            f"{path} is a binary COLMAP model; "
            "write it as text with `colmap model_converter --output_type TXT`"
        )
    if path.is_dir():
        known = (*STRUCTURED, *PLAIN)
        folders = [path, *(path / name for name in list_folder(path)[1])]
        files = [
            folder / name for folder in folders for name in list_folder(folder)[0] if suffix(name) in known
        ]
    else:
        pair = next((pair for pair in (EASYMOCAP_FILES, COLMAP_FILES) if path.name.lower() in pair), None)
        files = [file for file in path.parent.iterdir() if file.name.lower() in pair] if pair else [path]
    if any(file.name.lower() == "images.txt" for file in files):
        files = [file for file in files if file.name.lower() in COLMAP_FILES] or files
    return sorted(files, key=lambda file: natural_key(str(file)))


def _text(file: Path) -> str:
    if not file.is_file() or file.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"it is no file of under {MAX_FILE_BYTES >> 20} MB")
    data = file.read_bytes()
    return "\n".join(data.decode(json.detect_encoding(data), "replace").splitlines())


def _parse(file: Path) -> Any:
    if file.suffix.lower() == ".npy":
        return formats.read_npy(file)
    if file.name.lower() in COLMAP_FILES:
        pair = {other.name.lower(): other for other in file.parent.iterdir()}
        if pair.keys() >= COLMAP_FILES:
            is_first = file.name.lower() == "cameras.txt"
            return parse_colmap(_text(file), _text(pair["images.txt"])) if is_first else {}
    return STRUCTURED.get(file.suffix.lower(), formats.parse_matrices)(_text(file))


def _name_from_path(file: Path, root: Path) -> str:
    """`cam1/config.xml` and `intr_cam1.xml` both describe cam1."""
    generic = (
        r"(?:in|ex)tr(?:i|insics?)?|calib(?:ration)?|config|param(?:eter)?s|projection|camera(?![\W_]*\d)"
    )
    name = re.sub(rf"(?<![a-z])(?:{generic})(?![a-z])", "", file.stem, flags=re.IGNORECASE).strip("_- .")
    namesakes = root.is_dir() and file.parent != root and len(list(root.glob(f"*/{file.name}"))) > 1
    by_kind = re.match("(in|ex)tr", file.parent.name, re.IGNORECASE)
    return name if name and (by_kind or not namesakes) else file.absolute().parent.name


def _cameras(tree: Any, name: str, stated: dict[str, Any]) -> dict[str, Fields]:
    cameras: dict[str, Fields] = {}
    for label, fields in _tables(tree, name, stated):
        if label in cameras and cameras[label].keys() & fields.keys() & {"matrix", "projection"}:
            raise ValueError(f"two cameras are called {label}")
        cameras.setdefault(label, {}).update(fields)
    return cameras


def _tables(tree: Any, name: str, stated: dict[str, Any]) -> Iterator[tuple[str, Fields]]:
    """Each camera's parts in a tree, whether it has a table of its own or its name in the keys."""
    if isinstance(tree, list):
        tree = {f"cam{number}": item for number, item in enumerate(tree, 1) if isinstance(item, dict)}
    if not isinstance(tree, dict) or tree.get("ignore") is True:
        return
    labels = (tree.get(key) for key in ("name", "camera_name", "cam_id", "port"))
    name = next((str(label) for label in labels if label not in (None, "")), name)
    found: dict[str, Fields] = {}
    for key, value in tree.items():
        if isinstance(value, dict) and "data" in value:
            value = value["data"]  # an OpenCV matrix
        if key.lower() in ("units", "up"):
            stated[key.lower()] = value
        elif isinstance(value, dict) or (isinstance(value, list) and value and isinstance(value[0], dict)):
            yield from _tables(value, name if split_key(key) else key, stated)
        elif (split := split_key(key)) and holds_part(split, value):
            found.setdefault(split[1] or name, {})[split[0]] = value
    # An image size that is given once holds for all the cameras beside it.
    shared = {
        part: value for part, value in found.get(name, {}).items() if part in ("size", "width", "height")
    }
    yield from ((label, shared | fields) for label, fields in found.items())
