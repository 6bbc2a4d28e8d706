"""The chance that a stranger comes as near an enrolled person as a rig's probe did.

A rig's templates have few dimensions, and stature fills much of them. So a probe's likeness to other people
is widely spread, and that spread says little about how near a stranger can come. What does: the share of
strangers within a small distance is a power of that distance, so the likeness (its logarithm) has an
exponential tail. The tail starts higher where everyone looks alike, which the cohort's mean shows.
"""

import math
from dataclasses import dataclass

import numpy as np

from gaitcore.matching import sphere
from gaitcore.matching.lda import group_means
from gaitcore.matching.strangers import likeness

PAIR_CHANCE = 1e-3  # that one stranger's margin over one person reaches `RigStrangers.threshold`
CALIBRATED_COHORT = 9  # the people in the cohorts with which the defaults were measured
# Body axes put strangers further off. With so many, these thresholds name under 1% of them.
BODY_AXES, BODY_THRESHOLDS = (4, 9), (1.5, 1.15)
MOST_MEASURED = 2000  # held-out walks


@dataclass(frozen=True)
class RigStrangers:
    """A rig model's open-set calibration, which is stored with it.

    The defaults were measured with ten people enrolled, on simulated sites of ordinary people and of
    look-alikes. With this `cohort_share`, one threshold suits all of them.
    """

    cohort_share: float = 0.75  # a margin is the likeness, less this share of the cohort's mean
    threshold: float = 1.5
    decay: float = 8.5  # the chance falls by a factor of e for each 1 / decay of margin
    # A cohort that is unlike the probe, as people of other heights are, does not make a near match rarer.
    least_cohort: float = 1.5
    unknown_cohort: float = 2.2  # with nobody else enrolled, the site is taken to be of look-alikes
    cohort_noise: float = 0.19  # over the cohort's size: the margin that the error of its mean could explain

    @classmethod
    def with_body_axes(cls, count: int) -> RigStrangers:
        """The calibration of features that have `count` axes of body measures."""
        return cls(threshold=float(np.interp(count, BODY_AXES, BODY_THRESHOLDS)))

    def false_accept(self, score: float, cohort: np.ndarray, people: int) -> float:
        """The chance that a stranger has the likeness `score`, or more, to any of so many `people`.

        `cohort` is the probe's likeness to the other enrolled people.
        """
        usual = max(float(cohort.mean()), self.least_cohort) if len(cohort) else self.unknown_cohort
        doubt = self.cohort_noise * max(1 / len(cohort) - 1 / CALIBRATED_COHORT, 0) if len(cohort) else 0
        excess = score - self.cohort_share * usual - doubt - self.threshold
        return -math.expm1(-people * PAIR_CHANCE * math.exp(-self.decay * excess))

    def margins(self, points: np.ndarray, people: np.ndarray) -> np.ndarray:
        """The margins of `points` (n, dims) over the mean of each of the `people` (n,) but their own."""
        points, owners = sphere.normalised(points), np.unique(people, return_inverse=True)[1]
        gallery = sphere.normalised(group_means(points, owners))
        some = slice(None, None, -(-len(points) // MOST_MEASURED))
        scores = likeness(sphere.chords(points[some] @ gallery.T))
        scores = scores[owners[some, None] != np.arange(len(gallery))].reshape(len(scores), -1)
        cohorts = (scores.sum(axis=1, keepdims=True) - scores) / (scores.shape[1] - 1)
        return (scores - self.cohort_share * np.maximum(cohorts, self.least_cohort)).ravel()
