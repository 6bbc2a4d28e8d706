"""Find where a walk stops being one: where the person takes no steps, or someone else takes their place.

For each frame, measures of motion and shape are averaged over windows before it and after it. A small
perceptron, trained on simulated pauses and swaps, reads both answers from those averages.
"""

from typing import NamedTuple

import numpy as np

from gaitcore.freeview.cues import built_in_networks, figure_chances
from gaitcore.kernels.changes import VIEW_DRIFTS, change_features

# Nearer to an end than this, a swap cannot be told from someone who comes into view, and does little harm.
SHORTEST_PART_S = 0.8
# Faster recordings are thinned to about the rate that the network learnt from.
LEARNT_FPS = 20
# The log-odds that each answer must reach on real masks.
IDLE_MARGIN, SWAP_MARGIN = 1.5, -0.3
# A broken figure jumps too. A swap's margin grows by this much times the chance that the figure is not whole
# in the frames around it, up to a limit.
DAMAGE_MARGIN, MOST_DAMAGE_MARGIN, DAMAGE_S = 25.0, 5.0, 0.4
# A real person's shape also changes more in a turn. The margin grows by this much for each unit by which
# the view drifts more than it does in a straight walk past the camera.
TURN_MARGIN, STRAIGHT_DRIFT = 4.0, 3.0
# In a walk of many jumps, a swap must stand this far above the one of this rank, counted second by second.
PROMINENCE, ORDINARY_RANK = 4.0, 4
# A jump with such log-odds is a swap in any walk.
MOST_MARGIN = 8.5
# The log-odds are then scaled up, so that a walk is seldom noted for a swap without being poor.
SWAP_GAIN = 3


class Changes(NamedTuple):
    """Chances, one for each frame."""

    idle: np.ndarray  # that the person takes no steps
    swapped: np.ndarray  # that it shows someone other than the frame before


def find_changes(bits: np.ndarray, frames: np.ndarray, fps: float, cues: np.ndarray) -> Changes:
    """Judge each frame of a track.

    Parameters
    ----------
    bits, frames, cues
        Two or more aligned frames (n, 64), their rising numbers, and what `read_cues` gives for them.
    fps
        Frames in a second of the walker's time.
    """
    stride = max(min(int(fps / LEARNT_FPS), len(bits) - 1), 1)
    rate = fps / stride
    features = change_features(bits[::stride], (frames[::stride] - frames[0]) // stride, cues[::stride], rate)
    logits, edge = built_in_networks()["changes"](features).T, max(round(SHORTEST_PART_S * rate), 1)
    idle, swapped = logits
    swapped[:edge] = swapped[-edge:] = -np.inf
    idle -= IDLE_MARGIN
    swapped -= (
        _swap_margins(swapped, features, cues[::stride], rate)
        if swapped.max() > SWAP_MARGIN - 1
        else SWAP_MARGIN
    )
    swapped *= SWAP_GAIN
    return Changes(*(0.5 + 0.5 * np.tanh(0.5 * logits)).repeat(stride, 1)[:, : len(bits)])


def _swap_margins(logits: np.ndarray, features: np.ndarray, cues: np.ndarray, fps: float) -> np.ndarray:
    """The log-odds that a swap must reach in each frame."""
    around = features[:, VIEW_DRIFTS].mean(1)
    drift = (np.maximum(around, around.mean()) + around.mean()) / 2
    peaks = np.sort(np.maximum.reduceat(logits, np.arange(0, len(logits), round(fps))))
    ordinary = peaks[-ORDINARY_RANK] if len(peaks) >= 2 * ORDINARY_RANK else -np.inf
    margins = np.maximum(SWAP_MARGIN + TURN_MARGIN * (drift - STRAIGHT_DRIFT), ordinary + PROMINENCE)
    width = max(round(DAMAGE_S * fps), 1)
    damage = np.convolve(1 - figure_chances(cues)[0], np.ones(width) / width, "same")
    margins = np.maximum(margins, SWAP_MARGIN + np.minimum(DAMAGE_MARGIN * damage, MOST_DAMAGE_MARGIN))
    return np.minimum(margins, MOST_MARGIN)
