"""How near a stranger comes to an enrolled person by chance, which decides between a name and "unknown".

A model knows this from cross-validation over its training people. That is only a prior: at another site
everyone may look more alike. So the probe's own distances to the other enrolled people correct it, and
the best match must stand out from them by Student's t. The fewer people either source has, the heavier
the tail, and the more the answer leans to "unknown".
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gaitcore.matching import sphere
from gaitcore.matching.lda import group_means

FOLDS = 3
# Cross-validation compares about this many probes with at most this many people in each fold.
MAX_PROBES, MAX_PEOPLE = 1500, 500
# The prior's spread counts for this many people: it varies that much from probe to probe.
PRIOR_PEOPLE = 12
# The tail is never lighter than Student's with this many degrees of freedom. Look-alikes give real
# training people's scores about that tail, which a fold or a cohort is too small to show.
LIGHTEST_TAIL = 25
# At a site that a model has never seen, any two people share the camera's and the masks' quirks. That adds
# about this much likeness at one view, give or take the drift, and fades as their views part. The figures
# are what a model of simulated walkers shows on real training people.
SITE_LIKENESS, SITE_DRIFT, SITE_DEGREES = 0.4, 0.17, 35.0
# Where silhouettes are stranger than ordinary sites' are, as behind a hedge, it is more, at this rate.
USUAL_STRANGENESS, STRANGE_LIKENESS = 0.25, 3.0
# Until a cohort shows otherwise, the site is taken to be new.
IN_DOMAIN_ODDS = 0.1
COMPARABLE_DEGREES = 20.0
# A cohort may be one person under many names. It can lower the model's spread to this share, and no further.
LEAST_SPREAD = 0.7


def likeness(distances: np.ndarray) -> np.ndarray:
    """Fisher's transform of the cosine that a chord stands for. Strangers' values are nearly normal."""
    squares = np.minimum(np.maximum(np.square(distances, dtype=float), 1e-5), 3.9)
    return 0.5 * np.log(4 / squares - 1)


@dataclass(frozen=True)
class Strangers:
    """The likeness of a probe to people who are not its walker. The defaults are for when none was seen."""

    mean: float = 0.1
    spread: float = 0.3  # over the people that one probe is compared with
    drift: float = 0.2  # of the mean, from probe to probe
    tail: float = 1.0  # how much further out the far tail lies than a normal one
    pairs: int = 0  # of different people, behind these figures
    site_likeness: float = SITE_LIKENESS
    site_drift: float = SITE_DRIFT
    least_spread: float = LEAST_SPREAD

    def false_accept(
        self,
        score: float,
        cohort: np.ndarray,
        people: int,
        gap: float = 0,
        gaps: np.ndarray | None = None,
        strangeness: float = 0,
    ) -> float:
        """The chance that a stranger has this likeness, or more, to any of so many `people`.

        `cohort` is the probe's likeness to others. For one camera, `gap` and `gaps` are the degrees between
        the probe's view and each person's, since a score says most about scores across the same gap.
        `strangeness` is how far, from 0 to 1, the probe lies from what the model was trained on.
        """
        weights = (
            np.ones(len(cohort)) if gaps is None else np.exp(-0.5 * ((gaps - gap) / COMPARABLE_DEGREES) ** 2)
        )
        offsets = cohort - self.mean
        sums = float(weights.sum()), float(weights @ offsets), float(weights @ offsets**2)
        domain_shift = self.site_likeness + STRANGE_LIKENESS * max(strangeness - USUAL_STRANGENESS, 0)
        domain_shift *= math.exp(-((gap / SITE_DEGREES) ** 2))
        in_domain, in_domain_fit = self._chance(score - self.mean, 0, self.drift, *sums)
        shifted, shifted_fit = self._chance(
            score - self.mean, domain_shift, math.hypot(self.drift, self.site_drift), *sums
        )
        odds = IN_DOMAIN_ODDS * math.exp(min(in_domain_fit - shifted_fit, 50))
        chance = (odds * in_domain + shifted) / (odds + 1)
        return -math.expm1(people * math.log1p(-min(chance, 1 - 1e-12)))

    def _chance(
        self, score: float, mean: float, drift: float, count: float, total: float, squares: float
    ) -> tuple[float, float]:
        """One stranger's chance of `score`, and the cohort's log likelihood, under a normal-gamma prior."""
        prior = (self.spread / drift) ** 2
        certainty, freedom = prior + count, PRIOR_PEOPLE + count
        centre = (prior * mean + total) / certainty
        variance = (
            PRIOR_PEOPLE * self.spread**2 + squares + prior * mean**2 - certainty * centre**2
        ) / freedom
        spread = max(math.sqrt(variance), self.least_spread * self.spread)
        t = (score - max(centre, -self.drift)) / (spread * math.sqrt(self.tail**2 + 1 / certainty))
        fit = (math.log(prior / certainty) - freedom * math.log(variance)) / 2
        return student_tail(t, min(PRIOR_PEOPLE + self.pairs, LIGHTEST_TAIL)), fit


def student_tail(t: float, freedom: float) -> float:
    """P(T > t), by Wallace's normal approximation, which spares importing SciPy."""
    z = (8 * freedom + 1) / (8 * freedom + 3) * math.sqrt(freedom * math.log1p(t * t / freedom))
    return math.erfc(math.copysign(z, t) / math.sqrt(2)) / 2


def cross_validate(
    embed: Callable[[np.ndarray], np.ndarray], people: np.ndarray, cells: np.ndarray
) -> Strangers:
    """Measure strangers among people who were held out.

    `embed(training)` fits to the samples that the mask marks, and returns the points of all the others.
    Probes meet people in their own cell, such as their view, since strangers come nearest there.
    """
    count = int(people.max()) + 1
    if count < 2 * FOLDS:
        return Strangers()
    means, residuals, pairs = [], [], 0
    for fold in range(FOLDS):
        held = people % FOLDS == fold
        points, who, where = sphere.place(embed(~held)), people[held] // FOLDS, cells[held]
        pairs += math.comb(min(int(who.max()) + 1, MAX_PEOPLE), 2)
        for cell in np.unique(where):
            rows = np.flatnonzero((where == cell) & (who < MAX_PEOPLE))
            names, owners = np.unique(who[rows], return_inverse=True)
            if len(names) < 2:
                continue
            gallery = sphere.normalised(group_means(points[rows], owners))
            thinned = slice(None, None, -(-len(points) // MAX_PROBES))
            scores = likeness(sphere.chords(points[rows][thinned] @ gallery.T))
            scores = scores[owners[thinned, None] != np.arange(len(names))].reshape(len(scores), -1)
            means.append(scores.mean(1))
            residuals.append(scores.ravel())
    if not means:
        return Strangers()
    return _fit(np.concatenate(residuals), np.concatenate(means), pairs)


def _fit(scores: np.ndarray, probe_means: np.ndarray, pairs: int) -> Strangers:
    from statistics import NormalDist

    mean, spread = float(scores.mean()), max(float(scores.std()), 0.01)
    share = max(1 / (pairs + 2), 1e-3)
    tail = (float(np.quantile(scores, 1 - share)) - mean) / spread / NormalDist().inv_cdf(1 - share)
    # Each figure moves to the safe side by about its standard error.
    error = 1 / math.sqrt(pairs)
    drift = max(float(probe_means.std()), 0.01)
    return Strangers(
        mean + spread * error, spread * (1 + error), drift, max(tail, 1.0) * (1 + error / 2), pairs
    )
