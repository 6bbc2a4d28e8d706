"""Find the walks in a data set's tree, and label each from its path. Known layouts are in layouts.toml."""

import os
import re
import tomllib
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.resources import files as package_files
from itertools import pairwise
from typing import Any

from gaitcore.base.errors import GaitError
from gaitcore.io import levels
from gaitcore.io.files import (
    ARRAY_SUFFIXES,
    IMAGE_SUFFIXES,
    VIDEO_SUFFIXES,
    FileError,
    StrPath,
    list_folder,
    natural_key,
    suffix,
)
from gaitcore.io.images import page_count, read_image
from gaitcore.io.masks import read_energy
from gaitcore.io.sources import FEWEST_FRAMES, mask_file

# What a tree is read as when it fits no known layout.
OWN_LAYOUT = "person/condition[/camera]"
OWN_PATTERN = re.compile(r"(?P<person>[^/]+)(/(?P<condition>[^/]+)(/(?P<camera>[^/]+)(/.+)?)?)?", re.DOTALL)
LAYOUT_SAMPLE = 100  # about this many recordings are tried against each layout
MAX_DEPTH = 8  # deeper than any layout; it also ends a loop of links
SMALLEST_VIEW_STEP = 5  # folders numbered more closely are cameras or takes, not angles
ENERGY_GREY_SHARE = 0.36  # resized masks stay under 0.3, and most energy images are over 0.5


@dataclass(frozen=True, slots=True)
class Entry:
    """One recording of a data set, and what its path says about it."""

    path: str
    person: str
    condition: str = ""  # the walk's name, such as "nm-01"
    camera: str = ""  # the camera's or the view's name, such as "090"
    view: float | None = None  # degrees, if the name is an angle
    fps: float | None = None  # if the layout states it


@dataclass(frozen=True)
class Tree:
    """A data set's recordings, in natural order."""

    root: str
    layout: str
    entries: list[Entry]
    strays: list[str]  # paths that look like recordings but do not fit the layout

    def rigs(self) -> Tree:
        """The same tree with the cameras of each person/condition folder taken as one recording."""

        def walk_folder(path: str) -> str:
            return "/".join([self.root, *path.removeprefix(self.root).split("/")[1:3]])

        merged = (
            Entry(walk_folder(entry.path), entry.person, entry.condition) if entry.camera else entry
            for entry in self.entries
        )
        return replace(self, entries=list(dict.fromkeys(merged)))


