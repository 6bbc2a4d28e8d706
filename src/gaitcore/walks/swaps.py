"""Take a close look at a sudden change of shape: is it another person, or a fault in the masks?

A fault changes one part of the outline and leaves it ragged, while another person differs a little in every
part. So one perceptron reads each strip of the body around the change, and a second weighs the strips.
"""

import numpy as np

from gaitcore.freeview.cues import built_in_networks
from gaitcore.walks.outline_series import NEAREST_FRAMES, row_statistics

# The seconds over which means are taken.
STEP_S, CYCLE_S = 0.54, 1.1
# Rows are taken in pairs. A strip is so many pairs, and the next starts so many lower.
STRIP, STRIP_STEP, STRIPS = 4, 2, 15
STRIP_PAIRS = STRIP_STEP * np.arange(STRIPS)[:, None] + np.arange(STRIP)
PLACES = np.eye(STRIPS, dtype=np.float32)[None]
# The strips are pooled over the upper body, the hips and the legs.
PARTS = 3
# The left edge, the right edge and the width of a typical row.
TYPICAL = np.array([[26], [38], [12]], np.float32)
# On a log scale, how much one person's height jumps between frames, and how much two people's differ.
OWN_JUMP, OTHERS_JUMP = 0.015, 0.08
# Where the shape jumps, one person's height jumps like two people's this often, as the head or feet are lost.
BROKEN_SHARE = 0.5


def row_measures(bits: np.ndarray, row: int, fps: float) -> np.ndarray:
    """Describe the outline around a change.

    Parameters
    ----------
    bits
        Aligned frames (n, 64).
    row
        The first of them after the change; at least 1.
    fps
        Frames in a second.

    Returns
    -------
    numpy.ndarray
        (32, 63) float32. For each pair of rows: its edges, width, changed pixels and runs, in the nearest
        frames; their means and spreads before and after; and its mean edges and width.
    """
    cycle, step = max(round(CYCLE_S * fps), NEAREST_FRAMES), max(round(STEP_S * fps), 1)
    statistics, means = row_statistics(bits[max(row - cycle, 0) : row + cycle], min(row, cycle), step)
    measures = np.concatenate([statistics, (means - TYPICAL) / 2])
    return np.arcsinh((measures[:, ::2] + measures[:, 1::2]).T / 3)


def strips_of(measures: np.ndarray) -> np.ndarray:
    """(n, STRIPS, inputs) from n frames' `row_measures`: each strip's measures, and which strip it is."""
    strips = measures[:, STRIP_PAIRS].swapaxes(2, 3).reshape(len(measures), STRIPS, -1)
    return np.concatenate([strips, PLACES.repeat(len(measures), 0)], 2)


def swap_logits(bits: np.ndarray, rows: list[int], features: np.ndarray, fps: float) -> np.ndarray:
    """The log-odds that someone else comes in at each of `rows`, whose `change_features` are given."""
    networks = built_in_networks()
    strips = strips_of(np.array([row_measures(bits, row, fps) for row in rows]))
    parts = networks["strips"](strips).clip(0).reshape(len(rows), PARTS, STRIPS // PARTS, -1)
    pooled = np.concatenate([parts.mean(2), parts.max(2)], 1).reshape(len(rows), -1)
    return networks["swaps"](np.concatenate([pooled, features], 1))[:, 0]


def height_logit(heights: np.ndarray, row: int, fps: float) -> float:
    """What the figure's `heights` in the picture add to the log-odds of a swap at `row`."""
    step = max(round(STEP_S * fps), 2)
    before, after = np.log(heights[max(row - step, 0) : row]), np.log(heights[row : row + step])
    # Someone who walks at the camera grows steadily.
    growth = np.diff(np.concatenate([before, after]))
    trend = np.delete(growth, len(before) - 1).mean() * (len(before) + len(after)) / 2
    jump = after.mean() - before.mean() - trend
    own = OTHERS_JUMP / OWN_JUMP * np.exp(-0.5 * jump**2 * (OWN_JUMP**-2 - OTHERS_JUMP**-2))
    return -float(np.log(BROKEN_SHARE + (1 - BROKEN_SHARE) * own))
