"""How near an ordinary stranger comes to an enrolled person by chance: the first of two open-set tests.

A model knows this from cross-validation over its training people. That is only a prior: at another site
everyone may look more alike. So the probe's likeness to the other enrolled people, its cohort, corrects it
(test normalisation), and the best match must stand out from them by Student's t. The fewer people either
source has, the heavier the tail, and the more the answer leans to "unknown". See docs/open-set.md.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gaitcore.matching import sphere, student
from gaitcore.matching.lda import group_means

FOLDS = 3
# Cross-validation compares about this many probes with at most this many people in each fold.
MAX_PROBES, MAX_PEOPLE = 1500, 500
# The prior's spread counts for this many people: it varies that much from probe to probe.
PRIOR_PEOPLE = 12
# The tail is never lighter than Student's with this many degrees of freedom. Look-alikes give real
# training people's scores about that tail, which a fold or a cohort is too small to show.
LIGHTEST_TAIL = 25
# What two walks share by being seen from one view fades as a Gaussian of this width as their views part.
SAME_VIEW_DEGREES = 35.0
# Until a cohort shows otherwise, the site is taken to be new.
IN_DOMAIN_ODDS = 0.1
# A score says most about scores that were made across a gap of views within about this of its own.
COMPARABLE_DEGREES = 20.0


def likeness(distances: np.ndarray) -> np.ndarray:
    """Fisher's transform of the cosine that a chord stands for. Strangers' values are nearly normal."""
    squares = np.minimum(np.maximum(np.square(distances, dtype=float), 1e-5), 3.9)
    return 0.5 * np.log(4 / squares - 1)


def view_overlap(gap: float) -> float:
    """1 for two walks from the same view, falling to 0 as the `gap` between their views grows, in degrees."""
    return math.exp(-((gap / SAME_VIEW_DEGREES) ** 2))


def any_of(chance: float, tries: float) -> float:
    """The chance that something happens at least once in so many independent `tries`."""
    return -math.expm1(tries * math.log1p(-min(chance, 1 - 1e-12)))


@dataclass(frozen=True)
class Strangers:
    """The likeness of a probe to people who are not its walker. The defaults are for when none was seen."""

    mean: float = 0.1
    spread: float = 0.3  # over the people that one probe is compared with, at its own view
    drift: float = 0.2  # of the mean, from probe to probe
    tail: float = 1.0  # how much further out the far tail lies than a normal one
    pairs: int = 0  # of different people, behind these figures
    # At a new site any two people share its camera and its masks' faults. That adds about this much likeness
    # at one view, give or take the drift: what a model of simulated walkers shows on real training people.
    site_likeness: float = 0.4
    site_drift: float = 0.17
    # A cohort may be one person under many names. It can lower the spread to this share, and no further.
    least_spread: float = 0.7
    cross_view_spread: float = 1.0  # the share of the spread that is left between unlike views

    def false_accept(
        self, score: float, cohort: np.ndarray, people: int, gap: float = 0, gaps: np.ndarray | None = None
    ) -> float:
        """The chance that a stranger has this likeness, or more, to any of so many `people`.

        Parameters
        ----------
        score, cohort
            The probe's likeness to the candidate, and to each of the others.
        people
            How many people the candidate is the best of.
        gap, gaps
            For one camera, the degrees between the probe's view and the candidate's, and each other's.
        """
        offsets = cohort - self.mean
        if gaps is None:
            sums = len(cohort), float(offsets.sum()), float(offsets @ offsets)
        else:
            weights = np.exp(np.square(gaps - gap) * (-0.5 / COMPARABLE_DEGREES**2))
            sums = weights.sum().item(), float(weights @ offsets), float((weights * offsets) @ offsets)
        overlap, score = view_overlap(gap), score - self.mean
        spread = self.spread * (overlap + (1 - overlap) * self.cross_view_spread)
        in_domain, in_domain_fit = self._chance(score, spread, 0, self.drift, *sums)
        shift, drift = self.site_likeness * overlap, math.hypot(self.drift, self.site_drift)
        shifted, shifted_fit = self._chance(score, spread, shift, drift, *sums)
        odds = IN_DOMAIN_ODDS * math.exp(min(in_domain_fit - shifted_fit, 50))
        return any_of((odds * in_domain + shifted) / (odds + 1), people)

    def _chance(
        self,
        score: float,
        usual: float,
        mean: float,
        drift: float,
        count: float,
        total: float,
        squares: float,
    ) -> tuple[float, float]:
        """One stranger's chance of `score`, and the cohort's log likelihood, under a normal-gamma prior.

        The prior has the `usual` spread, and a `mean` that is known to within `drift`.
        """
        prior = (usual / drift) ** 2
        certainty, freedom = prior + count, PRIOR_PEOPLE + count
        centre = (prior * mean + total) / certainty
        variance = (PRIOR_PEOPLE * usual**2 + squares + prior * mean**2 - certainty * centre**2) / freedom
        spread = max(math.sqrt(variance), self.least_spread * usual)
        t = (score - max(centre, -self.drift)) / (spread * math.sqrt(self.tail**2 + 1 / certainty))
        fit = (math.log(prior / certainty) - freedom * math.log(variance)) / 2
        return student.tail(t, min(PRIOR_PEOPLE + self.pairs, LIGHTEST_TAIL)), fit


def cross_validate(
    embed: Callable[[np.ndarray], np.ndarray],
    people: np.ndarray,
    cells: np.ndarray,
    unlike: Callable[[int], int] | None = None,
) -> Strangers:
    """Measure strangers among people who were held out.

    Parameters
    ----------
    embed
        Fits to the samples that a mask marks, and returns the points of all the others.
    people, cells
        Each sample's person, numbered from 0, and its cell, such as its view. Probes meet people in their
        own cell, since strangers come nearest there.
    unlike
        Gives a cell that is unlike a cell, where `cross_view_spread` is measured.
    """
    count = int(people.max()) + 1
    if count < 2 * FOLDS:
        return Strangers()
    near, far, pairs = [], [], 0
    for fold in range(FOLDS):
        held = people % FOLDS == fold
        points, who, where = sphere.place(embed(~held)), people[held] // FOLDS, cells[held]
        pairs += math.comb(min(int(who.max()) + 1, MAX_PEOPLE), 2)
        for cell in np.unique(where):
            probes = np.flatnonzero((where == cell) & (who < MAX_PEOPLE))[:: -(-len(points) // MAX_PROBES)]
            near += _impostor_scores(points, who, probes, where == cell)
            far += _impostor_scores(points, who, probes, where == unlike(cell)) if unlike else []
    return _fit(near, far, pairs) if near else Strangers()


def _impostor_scores(
    points: np.ndarray, who: np.ndarray, probes: np.ndarray, enrolled: np.ndarray
) -> list[np.ndarray]:
    """For each of the rows `probes`, its likeness to every other person in the mask `enrolled`."""
    rows = np.flatnonzero(enrolled & (who < MAX_PEOPLE))
    names, owners = np.unique(who[rows], return_inverse=True)
    if len(names) < 2:
        return []
    scores = likeness(sphere.chords(points[probes] @ sphere.normalised(group_means(points[rows], owners)).T))
    return [row[names != person] for row, person in zip(scores, who[probes], strict=True)]


def _fit(near: list[np.ndarray], far: list[np.ndarray], pairs: int) -> Strangers:
    from statistics import NormalDist

    scores = np.concatenate(near)
    mean, spread = float(scores.mean()), max(float(scores.std()), 0.01)
    share = max(1 / (pairs + 2), 1e-3)
    tail = (float(np.quantile(scores, 1 - share)) - mean) / spread / NormalDist().inv_cdf(1 - share)
    across = float(np.concatenate(far).std()) / spread if far else 1.0
    drift = max(float(np.std([row.mean() for row in near])), 0.01)
    # Each figure moves to the safe side by about its standard error.
    error = 1 / math.sqrt(pairs)
    return Strangers(
        mean + spread * error,
        spread * (1 + error),
        drift,
        max(tail, 1.0) * (1 + error / 2),
        pairs,
        cross_view_spread=min(across * (1 + error / 2), 1.0),
    )
