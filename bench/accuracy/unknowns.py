"""`python -m bench.accuracy.unknowns CASIA_B`: how well a site groups its repeat unknowns."""

import random
from collections import Counter
from contextlib import suppress
from itertools import product
from pathlib import Path

import click

import gaitcore
from gaitcore.site import WalkGroups

VIEWS = {"one view": ["090"], "two views": ["090", "054"]}
WALKS_EACH = 6


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--first", default=25, show_default=True, help="The first of 24 people.")
def main(folder: Path, first: int) -> None:
    """Normal walks come in a random order. With two views, each person's alternate between them."""
    for title, views in VIEWS.items():
        walks = []
        for person, take in product(range(first, first + 24), range(WALKS_EACH)):
            with suppress(gaitcore.GaitError):  # some are missing, or only a few frames long
                (walk,) = gaitcore.read_walks(
                    folder / f"{person:03}/nm-{take + 1:02}" / views[take % len(views)]
                )
                walks += [] if walk.poor else [(person, walk)]
        random.Random(0).shuffle(walks)
        groups = WalkGroups(gaitcore.built_in_model()).update(
            range(len(walks)), [one for _, one in walks].__getitem__
        )
        counts = [Counter(walks[key][0] for key in group) for group in groups]
        wrong = sum(count.total() - max(count.values()) for count in counts)
        largest = sum(max(count[person] for count in counts) for person in {person for person, _ in walks})
        print(
            f"{title}: {len(walks)} walks in {len(groups)} groups; {wrong} in another person's group, "
            f"{largest} in their person's largest"
        )


if __name__ == "__main__":
    main()
