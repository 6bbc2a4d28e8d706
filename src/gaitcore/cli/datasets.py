"""What the commands that take a data set share: their options, and the list of what was not read."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from gaitcore.base.errors import GaitError
from gaitcore.cli.output import note

if TYPE_CHECKING:
    from gaitcore.dataset import Dataset
    from gaitcore.io.layouts import Tree
    from gaitcore.walks.walk import Walk

partition_option = click.option(
    "--partition", type=click.Path(), help="An OpenGait partition file, which says who trains and is tested."
)
cache_option = click.option(
    "--cache", type=click.Path(), help="Keep the walks in this file as they are read, and resume from it."
)
estimate_views_option = click.option(
    "--estimate-views", is_flag=True, help="Estimate each view, even where a folder's name states it."
)
people_option = click.option("--people", type=click.IntRange(1), metavar="N", help="Use the first N people.")


def dataset_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The options that `read_for_training` takes."""
    return people_option(partition_option(cache_option(estimate_views_option(command))))


def read_for_training(
    path: str, people: int | None = None, partition: str | None = None, **options: Any
) -> "dict[str, list[Walk]]":
    """Each training person's walks: the first `people` of those in the `partition`, or of everyone."""
    from gaitcore.dataset import list_dataset
    from gaitcore.evaluate import load_partition

    tree = list_dataset(path, **options)
    names = list(dict.fromkeys(entry.person for entry in tree.entries))
    if partition:
        trainers = load_partition(partition).train
        if not (names := [name for name in names if name in trainers]):
            raise GaitError(f"{partition}: nobody in its TRAIN_SET is in {path}; give this data set's file")
    chosen = set(names[:people])
    entries = [entry for entry in tree.entries if entry.person in chosen]
    return read_and_list(replace(tree, entries=entries), **options).by_person()


def read_and_list(tree: "Tree", **options: Any) -> "Dataset":
    """Read the tree's walks, and list on standard error each that cannot be used."""
    from gaitcore.dataset import read_dataset

    dataset = read_dataset(tree, **options)
    for path in tree.strays:
        note(f"passed over {path}: it does not fit the layout {tree.layout}")
    for cause in dataset.refused.values():
        note(f"refused {cause}")
    walks, people = len(dataset.walks), len({entry.person for entry in tree.entries})
    note(f"{walks} walks of {people} people (layout: {tree.layout}); {len(dataset.refused)} refused")
    return dataset
