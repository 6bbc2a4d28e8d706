"""Run a protocol's trials through the same calls that users make: train, enroll and identify."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from gaitcore.base.progress import tracked
from gaitcore.dataset import Dataset, Entry
from gaitcore.evaluate import metrics
from gaitcore.evaluate.metrics import Searches
from gaitcore.evaluate.results import OpenSet, Result, Score
from gaitcore.evaluate.trials import Plan, matching
from gaitcore.gallery import Gallery
from gaitcore.models.model import Model

# Distances are held for this many (probe, person) pairs at a time.
PAIRS_AT_ONCE = 1 << 22


def run(
    plan: Plan, dataset: Dataset, model_for: Callable[..., Model | None], options: dict[str, Any]
) -> Result:
    """`model_for` gives the model for a trial's training entries, and `options` go to each Gallery."""
    protocol = plan.protocol
    people = {person: i for i, person in enumerate(dict.fromkeys(e.person for e in dataset.tree.entries))}
    probes: list[Entry] = []
    searches: list[Searches] = []
    decisions: list[tuple[int, bool, bool, bool, float]] = []
    for trial in tracked(plan.trials, protocol.name, len(plan.trials)):
        with Gallery(model=model_for(tuple(trial.train)), **options) as gallery:
            for person, walks in dataset.by_person(trial.gallery, protocol.every_pass).items():
                gallery.enroll(person, walks, one_person=True, force=True)  # the protocol decides
            known = [entry for entry in trial.probes if entry.person not in plan.strangers]
            step = PAIRS_AT_ONCE // max(1, len(gallery.names))
            for start in range(0, len(known), step):
                searches.append(_search(gallery, known[start : start + step], trial.label, dataset, people))
            probes += known
            if plan.strangers:
                decisions += _decide(gallery, trial.probes, plan.strangers, dataset, people)
    open_set: OpenSet | None = None
    if decisions:
        open_set = metrics.open_set(*map(np.array, zip(*decisions, strict=True)))
    return Result(
        protocol.name,
        protocol.about,
        trained_on=len({entry.person for trial in plan.trials for entry in trial.train}),
        enrolled=len({entry.person for trial in plan.trials for entry in trial.gallery}),
        scores=tuple(_scores(plan, probes, Searches.join(searches))) if searches else (),
        open_set=open_set,
    )


def _search(
    gallery: Gallery, probes: list[Entry], label: str, dataset: Dataset, people: dict[str, int]
) -> Searches:
    columns = {name: column for column, name in enumerate(gallery.names)}
    tracks = [dataset.walks.get(entry) for entry in probes]
    usable = np.array([walks is not None for walks in tracks])
    distances = np.full((len(probes), max(1, len(columns))), np.nan, np.float32)
    if columns and usable.any():
        distances[usable] = gallery.distances([walks[0] for walks in tracks if walks])
    right = np.where(usable, [columns.get(entry.person, -1) for entry in probes], -1)
    return Searches(
        np.array([people[entry.person] for entry in probes]),
        np.array([entry.camera for entry in probes]),
        np.full(len(probes), label),
        ~usable,
        *metrics.rank_rows(distances, right),
    )


def _decide(
    gallery: Gallery, probes: list[Entry], strangers: frozenset[str], dataset: Dataset, people: dict[str, int]
) -> Iterator[tuple[int, bool, bool, bool, float]]:
    """The rows that `metrics.open_set` takes. A refused stranger is left out, and earns no credit."""
    usable = [entry for entry in probes if entry in dataset.walks] if gallery.names else []
    matches = gallery.identify_many([dataset.walks[entry][0] for entry in usable], top=1) if usable else []
    answers = dict(zip(usable, matches, strict=True))
    for entry in probes:
        stranger = entry.person in strangers
        if (match := answers.get(entry)) is not None:
            # No threshold names a poor walk.
            right = not match.poor and match.candidates[0].name == entry.person
            false_accept = np.inf if match.poor else match.false_accept
            yield people[entry.person], stranger, match.name is not None, right, false_accept
        elif not stranger:
            yield people[entry.person], False, False, False, np.inf


def _scores(plan: Plan, probes: list[Entry], searches: Searches) -> Iterator[Score]:
    pairs = plan.protocol.cameras == "pairs"
    by_cell = plan.protocol.cameras not in ("together", "lose a view")
    conditions = np.array([entry.condition for entry in probes])
    for name, patterns in plan.protocol.probes.items():
        chosen = searches[np.isin(conditions, list({e.condition for e in matching(probes, patterns)}))]
        if not len(chosen.rank):
            continue
        table = metrics.view_table(chosen)
        same = (chosen.camera == chosen.gallery) & pairs
        if not same.all():
            yield metrics.score(f"{name}, other view" if pairs else name, chosen[~same], table, by_cell)
        if same.any():
            yield metrics.score(f"{name}, same view", chosen[same], None, by_cell)
