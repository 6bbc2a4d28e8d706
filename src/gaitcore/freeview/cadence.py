"""How long a person's cycle lasts, as a part of their template.

The maps and the outlines are pooled over the cycle, and so lose its length. It is a weak cue, but unlike
them it is the same from every view and under any coat. Only real people's walks show how far to trust it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaitcore.freeview.segment import Segment
from gaitcore.matching.lda import group_means

# Centres of Gaussian radial basis functions of the log period, in widths from the usual period.
BASIS_CENTRES = np.arange(16) - 7.5
# A person's period differs by about this share between days, however steady they were in training.
LEAST_WIDTH = 0.05
# Its weight beside the other features' 1, if people keep their pace. More lets one wrong period cost a match.
MOST_SHARE = 0.08
# One person's spread of periods must be below this share of everyone's.
MOST_SCATTER = 0.7
# With fewer cycles the period is a guess; with fewer people, so is how much it tells.
FEWEST_CYCLES, FEWEST_PEOPLE = 1.2, 12


class Cadence(NamedTuple):
    usual: float  # the logarithm of the period in seconds
    width: float  # of a basis function, on that scale
    share: float

    @classmethod
    def fit(cls, segments: Sequence[Segment], people: np.ndarray) -> Cadence | None:
        """None unless each person's own walks agree much better than different people's do."""
        logs = _log_periods(segments)
        logs, people = logs[np.isfinite(logs)], people[np.isfinite(logs)]
        repeated = np.bincount(people)[people] >= 3
        if len(set(people[repeated].tolist())) < FEWEST_PEOPLE:
            return None
        logs, people = logs[repeated], people[repeated]
        own = group_means(logs[:, None], people)[people, 0]
        within, overall = _spread(logs - own), _spread(logs)
        if within >= MOST_SCATTER * overall:
            return None
        return cls(
            float(np.median(logs)), max(LEAST_WIDTH, 2 * within), MOST_SHARE * (1 - (within / overall) ** 2)
        )

    def embed(self, segments: Sequence[Segment]) -> np.ndarray:
        """(n, basis functions) float32; zero where the period is not known."""
        places = ((_log_periods(segments) - self.usual) / self.width).clip(
            BASIS_CENTRES[0], BASIS_CENTRES[-1]
        )
        return np.fmax(np.exp(-np.square(places[:, None] - BASIS_CENTRES)), 0).astype(np.float32)


def _log_periods(segments: Sequence[Segment]) -> np.ndarray:
    return np.log([s.period / s.fps if s.cycles >= FEWEST_CYCLES else np.nan for s in segments])


def _spread(values: np.ndarray) -> float:
    """A standard deviation that a few wrong periods do not move."""
    return 1.48 * float(np.median(np.abs(values - np.median(values))))
