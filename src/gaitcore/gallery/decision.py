"""Whether a person's match stands out enough from everyone else's for them to be named."""

import numpy as np

from gaitcore.gallery.results import Candidate, Match
from gaitcore.gallery.search import Comparison
from gaitcore.matching.strangers import likeness
from gaitcore.models.model import Model

# From this many people on, their scores say more about a site than the look of one walk does.
TELLING_COHORT = 16


def decide(found: Comparison, top: int, cohort: Comparison, model: Model, people: int, rate: float) -> Match:
    """Name the nearest in `found`, unless a stranger would come as near one of so many `people` at `rate`."""
    distances = found.fair_distances
    order = np.argsort(distances, kind="stable")[:top].tolist()
    candidates = [Candidate(found.group.names[place], float(distances[place])) for place in order]
    best = order[0]
    others = np.array(cohort.group.ids) != found.group.ids[best]
    score, gap = float(likeness(found.distances[best])), float(found.gaps[best])
    strangeness = model.strangeness(found.walk) if len(others) < TELLING_COHORT else 0
    scores, gaps = likeness(cohort.distances[others]), cohort.gaps[others]
    chance = model.strangers.false_accept(score, gap, scores, gaps, people, strangeness)
    return Match(candidates[0].name if chance <= rate else None, candidates, chance)
