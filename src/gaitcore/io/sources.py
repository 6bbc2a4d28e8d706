"""Tell what a path holds."""

import os
import re
from typing import Literal

from gaitcore.io.files import (
    ARRAY_SUFFIXES,
    IMAGE_SUFFIXES,
    VIDEO_SUFFIXES,
    FileError,
    StrPath,
    file_size,
    list_folder,
    suffix,
)
from gaitcore.io.images import page_count

Kind = Literal["masks", "energy", "video", "rig"]

# Fewer images than this, beside arrays, videos or folders, are previews and not a walk.
FEWEST_FRAMES = 4
IMAGE_ENDINGS = tuple(IMAGE_SUFFIXES)
# Most masks are known without decoding one: no scene fits in so few bytes, or packs so well as a PNG.
SMALLEST_PHOTOGRAPH_BYTES, MASK_PIXELS_PER_BYTE = 1200, 50
# OpenGait keeps a pickle for each modality side by side: silhouettes raw, aligned, and at a lidar's rate.
PREFERRED_FILES = ("sil|mask", "align", "^(?!.*sync)")


def kind(path: StrPath) -> Kind:
    """What `path` holds.

    "masks": a folder of masks, an array file, or a folder with one. "energy": one image. "video": any
    other file, or a folder of photographs. "rig": a folder of videos, array files or folders, which
    should be one for each camera. A URL is refused.
    """
    source = os.fspath(path)
    if os.path.isdir(source):  # noqa: PTH112
        files, folders = list_folder(source)
        found = folder_kind(files, folders, source)
        return "video" if found == "masks" and _holds_photographs(source, files) else found
    file_size(source)
    if suffix(source) in (".npy", ".npz"):
        from gaitcore.io.arrays import array_shapes

        return "energy" if max(map(len, array_shapes(source)), default=0) == 2 else "masks"
    if suffix(source) in ARRAY_SUFFIXES or suffix(source) == ".mat":
        return "masks"
    if suffix(source) in IMAGE_SUFFIXES:
        return "masks" if page_count(source) > 1 else "energy"
    return "video"


def folder_kind(files: list[str], folders: list[str], source: str) -> Kind:
    """`kind` by the names in a folder alone, so photographs count as "masks"."""
    images = sum(suffix(name) in IMAGE_SUFFIXES for name in files)
    if images >= max(FEWEST_FRAMES, len(folders) + 1) or (len(folders) < 2 and mask_file(files)):
        return "masks"
    if folders or any(suffix(name) in VIDEO_SUFFIXES | ARRAY_SUFFIXES for name in files):
        return "rig"
    if images:
        return "masks"
    raise FileError(f"{source}: no masks or videos in it; give a video, an array file or a folder of masks")


def _holds_photographs(folder: str, files: list[str]) -> bool:
    names = sorted(name for name in files if name.lower().endswith(IMAGE_ENDINGS))
    if len(names) < FEWEST_FRAMES:
        return False
    # The largest of a few, since some frames may be black.
    paths = [f"{folder}{os.sep}{names[len(names) * quarter // 4]}" for quarter in (1, 2, 3)]
    try:
        size, path = max((os.stat(path).st_size, path) for path in paths)  # noqa: PTH116
        if size < SMALLEST_PHOTOGRAPH_BYTES:
            return False
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            head = file.read(24)
    except OSError:
        return False  # reading the masks reports it
    pixels = int.from_bytes(head[16:20]) * int.from_bytes(head[20:24])
    if head.startswith(b"\x89PNG") and pixels > MASK_PIXELS_PER_BYTE * size:
        return False
    from gaitcore.io.photographs import is_photograph

    return is_photograph(path)


def mask_file(files: list[str]) -> str | None:
    """The one array file that stands for a folder, if its masks are not images."""
    arrays = [name for name in files if suffix(name) in ARRAY_SUFFIXES]
    others = sum(suffix(name) in VIDEO_SUFFIXES for name in files)
    if others > 1 or sum(suffix(name) in IMAGE_SUFFIXES for name in files) >= FEWEST_FRAMES:
        return None
    for pattern in PREFERRED_FILES if len(arrays) > 1 else ():
        arrays = [name for name in arrays if re.search(pattern, name.lower())] or arrays
    return arrays[0] if len(arrays) == 1 else None
