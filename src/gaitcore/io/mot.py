"""MOTChallenge text files: a line a box, as frame, id, left, top, width, height, confidence and more.

In the file, frames and pixels count from 1. Here both count from 0.
"""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gaitcore.io.files import FileError, StrPath, file_size, reading

# In ground truth of nine columns, the eighth is a class, and these are people: walking, and standing.
PEOPLE = (1, 7)
CONFIDENCE, CLASS = 6, 7


def read_boxes(path: StrPath) -> dict[int, list[list[float]]]:
    """Read people's boxes.

    In a file of nine columns, other classes and ground truth that is marked as ignored are left out.

    Parameters
    ----------
    path : path
        A file such as det.txt or gt.txt, with commas, semicolons, tabs or spaces between its fields.

    Returns
    -------
    dict
        For each frame that has any, rows of left, top, width and height.

    Raises
    ------
    FileError
        If a line is not a box, or no box is a person's.
    """
    file_size(path)
    rows: list[list[float]] = []
    with reading(path), Path(path).open(encoding="utf-8-sig", errors="replace") as lines:
        for index, line in enumerate(lines, 1):
            text = line.replace('"', "").strip(",; \t\r\n")
            if not text or text[0] == "#" or (not rows and text[0].isalpha()):
                continue
            try:
                rows.append(_numbers(text))
            except ValueError:
                raise FileError(
                    f"{path}: line {index} is {line.strip()[:60]!r}; a MOTChallenge line has a frame from 1, "
                    "an id, left, top, width and height, with commas between them and points for decimals"
                ) from None
    if not rows:
        raise FileError(f"{path}: no boxes in it; give a MOTChallenge file such as det.txt, in UTF-8")
    from_zero = any(len(row) == 9 and row[CLASS] == 0 for row in rows)
    boxes: dict[int, list[list[float]]] = {}
    for row in rows:
        if len(row) != 9 or _is_person(row, from_zero):
            frame, _, left, top, width, height = row[:6]
            boxes.setdefault(int(frame) - 1, []).append([left - 1, top - 1, width, height])
    if not boxes:
        raise FileError(
            f"{path}: its {len(rows)} boxes are marked as ignored, or as other things than people; "
            "give people the class 0 or 1 in the eighth column, and a confidence above 0 in the seventh"
        )
    return boxes


def _is_person(row: list[float], from_zero: bool) -> bool:
    if from_zero:  # trackers that count COCO's classes from 0 may also round the confidence down to 0
        return row[CLASS] in (-1, 0)
    return row[CLASS] in (-1, *PEOPLE) and row[CONFIDENCE] != 0


def _numbers(text: str) -> list[float]:
    values = [float(field) for field in text.split(next((mark for mark in ";,\t" if mark in text), None))]
    frame, _, _, _, width, height = values[:6]
    if not (math.isfinite(sum(values)) and frame >= 1 and frame.is_integer() and min(width, height) >= 0):
        raise ValueError
    return values


def format_boxes(tracks: dict[int, tuple[np.ndarray, np.ndarray]]) -> Iterator[str]:
    """Lines in frame order, from each id's frames (n,) and boxes (n, 4) of left, top, right and bottom."""
    rows = [
        (f, track, *box)
        for track, (frames, boxes) in tracks.items()
        for f, box in zip(frames.tolist(), boxes.tolist(), strict=True)
    ]
    for frame, track, left, top, right, bottom in sorted(rows):
        box = ",".join(f"{value:.2f}" for value in (left + 1, top + 1, right - left, bottom - top))
        yield f"{frame + 1},{track},{box},1,-1,-1,-1\n"
