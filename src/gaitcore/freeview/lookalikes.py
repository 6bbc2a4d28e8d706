"""Whether a stranger of the same kind could match an enrolled person so well: the second open-set test.

Two people under umbrellas, with long hair or before one odd camera are alike for a reason that is not their
gait. Any such trait, known or not, moves both walks the same way from everyone else's. That shrinks the angle
between them, which is what templates compare, but hardly changes their difference. So this test asks that the
difference itself be smaller than two people's. A trait also hides some of the body, so the more the two
walks share, overall or in one band of the body, the smaller it must be. See docs/open-set.md.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gaitcore.freeview.descriptor import BODY_BANDS
from gaitcore.matching import student
from gaitcore.matching.strangers import LIGHTEST_TAIL, view_overlap

# A look-alike's mean closeness, by what a model was trained on. With these, about 1% pass in the worst
# trial of 16 kinds on CASIA-B's people 001-024.
SIMULATED_MEAN, LDA_MEAN, NETWORK_MEAN = -0.415, -0.26, -0.31
# A model of few dimensions spreads all strangers widely, and look-alikes by at least this share of that.
LEAST_SPREAD_SHARE = 0.85
# More cycles than these make a walk no steadier, and fewer no noisier.
STEADY_CYCLES, FEWEST_CYCLES = 3.0, 0.7
# A site's noise widens what is allowed by at most this share.
MOST_NOISE = 1.0
# This share of two people's difference belongs to one view, and cancels in a mean over many.
VIEW_SPECIFIC = 0.7


class Deviations(NamedTuple):
    """How a segment differs from the average person's at its view; or several segments, a row each."""

    outlines: np.ndarray  # (features,): soft-clipped to between -1 and 1
    point: np.ndarray  # (dims,): all heads after LDA, before any scaling to length 1; about 1 for most people

    def at(self, rows: int | slice) -> Deviations:
        return Deviations(self.outlines[rows], self.point[rows])


class Enrolled(NamedTuple):
    """An enrolled segment, beside other enrolled people, who show what the site adds to everyone."""

    site: Deviations  # their mean
    own: Deviations  # less the site's
    variance: float  # of their points about their mean


class Pair(NamedTuple):
    """A probe and what it is compared with, each less the site's mean."""

    probe: Deviations
    own: Deviations
    variance: float  # the site's
    gain: float = 1.0  # what products of the deviations are multiplied by, to be like one segment's

    @classmethod
    def of(cls, probe: Deviations, enrolled: Enrolled) -> Pair:
        site = enrolled.site
        return cls(Deviations(probe.outlines - site.outlines, probe.point - site.point), *enrolled[1:])

    @classmethod
    def pooled(cls, pairs: Sequence[Pair], shares: np.ndarray, diversity: float) -> Pair:
        """The mean of several, in which noise cancels. `diversity` is how unlike their views are, 0 to 1."""
        probes, owns, variances, _ = zip(*pairs, strict=True)
        probe, own = (
            Deviations(*(shares @ np.array(part) for part in zip(*side, strict=True)))
            for side in (probes, owns)
        )
        return cls(probe, own, float(shares @ variances), 1 / (1 - VIEW_SPECIFIC * diversity))


@dataclass(frozen=True)
class LookAlikes:
    """The closeness of look-alikes. The weights of its terms name the most people at their rate."""

    mean: float
    spread: float = 0.135
    likeness: float = 0.3
    difference: float = 0.35
    same_view: float = 0.25
    whole_body: float = 0.38
    one_band: float = 0.28
    band_scale: float = 2.25  # from soft-clipped features to standard deviations, squared
    brevity: float = 0.2  # a short walk is noisy, and so further from anyone
    usual_variance: float = 0.7  # of people at a site with clean masks
    # Look-alikes make part of ordinary strangers' heavy tail. This share of it is left beside this test.
    tail_share: float = 0.5

    @classmethod
    def beside(cls, ordinary_spread: float, mean: float) -> LookAlikes:
        """For a model whose ordinary strangers have this spread."""
        return cls(mean, max(cls.spread, LEAST_SPREAD_SHARE * ordinary_spread))

    def false_accept(self, pair: Pair, likeness: float, gap: float, cycles: float) -> float:
        """The chance that one look-alike is as close as the probe.

        Parameters
        ----------
        pair
            The deviations of the probe and of the enrolled person.
        likeness
            Of their templates.
        gap, cycles
            The degrees between their views, and the probe's length.
        """
        probe, own, variance, gain = pair
        difference, shared = probe.point - own.point, gain * max(float(probe.point @ own.point), 0)
        band = gain * max(((probe.outlines * own.outlines) @ BODY_BANDS).max().item(), 0)
        # Noisy masks put everyone further apart. That says nothing of two walks that share far more than
        # the site's people vary, which may be from another camera.
        of_the_site = min(max(2 - shared / variance, 0), 1) if variance else 0
        scale = 1 + of_the_site * min(max(variance / self.usual_variance - 1, 0), MOST_NOISE)
        closeness = (
            self.likeness * likeness
            + self.brevity / min(max(cycles, FEWEST_CYCLES), STEADY_CYCLES)
            - self.difference * math.log(gain * float(difference @ difference) / scale + 1e-6)
            - self.whole_body * math.log1p(shared / scale)
            - self.one_band * math.log1p(self.band_scale * band)
            - self.same_view * view_overlap(gap)
        )
        return student.tail((closeness - self.mean) / self.spread, LIGHTEST_TAIL)
