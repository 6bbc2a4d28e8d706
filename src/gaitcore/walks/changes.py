"""Find where a walk stops being one: where the person takes no steps, or someone else takes their place.

For each frame, measures of motion and shape are averaged over windows before it and after it. A small
perceptron, trained on simulated pauses and swaps, reads both answers from those averages.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gaitcore.freeview.cues import SHAPE, STANDING, STEP, SWAY, VIEW, built_in_networks

# A tenth of a cycle, a step, and a cycle and a half.
WINDOWS_S = np.array([0.1, 0.54, 1.6])
# Legs differ most after a quarter of a cycle.
LAG_S = 0.25
# Counts of changed pixels are kept for the head, the trunk and the legs: (64, 3).
PARTS = (np.digitize(np.arange(64), [12, 43])[:, None] == np.arange(3)).astype(np.float32)
SHAPE_DIMS, VIEW_DIMS = SHAPE.stop - SHAPE.start, VIEW.stop - VIEW.start
# Sums the shape's columns, and the view's.
GROUPS = np.eye(2, dtype=np.float32).repeat([SHAPE_DIMS, VIEW_DIMS], 0)
MOTIONS = 14
# Nearer to an end than this, a swap cannot be told from someone who comes into view, and does little harm.
SHORTEST_PART_S = 0.6
# Real masks jump more often than simulated ones. This much is taken off the network's log-odds of a swap.
PRIOR_LOG_ODDS = np.array([[0], [0]], np.float32)


class Changes(NamedTuple):
    """Chances, one for each frame."""

    idle: np.ndarray  # that the person takes no steps
    swapped: np.ndarray  # that it shows someone other than the frame before


def find_changes(bits: np.ndarray, frames: np.ndarray, fps: float, cues: np.ndarray) -> Changes:
    """Judge two or more aligned frames `bits` (n, 64), with rising numbers `frames` and their `cues`."""
    logits = built_in_networks()["changes"](change_features(bits, frames, fps, cues)).T
    idle, swapped = 0.5 + 0.5 * np.tanh(0.5 * (logits - PRIOR_LOG_ODDS))
    edge = round(SHORTEST_PART_S * fps)
    swapped[:edge] = swapped[-edge:] = 0
    return Changes(idle, swapped)


def change_features(bits: np.ndarray, frames: np.ndarray, fps: float, cues: np.ndarray) -> np.ndarray:
    """The network's input, (n, features) float32."""
    count = len(bits)
    previous, earlier, later, ends, scales, constants = _windows(count, fps)
    series = np.empty((count + 1, MOTIONS + len(GROUPS)), np.float32)
    series[0] = 0
    motions, looks = series[1:, :MOTIONS], series[1:, MOTIONS:]
    looks[:, :SHAPE_DIMS], looks[:, SHAPE_DIMS:] = cues[:, SHAPE], cues[:, VIEW]

    moved = bits[earlier] ^ bits[later]
    motions[:, :3] = np.bitwise_count(bits ^ bits[previous]) @ PARTS
    motions[:, 3:6] = np.bitwise_count(moved) @ PARTS
    # Noise changes single pixels along the edge, and a step changes runs of them.
    motions[:, 6] = np.bitwise_count(moved & (moved >> np.uint64(1))) @ PARTS[:, 2]
    motions[:, 7:9] = np.square(looks - looks[previous]) @ GROUPS
    np.sqrt(motions[:, :9], out=motions[:, :9])
    phases = np.ascontiguousarray(cues[:, STEP.start : SWAY.stop]).view(np.complex64)
    before, after = phases - phases[earlier], phases[later] - phases
    motions[:, 9:11] = 10 * (after * before.conj()).imag  # how fast the phases circle
    motions[:, 11:13] = 5 * np.abs(before + after)
    motions[:, 13] = cues[:, STANDING]

    sums = series.cumsum(0)
    means = (sums[ends] - sums[:-1]) * scales  # (before and after, windows, n, series)
    jumps = means[1, ..., MOTIONS:] - means[0, ..., MOTIONS:]
    # A swap moves every window's mean the same way. Turning moves the longest most, and a flaw the shortest.
    products = (jumps[[0, 1, 2, 0, 0, 1]] * jumps[[0, 1, 2, 1, 2, 2]]) @ GROUPS
    gaps = np.minimum(np.abs(frames - frames[previous]) - 1, 2 * fps) / fps
    columns = [
        motions,
        *means[:, 1:, :, :MOTIONS].reshape(4, count, MOTIONS),
        *(2 * np.arcsinh(products)),
        5 * np.sqrt(gaps, dtype=np.float32)[:, None],
        constants,
    ]
    return np.concatenate(columns, 1)


@lru_cache(16)
def _windows(count: int, fps: float) -> tuple[np.ndarray, ...]:
    """What depends only on the number of frames: neighbours' rows, windows' ends, and 1 / their lengths."""
    rows, lag = np.arange(count), max(round(LAG_S * fps), 2)
    earlier = (rows - lag // 2).clip(0, max(count - 1 - lag, 0))
    widths = np.maximum(np.rint(WINDOWS_S * fps), 1).astype(int)
    ends = (rows + np.multiply.outer([-1, 1], widths)[..., None]).clip(0, count)
    lengths = ends - rows
    ends[0, :, 0], lengths[0, :, 0] = ends[1, :, 0], lengths[1, :, 0]  # nothing lies before the first frame
    constants = np.c_[3 * np.abs(lengths[:, -1].T) / fps, np.full(count, 3 * np.log(min(fps, 30)))]
    scales = (1 / lengths[..., None]).astype(np.float32)
    later = np.minimum(earlier + lag, count - 1)
    return np.abs(rows - 1), earlier, later, ends, scales, constants.astype(np.float32)
