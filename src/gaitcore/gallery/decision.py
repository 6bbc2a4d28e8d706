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
    score, scores = float(likeness(found.distances[best])), likeness(cohort.distances[others])
    if found.gaps is None or cohort.gaps is None:
        chance = model.strangers.false_accept(score, scores, people)
    else:
        strangeness = model.strangeness(found.walk) if len(others) < TELLING_COHORT else 0
        gap, gaps = float(found.gaps[best]), cohort.gaps[others]
        chance = model.strangers.false_accept(score, scores, people, gap, gaps, strangeness)
    return Match(candidates[0].name if chance <= rate else None, candidates, chance)
