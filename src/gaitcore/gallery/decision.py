"""Whether a match is too good for a stranger, either an ordinary one or a look-alike (docs/open-set.md)."""

import math

import numpy as np

from gaitcore.freeview.lookalikes import Pair
from gaitcore.freeview.manifold import view_diversity
from gaitcore.gallery.results import Candidate, Match
from gaitcore.gallery.search import Comparison
from gaitcore.matching.strangers import any_of
from gaitcore.models.model import Model, sample_views

# A slight trait, such as short loose hair, hides among ordinary differences and escapes the look-alike test.
# So the first test is never more lenient than it is for this many people, also in `verify`.
FEWEST_TRIES = 6
# Above this chance nobody is named at any sensible rate, so no recording is read for the second test.
HOPELESS = 0.5
# Segments that count for less than this share of the best one's weight are left out of the second test.
LEAST_WEIGHT = 0.1
# Someone else whose likeness is within this of the candidate's is taken to be of the same kind.
PEER_MARGIN = 0.25


def decide(found: Comparison, top: int, cohort: Comparison, model: Model, people: int, rate: float) -> Match:
    """Name the nearest person in `found`, unless a stranger would come as near with a chance over `rate`.

    Parameters
    ----------
    found, cohort
        The probe against the candidates, and against people who show how near strangers come.
    top
        How many candidates to list.
    people
        How many people the candidates are the best of.
    """
    distances, names = found.fair_distances, found.group.names
    order = distances.argsort(kind="stable")[:top].tolist()
    candidates = [Candidate(names[place], distances.item(place)) for place in order]
    best = order[0]
    chance = _chance(found, best, cohort, model, people)
    if found.segments and cohort.segments:
        # Poor views must not outvote a good one. It is chosen by its view and length: choosing by its score
        # would give a stranger one try for each segment.
        row = int(found.segments.weights[:, best].argmax())
        alone = found.segments.alone(row), best, cohort.segments.alone(row)
        chance = min(chance, _chance(*alone, model, people))
    return Match(candidates[0].name if chance <= rate else None, candidates, chance)


def _chance(found: Comparison, best: int, cohort: Comparison, model: Model, people: int) -> float:
    """The greater of an ordinary stranger's and a look-alike's chances of the score at the place `best`."""
    others = cohort.group.ids != found.group.ids[best]
    score, scores = found.scores.item(best), cohort.scores[others]
    if found.gaps is None or cohort.gaps is None:
        return model.strangers.false_accept(score, scores, people)
    tries, gap = max(people, FEWEST_TRIES), found.gaps.item(best)
    chance = model.ordinary_strangers.false_accept(score, scores, tries, gap, cohort.gaps[others])
    if chance >= HOPELESS:
        return chance
    # Each enrolled person of the probe's kind is one more try for a look-alike.
    peers = np.count_nonzero(scores > score - PEER_MARGIN) * (people - 1) / max(len(scores), 1)
    return max(chance, any_of(_look_alike_chance(found, best, model), 1 + peers))


def _look_alike_chance(found: Comparison, best: int, model: Model) -> float:
    """The chance that a stranger of the probe's kind matches one person of that kind as well as this."""
    lookalikes, recordings, walk = model.lookalikes, found.group.recordings, found.walk
    assert lookalikes and recordings and found.gaps is not None
    (templates,), deviations = model.templates([walk]), model.deviations(walk)
    person, score, gap = found.group.ids.item(best), found.scores.item(best), found.gaps.item(best)

    def pair(row: int) -> Pair:
        return Pair.of(deviations.at(row), recordings.nearest(person, templates[row]))

    # A lone GEI may be the mean of any number of cycles, and many is the cautious guess.
    cycles = [math.inf if segment.bits is None else segment.cycles for segment in walk.samples]
    if found.segments is None:
        return lookalikes.false_accept(pair(0), score, gap, cycles[0])
    weights = found.segments.weights[:, best]
    rows = np.flatnonzero(weights >= LEAST_WEIGHT * weights.max())
    shares = weights[rows] / weights[rows].sum()
    diversity = view_diversity(np.array(sample_views(walk))[rows], shares)
    pooled = Pair.pooled([pair(row) for row in rows.tolist()], shares, float(diversity))
    # Like noise, what a gap of views adds to the difference partly cancels in a mean.
    left = float(shares @ shares)
    return lookalikes.false_accept(
        pooled, score, gap * left**0.5, float(shares @ np.take(cycles, rows)) / left
    )
