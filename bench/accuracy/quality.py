"""`python -m bench.accuracy.quality DATA`: real walks that are taken, and spoilt ones that are caught.

It uses CASIA-A, CASIA-C, and walk nm-05 of CASIA-B's people 025-074. Caught means poor or refused.
"""

import sys
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

import gaitcore
from bench.accuracy.one_camera import report
from gaitcore.base.errors import NoWalkError
from gaitcore.io.masks import read_masks

# Every walk is tried plain, and one in so many in each spoilt form.
SPOILT_EVERY = 5


def masks_in(path):
    return np.array(list(read_masks(path))).astype(bool).view(np.uint8)


def walk_of(masks):
    try:
        return gaitcore.Walk.from_masks(masks)
    except NoWalkError:
        return None


def caught(masks):
    walk = walk_of(masks)
    return walk is None or walk.poor


def crops(masks):
    """Each figure with room around it, which spares the time that whole pictures take."""
    boxes = map(cv2.boundingRect, masks)
    return [mask[y : y + h, x : x + w] for mask, (x, y, w, h) in zip(masks, boxes, strict=True) if h > 20]


def waving(figures):
    still = np.pad(figures[len(figures) // 2], ((20, 4), (60, 60)))
    height, middle = len(still) - 24, still.shape[1] / 2
    for number in range(75):
        frame, angle = still.copy(), 0.3 + 0.8 * np.sin(2 * np.pi * number / 25)
        for side in -1, 1:
            shoulder = np.array([middle + 0.08 * side * height, 20 + 0.22 * height])
            hand = shoulder + 0.36 * height * np.array([side * np.cos(angle), -np.sin(angle)])
            cv2.line(frame, shoulder.astype(int).tolist(), hand.astype(int).tolist(), 1, max(height // 20, 1))
        yield frame


FAULTS = {
    "standing and waving": lambda figures: list(waving(figures)),
    "upside down": lambda figures: [figure[::-1] for figure in figures],
    "lower half hidden": lambda figures: [figure[: len(figure) // 2] for figure in figures],
    "lowest 30% hidden": lambda figures: [figure[: 7 * len(figure) // 10] for figure in figures],
    "upper half hidden": lambda figures: [figure[len(figure) // 2 :] for figure in figures],
    "half the width": lambda figures: [figure[:, ::2] for figure in figures],
    "reflected": lambda figures: [np.r_[figure, figure[: len(figure) // 2 : -1]] for figure in figures],
}
SWAPS = {
    "one walk after another's": lambda first, second: first + second,
    "half of each of two people's walks": lambda first, second: (
        first[: len(first) // 2] + second[len(second) // 2 :]
    ),
}


def measure(name, paths):
    """`paths` are in such an order that neighbours are different people at one view."""
    plain, long = [], []
    for path in paths:
        masks = masks_in(path)
        walk = walk_of(masks)
        if walk is not None and walk.stop - walk.start >= 2 * walk.period:
            plain.append(not walk.notes)
            long.append(crops(masks))
    report(f"{name}: walks of two cycles with no note", plain)
    for fault, spoil in FAULTS.items():
        report(f"{name}: {fault}", [caught(spoil(figures)) for figures in long[::SPOILT_EVERY]])
    for swap, join in SWAPS.items():
        report(f"{name}: {swap}", [caught(join(*pair)) for pair in list(pairwise(long))[::2]])


if __name__ == "__main__":
    data = Path(sys.argv[1])
    for name in "a", "c":
        measure(
            f"CASIA-{name.upper()}", sorted(data.glob(f"casia-{name}/*/*"), key=lambda path: path.parts[::-1])
        )
    tested = [path for path in data.glob("casia-b/*/nm-05/*/*.pkl") if int(path.parts[-4]) > 24]
    measure("CASIA-B", sorted(tested, key=lambda path: path.parts[::-1]))
