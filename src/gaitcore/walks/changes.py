"""Find where a walk stops being one: where the person takes no steps, or someone else takes their place.

For each frame, measures of motion and shape are averaged over windows before it and after it. A small
perceptron, trained on simulated pauses and swaps, reads both answers from those averages. The few
swaps that it suspects then get a closer look, in `swaps`.
"""

import math
from typing import NamedTuple

import numpy as np

from gaitcore.freeview.cues import built_in_networks, figure_chances
from gaitcore.kernels.changes import VIEW_DRIFTS, change_features
from gaitcore.walks.swaps import height_logit, swap_logits

# Nearer to an end than this, a swap cannot be told from someone who comes into view, and does little harm.
SHORTEST_PART_S = 0.8
# Faster recordings are thinned to about the rate that the network learnt from.
LEARNT_FPS = 20
# The log-odds that a pause must reach on real masks.
IDLE_MARGIN = 1.5
# A change with such log-odds gets a closer look, up to so many a second. One plain walk in five has one.
SUSPECT, SUSPECTS_A_SECOND = -3.5, 0.7
# The closer look's log-odds, plus this share of the first's, must reach the margin on real masks.
FIRST_SHARE, SWAP_MARGIN = 0.5, 0.1
# A broken figure jumps too. The margin grows by this much times the chance that the figure is not whole in
# the frames around it.
DAMAGE_MARGIN, DAMAGE_S = 5.0, 0.2
# A real person's shape also changes more in a turn. The margin grows by this much for each unit by which
# the view drifts more than it does in a straight walk past the camera.
TURN_MARGIN, STRAIGHT_DRIFT = 7.0, 4.2
# In a walk of many jumps, a swap must stand this far above the one of this rank, counted second by second.
PROMINENCE, ORDINARY_RANK = 5.0, 4
# The margin grows by no more than this, so that a plain swap is one in any walk.
MOST_MARGIN = 13.0


class Changes(NamedTuple):
    """Chances, one for each frame."""

    idle: np.ndarray  # that the person takes no steps
    swapped: np.ndarray  # that it shows someone other than the frame before


def find_changes(
    bits: np.ndarray,
    frames: np.ndarray,
    fps: float,
    cues: np.ndarray,
    heights: np.ndarray | None = None,
) -> Changes:
    """Judge each frame of a track.

    Parameters
    ----------
    bits, frames, cues
        Two or more aligned frames (n, 64), their rising numbers, and what `read_cues` gives for them.
    fps
        Frames in a second of the walker's time.
    heights
        Of the figure in each picture, in pixels, if they are known.
    """
    stride = max(min(int(fps / LEARNT_FPS), len(bits) - 1), 1)
    rate = fps / stride
    count, bits, cues = len(bits), bits[::stride], cues[::stride]
    features = change_features(bits, (frames[::stride] - frames[0]) // stride, cues, rate)
    logits, edge = built_in_networks()["changes"](features).T, max(round(SHORTEST_PART_S * rate), 1)
    idle, swapped = logits
    idle -= IDLE_MARGIN
    swapped[:edge] = swapped[-edge:] = -np.inf
    first, swapped[:] = swapped.copy(), -np.inf
    if rows := suspects(first, SUSPECT, math.ceil(SUSPECTS_A_SECOND * len(bits) / rate)):
        both = swap_logits(bits, rows, features[rows], rate) + FIRST_SHARE * first[rows]
        if heights is not None and np.median(heights) < heights.max():  # aligned masks all have one height
            both += [height_logit(heights[::stride], row, rate) for row in rows]
        swapped[rows] = both - _swap_margins(rows, first, features, cues, rate)
    return Changes(*(0.5 + 0.5 * np.tanh(0.5 * logits)).repeat(stride, 1)[:, :count])


def suspects(logits: np.ndarray, least: float, most: int) -> list[int]:
    """The rows of the `most` highest peaks of `logits` that are above `least`."""
    rows: list[int] = []
    if logits.max() > least:
        left = logits.copy()
        while len(rows) < most and left[row := int(left.argmax())] > least:
            rows.append(row)
            left[max(row - 2, 0) : row + 3] = -np.inf
    return rows


def _swap_margins(
    rows: list[int], logits: np.ndarray, features: np.ndarray, cues: np.ndarray, fps: float
) -> np.ndarray:
    """The log-odds that a swap must reach at each of `rows`. `logits` are the first network's."""
    around = features[:, VIEW_DRIFTS].mean(1)
    usual = np.median(around)
    drift = (np.maximum(around[rows], usual) + usual) / 2
    peaks = np.sort(np.maximum.reduceat(logits, np.arange(0, len(logits), round(fps))))
    ordinary = peaks[-ORDINARY_RANK] if len(peaks) >= 2 * ORDINARY_RANK else -np.inf
    width = max(round(DAMAGE_S * fps), 1)
    damage = np.array([1 - figure_chances(cues[max(row - width, 0) : row + width])[0].mean() for row in rows])
    margins = np.maximum(TURN_MARGIN * (drift - STRAIGHT_DRIFT), DAMAGE_MARGIN * damage)
    return SWAP_MARGIN + margins.clip(ordinary + PROMINENCE, MOST_MARGIN)
