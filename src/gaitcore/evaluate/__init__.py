"""Measure how well people are named on a data set, by built-in protocols or your own."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from threadpoolctl import threadpool_limits

from gaitcore.base.progress import tracked
from gaitcore.dataset import Dataset, Entry
from gaitcore.evaluate.protocol import Partition, Protocol, ProtocolError, load_partition, load_protocols
from gaitcore.evaluate.results import OpenSet, Rate, Result, Score, ViewTable
from gaitcore.evaluate.runner import run
from gaitcore.evaluate.trials import Plan, has_training_people, plan
from gaitcore.io.layouts import Tree
from gaitcore.kernels import thread_count
from gaitcore.models.model import Model
from gaitcore.models.training import train
from gaitcore.walks.walk import Walk

__all__ = [
    "OpenSet", "Partition", "Plan", "Protocol", "ProtocolError", "Rate", "Result", "Score", "ViewTable",
    "evaluate", "load_partition", "load_protocols", "plan_protocols",
]  # fmt: skip


def plan_protocols(
    tree: Tree, protocols: Iterable[str | Protocol] = (), partition: Partition | None = None
) -> list[Plan]:
    """Work out who trains, what is enrolled and what probes, from a data set's labels alone.

    Parameters
    ----------
    tree
        The data set's recordings, as in `Dataset.tree`.
    protocols
        Built-in names, TOML files or Protocols. With none, all that fit the labels.
    partition
        Replaces the protocols' people, and their walks too if it names any.

    Returns
    -------
    list of Plan
        One for each protocol.

    Raises
    ------
    ProtocolError
        If a protocol that was asked for does not fit the data set, or if none does.
    """
    known = load_protocols()
    named = [protocol for choice in protocols for protocol in _resolve(choice, known)]
    if named:
        return [plan(protocol, tree.entries, partition) for protocol in named]
    if partition and (partition.probes or partition.gallery):
        protocol = Protocol("partition", "The partition's probes search its gallery")
        return [plan(protocol, tree.entries, partition)]
    candidates = [protocol for protocol in known.values() if has_training_people(protocol, tree.entries)]
    for general in (False, True):
        plans = []
        for protocol in candidates:
            # A partition replaces the standard splits, which would otherwise repeat their protocol.
            if protocol.general == general and not (partition and protocol.needs_people):
                with suppress(ProtocolError):
                    plans.append(plan(protocol, tree.entries, partition))
        if plans:
            return plans
    return [plan(known["halves"], tree.entries, partition)]  # which says why nothing fits


def evaluate(
    dataset: Dataset,
    plans: Iterable[Plan] | None = None,
    *,
    model: Model | None = None,
    features: str = "lda",
    **gallery_options: object,
) -> Iterator[Result]:
    """Run protocols on a data set, through the same calls that users make.

    Parameters
    ----------
    dataset
        What `read_dataset` returned.
    plans
        What `plan_protocols` returned; by default, all the protocols that fit.
    model
        A model to test, in place of any that a protocol would train.
    features
        What a protocol with training people trains, as in `gaitcore.train`.
    **gallery_options
        Passed to each `Gallery`, such as `false_accept`.

    Yields
    ------
    Result
        One for each plan, as it ends.
    """
    models: dict[tuple[Entry, ...], Model | None] = {}
    for planned in plan_protocols(dataset.tree) if plans is None else plans:
        planned = planned if model is None else planned.untrained()
        needed = dict.fromkeys(tuple(trial.train) for trial in planned.trials)
        # Protocols that share a model follow one another, so only the last one's are kept.
        models = {(): model} | {entries: models[entries] for entries in needed if entries in models}
        new = [entries for entries in needed if entries not in models]
        trained = _train_each([dataset.by_person(entries) for entries in new], features)
        models |= zip(new, trained, strict=True)
        yield run(planned, dataset, models.__getitem__, gallery_options)


def _train_each(sets: list[dict[str, list[Walk]]], features: str) -> list[Model]:
    """Several LDAs go faster on a core each than one after another on all cores."""
    if len(sets) < 2 or features != "lda":
        return [train(people, features) for people in sets]
    with threadpool_limits(1), ThreadPoolExecutor(thread_count()) as pool:
        return list(tracked(pool.map(train, sets), "training", len(sets)))


def _resolve(choice: str | Protocol, known: dict[str, Protocol]) -> list[Protocol]:
    if isinstance(choice, Protocol):
        return [choice]
    if choice.lower() in known:
        return [known[choice.lower()]]
    if choice.lower().endswith(".toml"):
        return list(load_protocols(choice).values())
    raise ProtocolError(f"no protocol is called {choice}; give a .toml file, or one of {', '.join(known)}")
