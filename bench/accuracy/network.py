"""`python -m bench.accuracy.network DATA [built-in] [trained] [estimate]`: docs/training.md."""

import sys
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

import gaitcore
from gaitcore.dataset import read_dataset
from gaitcore.evaluate import evaluate, load_protocols, plan_protocols
from gaitcore.models.model import built_in_model

CROSS_VIEW = load_protocols()["casia-b"]
TRAINING, FOLDS = range(24), (range(24, 49), range(49, 74))
read = cache(read_dataset)


def report(title, dataset, protocols, model):
    """Print each protocol's figures, and return the last one's cross-view error rates."""
    for result in evaluate(dataset, plan_protocols(dataset.tree, protocols), model=model):
        figures = {score.name: score.rank1 for score in result.scores}
        if result.open_set:
            figures["strangers unnamed"] = result.open_set.strangers_unnamed
            figures["known people named"] = result.open_set.known_named
        text = "; ".join(f"{name} {100 * rate.value:.1f}" for name, rate in figures.items())
        print(f"| {title} | {result.protocol}, {result.enrolled} enrolled | {text} |", flush=True)
    return np.array([1 - rate.value for name, rate in figures.items() if name.endswith("other view")])


def people_of(dataset, *ranges):
    everyone = list(dataset.by_person().items())
    return dict(person for places in ranges for person in everyone[places.start : places.stop])


@cache
def trained_on(data, *ranges):
    start, people = time.perf_counter(), people_of(read(data / "casia-b"), *ranges)
    model = gaitcore.train(people, features="net")
    print(f"training on {len(people)} people took {time.perf_counter() - start:.0f} s", flush=True)
    return model


def built_in(data):
    casia_b = read(data / "casia-b")
    report("built-in", casia_b, ["casia-b", "open-set"], built_in_model())
    for name in "casia-a", "casia-c":
        report("built-in", read(data / name), [name], built_in_model())
    site = [walk for walks in people_of(casia_b, TRAINING).values() for walk in walks]
    report("adapted to 24 people, unnamed", casia_b, ["casia-b"], gaitcore.adapt(site))


def trained(data):
    report("trained on 24", read(data / "casia-b"), ["casia-b", "open-set"], trained_on(data, TRAINING))


def estimate(data):
    """The 24/50 errors, cut by what 25 more training people do in each fold, as a power law up to 74."""
    casia_b, alone = read(data / "casia-b"), replace(CROSS_VIEW, train_people=0, test_people=25)
    few, many = np.zeros((2, 3))
    for tested, other in FOLDS, FOLDS[::-1]:
        names = people_of(casia_b, tested)
        entries = [entry for entry in casia_b.tree.entries if entry.person in names]
        fold = replace(casia_b, tree=replace(casia_b.tree, entries=entries))
        few += report("trained on 24", fold, [alone], trained_on(data, TRAINING))
        many += report("trained on 49", fold, [alone], trained_on(data, TRAINING, other))
    errors = report("trained on 24", casia_b, [CROSS_VIEW], trained_on(data, TRAINING))
    errors *= (many / few) ** (np.log(74 / 24) / np.log(49 / 24))
    print(
        "| trained on 74 | estimated, 50 enrolled |", " / ".join(f"{100 * (1 - e):.1f}" for e in errors), "|"
    )


if __name__ == "__main__":
    parts = {"built-in": built_in, "trained": trained, "estimate": estimate}
    for part in sys.argv[2:] or parts:
        parts[part](Path(sys.argv[1]))
