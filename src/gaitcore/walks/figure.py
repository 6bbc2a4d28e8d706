"""Whether a walk shows a whole, upright person.

Single frames settle most walks. A frame with holes or stray pieces can look like anything, so a doubtful
walk is also judged as a whole, by a perceptron that sees its mean frame and where that moves.
"""

import numpy as np

from gaitcore.freeview.cues import built_in_networks, pixel_counts

# Frames that are whole with this mean chance need no second opinion.
SURELY_WHOLE = 0.9
# The second opinion's share of the log-odds, and what is taken off them as it passes real faults too easily.
WALK_SHARE, MARGIN = 0.7, 0.5


def walk_measures(bits: np.ndarray) -> np.ndarray:
    """The network's input (1024,): the mean and the spread of the `pixel_counts` of aligned frames."""
    counts = pixel_counts(bits).astype(np.float32)
    return np.concatenate([counts.mean(0), 2 * counts.std(0)])


def judge_figure(bits: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """The chance that a walk shows each of `cues.FIGURES`.

    Parameters
    ----------
    bits
        Its aligned frames (n, 64).
    chances
        The mean of their `figure_chances`.
    """
    if chances[0] >= SURELY_WHOLE:
        return chances
    logits = WALK_SHARE * built_in_networks()["figure"](walk_measures(bits))
    logits += (1 - WALK_SHARE) * np.log(chances + 1e-9)
    logits[0] -= MARGIN
    odds = np.exp(logits - logits.max())
    return odds / odds.sum()
