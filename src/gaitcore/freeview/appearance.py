"""The view from the silhouettes alone, for walks whose trajectory is missing or misleading.

Silhouettes at views v and 180 - v are much alike, and differ only by perspective. Someone who turns
keeps turning the same way for a while, and that settles which of the two each step shows.
"""

import numpy as np

from gaitcore.freeview.cues import VIEW, energy_cues, read_cues, view_basis
from gaitcore.freeview.segment import Segment

EVERY_DEGREE = view_basis(np.arange(360))
GRID_DEGREES = 10
GRID = view_basis(np.arange(0, 360, GRID_DEGREES))
# The turns that a step may make, in cells of the grid; the cost of each, and of going from one to another.
TURNS = np.arange(-6, 7)
TURN_COSTS = 0.1 * np.abs(TURNS) + 0.7 * np.abs(TURNS[:, None] - TURNS) ** 0.8
# For each turn and view, the view a step earlier.
EARLIER = (np.arange(GRID.shape[1]) - TURNS[:, None]) % GRID.shape[1]
# No step counts against a view by more than this, in log-likelihood, since its masks may be faulty.
MOST_EVIDENCE = 6.0


def steady_view(cues: np.ndarray) -> float:
    """The likeliest view, 0-360, of frames that all have about the same one. `cues` are `read_cues`'s."""
    return float((np.add.reduce(cues)[VIEW] @ EVERY_DEGREE).argmax())


def stepwise_views(cues: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The view of each step of an unbroken walk, by the Viterbi algorithm over views and rates of turn.

    Parameters
    ----------
    cues
        What `read_cues` gives for the walk's frames.
    starts
        The row at which each step starts.

    Returns
    -------
    numpy.ndarray
        Degrees, unwrapped: they run on past 360 for someone who walks in circles.
    """
    evidence = np.add.reduceat(cues[:, VIEW], starts) @ GRID / np.diff(starts, append=len(cues))[:, None]
    evidence = np.maximum(evidence - evidence.max(1, keepdims=True), -MOST_EVIDENCE)
    scores, choices = evidence[0] - TURN_COSTS[len(TURNS) // 2, :, None] / 2, []
    for likelihoods in evidence[1:]:
        options = scores[:, EARLIER] - TURN_COSTS[..., None]  # (earlier turn, turn, view)
        choices.append(options.argmax(0))
        scores = options.max(0) + likelihoods
    turn, view = divmod(int(scores.argmax()), GRID.shape[1])
    views = [view]
    for choice in reversed(choices):
        views.append(views[-1] - TURNS[turn])
        turn, view = choice[turn, view], EARLIER[turn, view]
    return GRID_DEGREES * np.array(views[::-1], float)


def with_view(segment: Segment, view: float | None) -> Segment:
    """Label a segment that is not yet mirrored with `view`, or else with the view that it seems to have."""
    if view is not None:
        return segment.seen_from(view, "given")
    cues = energy_cues(segment) if segment.bits is None else read_cues(segment.bits)
    return segment.seen_from(steady_view(cues), "appearance")
