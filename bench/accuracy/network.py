"""`python -m bench.accuracy.network DATA [built-in] [adapted] [trained] [folds] [deep]`: docs/training.md."""

import sys
import time
from dataclasses import replace
from functools import cache, partial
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
    for result in evaluate(dataset, plan_protocols(dataset.tree, protocols), model=model):
        figures = {score.name: score.rank1 for score in result.scores}
        if result.open_set:
            figures["strangers unnamed"] = result.open_set.strangers_unnamed
            figures["known people named"] = result.open_set.known_named
        text = "; ".join(f"{name} {100 * rate.value:.1f}" for name, rate in figures.items())
        print(f"| {title} | {result.protocol}, {result.enrolled} enrolled | {text} |", flush=True)


def people_of(dataset, *ranges):
    everyone = list(dataset.by_person().items())
    return dict(person for places in ranges for person in everyone[places.start : places.stop])


@cache
def trained_on(data, features, *ranges):
    start, people = time.perf_counter(), people_of(read(data / "casia-b"), *ranges)
    model = gaitcore.train(people, features)
    print(f"training on {len(people)} people took {time.perf_counter() - start:.0f} s", flush=True)
    return model


def built_in(data):
    casia_b = read(data / "casia-b")
    report("built-in", casia_b, ["casia-b", "open-set"], built_in_model())
    for name in "casia-a", "casia-c":
        report("built-in", read(data / name), [name], built_in_model())


def adapted(data):
    """`adapt` is given neither names nor views."""
    casia_b = read(data / "casia-b")
    names = people_of(casia_b, TRAINING)
    entries = [entry for entry in casia_b.tree.entries if entry.person in names]
    site = read_dataset(replace(casia_b.tree, entries=entries), estimate_views=True).by_person()
    rng, walks = np.random.default_rng(0), [walk for own in site.values() for walk in own]
    choices = {
        "one walk of each": [own[rng.integers(len(own))] for own in site.values()],
        "a fifth of the walks": [walks[row] for row in rng.permutation(len(walks))[: len(walks) // 5]],
        "all the walks": walks,
    }
    for name, chosen in choices.items():
        report(f"adapted to {name}", casia_b, ["casia-b", "open-set"], gaitcore.adapt(chosen))


def trained(data):
    report(
        "trained on 24", read(data / "casia-b"), ["casia-b", "open-set"], trained_on(data, "net", TRAINING)
    )


def folds(data, features="net"):
    """Each half of people 025-074 is tested in turn, after training on everyone else."""
    casia_b, alone = read(data / "casia-b"), replace(CROSS_VIEW, train_people=0, test_people=25)
    for tested, other in FOLDS, FOLDS[::-1]:
        names = people_of(casia_b, tested)
        entries = [entry for entry in casia_b.tree.entries if entry.person in names]
        fold = replace(casia_b, tree=replace(casia_b.tree, entries=entries))
        report(f"{features}, trained on 49", fold, [alone], trained_on(data, features, TRAINING, other))


if __name__ == "__main__":
    parts = {"built-in": built_in, "adapted": adapted, "trained": trained, "folds": folds}
    parts["deep"] = partial(folds, features="deep")
    for part in sys.argv[2:] or parts:
        parts[part](Path(sys.argv[1]))
