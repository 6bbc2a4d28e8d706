"""How near a stranger of the same kind comes to an enrolled person: the second of two open-set tests.

Two people under umbrellas, with long hair or before one odd camera are alike for a reason that is not their
gait, and a cohort without that trait cannot show it. Any such trait, known or not, moves both walks the same
way from the model's average person, and further than a person's own build does, or all in one part of the
body. So what two walks share is measured in those two ways, and raises the likeness that is expected of a
stranger. The true walker passes, since they also share everything else. See docs/open-set.md.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gaitcore.freeview.descriptor import BODY_BANDS
from gaitcore.matching import student
from gaitcore.matching.strangers import LIGHTEST_TAIL, view_overlap

# With these offsets, 1.5% of look-alikes pass in the worst trial of 16 kinds on CASIA-B's people 001-024.
# Training on real people spreads strangers wider, and more so if it trains the network.
SIMULATED_OFFSET, LDA_OFFSET, NETWORK_OFFSET = -0.575, -0.49, -0.36
# A model of few dimensions spreads all strangers widely, and look-alikes by at least this share of that.
LEAST_SPREAD_SHARE = 0.6
# More cycles than these make a probe, and a person's enrolled walks, no steadier.
STEADY_PROBE, STEADY_ENROLMENT, FEWEST_CYCLES = 3.0, 6.0, 0.7


class Deviations(NamedTuple):
    """How each of some segments' outlines differ from the average person's at its view."""

    outlines: np.ndarray  # (n, features) float16: soft-clipped to between -1 and 1
    points: np.ndarray  # (n, dims): after LDA, in units of the spread between people
    cycles: np.ndarray  # (n,): how many each was seen for

    def rows(self, which: slice) -> "Deviations":
        return Deviations(self.outlines[which], self.points[which], self.cycles[which])


@dataclass(frozen=True)
class LookAlikes:
    """A linear model of a look-alike's mean likeness. Logistic regression gave its weights."""

    offset: float
    same_view: float = 0.17
    whole_body: float = 1.05
    one_band: float = 0.58
    band_scale: float = 2.25  # from soft-clipped features to standard deviations, squared
    hubness: float = 0.29
    brevity: float = -0.17  # a short walk is noisy, and so less like anyone
    spread: float = 0.135

    @classmethod
    def beside(cls, ordinary_spread: float, offset: float) -> "LookAlikes":
        """For a model whose ordinary strangers have this spread."""
        return cls(offset, spread=max(cls.spread, LEAST_SPREAD_SHARE * ordinary_spread))

    def for_shared(self, probe: Deviations, enrolled: Deviations, hubness: float) -> float:
        """What is expected for the deviations that two segments share, and the probe's relative `hubness`."""
        whole = float(np.vdot(probe.points, enrolled.points))
        band = (np.multiply(probe.outlines, enrolled.outlines, dtype=np.float32) @ BODY_BANDS).max().item()
        return (
            self.whole_body * math.log1p(max(whole, 0))
            + self.one_band * math.log1p(self.band_scale * max(band, 0))
            + self.hubness * hubness
        )

    def for_conditions(self, gap: float, probe_cycles: float, enrolled_cycles: float) -> float:
        """The rest of what is expected: for the degrees between the views, and the lengths of the walks."""
        noise = 1 / min(max(probe_cycles, FEWEST_CYCLES), STEADY_PROBE)
        noise += 1 / min(max(enrolled_cycles, FEWEST_CYCLES), STEADY_ENROLMENT)
        return self.offset + self.same_view * view_overlap(gap) + self.brevity * noise

    def false_accept(self, score: float, expected: float) -> float:
        """The chance that one look-alike has this likeness, or more."""
        return student.tail((score - expected) / self.spread, LIGHTEST_TAIL)
