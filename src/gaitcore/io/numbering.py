"""Put a folder's images in order, and number the frames, from the files' names."""

import re
from collections import defaultdict
from itertools import pairwise

import numpy as np

from gaitcore.base.limits import MAX_FRAMES, check_frames
from gaitcore.io.files import NUMBER, FileError

# Numbers that usually step by more than this are clock times: so few frames would show no gait.
LARGEST_FRAME_STEP = 6
# A second series of names is stray files up to this share of the first, and beyond it a second walk.
STRAY_SHARE = 0.25
SECONDS = re.compile(r"(?<!\d)(\d+)\.(0|\d*[1-9])$")


def number_frames(names: list[str], folder: object) -> tuple[list[str], np.ndarray]:
    """Put a folder's images in order, and number them.

    Parameters
    ----------
    names
        The images' file names.
    folder
        What errors call the folder.

    Returns
    -------
    names : list of str
        Those that form the folder's series, in order.
    frames : numpy.ndarray
        The frame number of each, with gaps kept.

    Raises
    ------
    GaitError
        If the names have no numbers, repeat a number, or form two series.

    Examples
    --------
    >>> number_frames(["f10.png", "preview.png", "f7.png", "f8.png"], "walk")
    (['f7.png', 'f8.png', 'f10.png'], array([ 7,  8, 10]))
    """
    check_frames(len(names), folder)
    rows = sorted(_main_series(names, folder))
    for (numbers, name), (again, other) in pairwise(rows):
        if numbers == again:
            raise FileError(f"{folder}: {name} and {other} have the same number; remove one of them")
    ordered = [name for _, name in rows]
    columns = list(zip(*(numbers for numbers, _ in rows), strict=True))
    varying = [column for column in columns if len(set(column)) > 1] or columns[-1:]
    if not varying:
        raise FileError(f"{folder}: no image has a number in its name; number the frames, as in 001.png")
    if not (rising := [column for column in varying if all(a < b for a, b in pairwise(column))]):
        steps = [b - a for a, b in pairwise(varying[-1])]
        if 2 * steps.count(1) > len(steps) or len(set(varying[-1])) == 1:
            restart = next(i for i, step in enumerate(steps) if step <= 0)
            raise FileError(
                f"{folder}: the frame numbers start again at {ordered[restart + 1]}; "
                "put each walk in a folder of its own"
            )
        return ordered, np.arange(len(rows))  # a time of day, in several fields
    return ordered, _frames(min(rising, key=lambda column: column[-1] - column[0]), ordered, folder)


def _main_series(names: list[str], folder: object) -> list[tuple[tuple[int, ...], str]]:
    """The largest set of names that differ in their numbers alone, each as (numbers, name)."""
    series = defaultdict(list)
    for name in names:
        parts = NUMBER.split(name.rpartition(".")[0].casefold())
        # Spaces may pad the numbers, as in "  9.png" and " 10.png".
        series[tuple(map(str.strip, parts[::2]))].append((tuple(map(int, parts[1::2])), name))
    first, *others = sorted(series.values(), key=lambda rows: (len(rows), len(rows[0][0])), reverse=True)
    if others and len(others[0]) > max(1, STRAY_SHARE * len(first)):
        raise FileError(
            f"{folder}: it holds two series of images, such as {min(first)[1]} and {min(others[0])[1]}; "
            "put each in a folder of its own"
        )
    return _as_seconds(first) or first


def _as_seconds(rows: list[tuple[tuple[int, ...], str]]) -> list[tuple[tuple[int, ...], str]] | None:
    """The rows reordered if they end in decimal seconds, where 1.5 comes after 1.46."""
    found = [match for _, name in rows if (match := SECONDS.search(name.rpartition(".")[0]))]
    if len(found) < len(rows) or len({match[1] for match in found}) < 2:
        return None
    return [
        ((*numbers[:-1], int(match[2].ljust(20, "0"))), name)
        for (numbers, name), match in zip(rows, found, strict=True)
    ]


def _frames(numbers: tuple[int, ...], names: list[str], folder: object) -> np.ndarray:
    """Frame numbers from rising `numbers`, which may be timestamps."""
    steps = [b - a for a, b in pairwise(numbers)]
    usual = sorted(steps)[(len(steps) - 1) // 2] if steps else 1
    tick = usual if usual > LARGEST_FRAME_STEP else 1
    if numbers[-1] - numbers[0] > MAX_FRAMES * tick:
        jump = steps.index(max(steps))
        raise FileError(
            f"{folder}: the numbers jump from {names[jump]} to {names[jump + 1]}, over the limit of "
            f"{MAX_FRAMES:,} frames; remove what is not part of the walk"
        )
    first = numbers[0] if tick == 1 and numbers[-1] < 2**31 else 0
    return np.cumsum([first, *(max(1, round(step / tick)) for step in steps)])