def find_walks(root: StrPath) -> Tree:
    """List a data set's recordings, and label each from its path. No walk is read.

    Parameters
    ----------
    root
        A public set as it is distributed or as OpenGait leaves it, or a folder with one for each person.

    Raises
    ------
    FileError
        If the folder cannot be listed, or holds no recording.
    """
    root = os.fspath(root).rstrip("/") or "/"
    recordings = _recordings(root)
    layouts = tomllib.loads(package_files("gaitcore.io").joinpath("layouts.toml").read_text("utf-8"))
    for name, layout in layouts.items():
        sample = dict(list(recordings.items())[:: len(recordings) // LAYOUT_SAMPLE + 1])
        entries, strays = _label(root, sample, layout)
        if len(entries) > len(strays):
            return Tree(root, name, *_label(root, recordings, layout))
    inside = {path: name for path, name in recordings.items() if "/" in path or path == name}
    entries = [_entry(f"{root}/{path}", OWN_PATTERN.fullmatch(name)) for path, name in inside.items()]
    if not entries:
        raise FileError(
            f"{root}: no walks in it; give a folder with a folder for each person, "
            "which holds that person's videos, array files or folders of masks"
        )
    strays = [f"{root}/{path}" for path in recordings if path not in inside]
    return Tree(root, OWN_LAYOUT, _with_views(entries), strays)


def _label(root: str, recordings: dict[str, str], layout: dict[str, Any]) -> tuple[list[Entry], list[str]]:
    """The entries that fit a layout of layouts.toml, and the paths that do not."""
    patterns = [re.compile(f"(?:.*/)?(?:{pattern})", re.IGNORECASE) for pattern in layout["walks"]]
    other = re.compile(layout.get("other", "(?!)"), re.IGNORECASE)
    entries, strays = [], []
    for path, name in recordings.items():
        if other.fullmatch(name):
            continue
        if match := next(filter(None, (pattern.fullmatch(name) for pattern in patterns)), None):
            entries.append(_entry(f"{root}/{path}", match, layout.get("fps")))
        else:
            strays.append(f"{root}/{path}")
    return entries, strays


def _entry(path: str, match: Any, fps: float | None = None) -> Entry:
    labels = match.groupdict("")
    view = labels.get("view")
    camera = f"{int(view):03}" if view else labels.get("camera", "")
    person = unicodedata.normalize("NFC", labels["person"] + labels.get("tag", ""))  # as a gallery spells it
    return Entry(path, person, labels["condition"], camera, float(view) if view else None, fps)


def _with_views(entries: list[Entry]) -> list[Entry]:
    """Take the cameras' names as views if, together, they can only be angles."""
    # In ana/walk1/walk1.pkl, the file's name is no camera.
    entries = [replace(entry, camera="") if entry.camera == entry.condition else entry for entry in entries]
    cameras = {entry.camera for entry in entries} - {""}
    if not cameras or not all(re.fullmatch(r"[0-9]{1,3}(\.[0-9]+)?", camera) for camera in cameras):
        return entries
    views = sorted({float(camera) for camera in cameras})
    if not 15 <= views[-1] <= 360 or any(b - a < SMALLEST_VIEW_STEP for a, b in pairwise(views)):
        return entries
    return [replace(entry, view=float(entry.camera)) if entry.camera else entry for entry in entries]


def _recordings(root: str) -> dict[str, str]:
    """Each recording's path from `root`, and that path without a file's ending."""
    folders = list(_folders(root, "", 0))
    whole_walks = _are_whole_walks([f"{root}/{at}{image}" for at, _, image, count in folders if count and at])
    found = {}
    for at, files, _, images in folders:
        if images and whole_walks:
            files = [name for name in list_folder(f"{root}/{at}")[0] if suffix(name) in IMAGE_SUFFIXES]
        elif at and (images >= FEWEST_FRAMES or (images and not files)):
            found[at[:-1]] = at[:-1]
            continue
        found |= {at + name: at + name.rpartition(".")[0] for name in _in_order(files)}
    return found


def _folders(root: str, at: str, depth: int) -> Iterator[tuple[str, list[str], str, int]]:
    """For each folder: its path, its videos and array files, its middle image, and how many it has."""
    names, folders = list_folder(f"{root}/{at}" if at else root)
    images = [name for name in names if suffix(name) in IMAGE_SUFFIXES]
    files = [name for name in names if suffix(name) in ARRAY_SUFFIXES or suffix(name) in VIDEO_SUFFIXES]
    files = [name for name in files if not name.lower().startswith("background.")]
    if not (files or images or folders):  # beside other recordings, a MATLAB file is seldom masks
        files = [name for name in names if suffix(name) == ".mat"]
    if depth >= 3 and len(files) > 1 and (chosen := mask_file(files)):
        files = [chosen]
    if folders and len(images) < max(FEWEST_FRAMES, len(folders) + 1):
        images = []  # portraits or previews
    yield at, files, sorted(images)[len(images) // 2] if images else "", len(images)
    for name in _in_order(folders) if depth < MAX_DEPTH else ():
        try:
            yield from _folders(root, f"{at}{name}/", depth + 1)
        except FileError:
            yield f"{at}{name}/", [], "", FEWEST_FRAMES  # reading it will list it, with the cause


def _in_order(names: list[str]) -> list[str]:
    return sorted(names, key=natural_key) if len(names) > 1 else names


def _are_whole_walks(images: list[str]) -> bool:
    """Whether each image of the tree is a whole walk, as an energy image or as pages, and not one frame."""
    verdicts = [_is_whole_walk(path) for path in images[:: len(images) // 9 + 1]]
    return 2 * sum(verdicts) > len(verdicts)


def _is_whole_walk(path: str) -> bool:
    try:
        if page_count(path) > 1:
            return True
        shades = levels.grey_share(read_energy(path), path)
        return shades > ENERGY_GREY_SHARE and levels.may_be_energy(read_image(path))
    except GaitError:
        return False
