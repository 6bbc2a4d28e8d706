"""Whether a match is too good for a stranger, either an ordinary one or a look-alike (docs/open-set.md)."""

import numpy as np

from gaitcore.gallery.results import Candidate, Match
from gaitcore.gallery.search import Comparison
from gaitcore.matching.strangers import Strangers, any_of
from gaitcore.models.model import Model

# A slight trait, such as short loose hair, hides among ordinary differences and escapes the look-alike test.
# So the first test is never more lenient than it is for this many people, also in `verify`.
FEWEST_TRIES = 4
# Above this chance nobody is named at any sensible rate, so no recording is read for the second test.
HOPELESS = 0.5
# Segments that count for less than this share of the best one's weight are left out of the second test.
LEAST_WEIGHT = 0.1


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
    if found.alone and cohort.alone and found.weights is not None:
        # Poor views must not outvote a good one. It is chosen by its view and length: choosing by its score
        # would give a stranger one try for each segment.
        row = int(found.weights[:, best].argmax())
        chance = min(chance, _chance(found.alone(row), best, cohort.alone(row), model, people))
    return Match(candidates[0].name if chance <= rate else None, candidates, chance)


def _chance(found: Comparison, best: int, cohort: Comparison, model: Model, people: int) -> float:
    """The greater of an ordinary stranger's and a look-alike's chances of the score at the place `best`."""
    others = cohort.group.ids != found.group.ids[best]
    score, scores = found.scores.item(best), cohort.scores[others]
    if found.gaps is None or cohort.gaps is None:
        return model.strangers.false_accept(score, scores, people)
    assert isinstance(model.strangers, Strangers)
    tries, gap = max(people, FEWEST_TRIES), found.gaps.item(best)
    chance = model.strangers.false_accept(score, scores, tries, gap, cohort.gaps[others])
    return (
        max(chance, _look_alike_chance(found, best, scores, model, people)) if chance < HOPELESS else chance
    )


def _look_alike_chance(found: Comparison, best: int, cohort: np.ndarray, model: Model, people: int) -> float:
    """The chance that a stranger of the probe's kind matches someone of that kind as well as this."""
    lookalikes, ranking, recordings = model.lookalikes, model.ranking, found.group.recordings
    assert lookalikes and ranking and recordings and found.gaps is not None
    (templates,), deviations = model.templates([found.walk]), model.deviations(found.walk)
    hubness = ranking.hubness.relative(templates).tolist() if ranking.hubness else [1.0] * len(templates)
    weights = [1.0] if found.weights is None else found.weights[:, best].tolist()
    counted = [(row, weight) for row, weight in enumerate(weights) if weight >= LEAST_WEIGHT * max(weights)]
    total = sum(weight for _, weight in counted)
    expected = probe_noise = enrolled_cycles = 0.0
    for row, weight in counted:
        probe, share = deviations.rows(slice(row, row + 1)), weight / total
        enrolled, segments = recordings.nearest(found.group.ids.item(best), templates[row])
        expected += share * lookalikes.for_shared(probe, enrolled, hubness[row])
        probe_noise += share * share / probe.cycles.item()
        enrolled_cycles += share * segments * enrolled.cycles.item()
    expected += lookalikes.for_conditions(found.gaps.item(best), 1 / probe_noise, enrolled_cycles)
    # Each enrolled person of this kind is one more try, and half of them lie above what is expected.
    tries = 1 + 2 * (people - 1) * np.count_nonzero(cohort > expected) / max(len(cohort), 1)
    return any_of(lookalikes.false_accept(found.scores.item(best), expected), tries)
