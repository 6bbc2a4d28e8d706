"""Read a whole data set: on all cores, past broken walks, and from where an interrupted run stopped."""

from collections.abc import Iterable
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from gaitcore.base.errors import GaitError
from gaitcore.base.progress import tracked
from gaitcore.base.workers import spread
from gaitcore.dataset.cache import WalkCache
from gaitcore.io.files import FileError, StrPath
from gaitcore.io.layouts import Entry, Tree, find_walks
from gaitcore.pipeline.reading import read_walks
from gaitcore.walks.walk import Walk

__all__ = ["Dataset", "Entry", "read_dataset"]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A data set that has been read. Each entry of `tree` is in `walks` or in `refused`.

    Attributes
    ----------
    tree
        The recordings and their labels.
    walks
        Each usable recording's walks, longest first.
    refused
        Why each other recording gave none.
    """

    tree: Tree
    walks: dict[Entry, list[Walk]]
    refused: dict[Entry, str]

    def by_person(
        self, entries: Iterable[Entry] | None = None, every_pass: bool = False
    ) -> dict[str, list[Walk]]:
        """Each person's walks, as `train` takes them.

        Parameters
        ----------
        entries
            The recordings to take; by default, all.
        every_pass
            Also take a recording's shorter walks, unless someone else is in view at the time. By default
            only the longest counts, since the others may be passers-by.
        """
        people: dict[str, list[Walk]] = {}
        for entry in self.walks if entries is None else entries:
            if walks := self.walks.get(entry):
                alone = [walk for walk in walks[1:] if every_pass and not any(map(walk.overlaps, walks))]
                people.setdefault(entry.person, []).extend([walks[0], *alone])
        return people


def read_dataset(
    source: StrPath | Tree,
    *,
    estimate_views: bool = False,
    cache: StrPath | None = None,
    executor: Executor | None = None,
    **options: Any,
) -> Dataset:
    """Read every walk of a data set, on all cores. A broken walk does not stop the others.

    Parameters
    ----------
    source
        The data set's folder, or a `Tree` from `list_dataset`, perhaps with some entries removed.
    estimate_views
        Estimate each view, even where a folder's name states it.
    cache
        A file that keeps the walks as they are read. Next time, only new or changed recordings are read.
    executor
        Runs the reading in place of this machine's cores. Its workers must see the same paths.
    **options
        Passed to `read_walks`.

    Returns
    -------
    Dataset
        The walks of each recording, or why it gave none.

    Raises
    ------
    FileError
        If the folder holds no usable walk, or `cache` is some other file.

    Examples
    --------
    >>> import numpy as np
    >>> from pathlib import Path
    >>> from gaitcore import simulate
    >>> Path("people/ana").mkdir(parents=True)
    >>> Path("people/ben").mkdir()
    >>> for seed, name in enumerate(["ana", "ben"]):
    ...     np.save(f"people/{name}/monday.npy", simulate.side_on(simulate.Walker.random(seed)))
    >>> list(read_dataset("people").by_person())
    ['ana', 'ben']
    """
    options = {name: value for name, value in options.items() if value is not None}
    if "calibration" in options:
        from gaitcore.io.calibration import load_calibration

        options["calibration"] = load_calibration(options["calibration"])
    tree = source if isinstance(source, Tree) else list_dataset(source, **options)
    found: dict[Entry, list[Walk] | str] = {}
    with WalkCache(cache, (estimate_views, options)) if cache else nullcontext() as store:
        if store:
            found |= store.load(tree.entries)
        left = [entry for entry in tree.entries if entry not in found]
        job = partial(_read, estimate_views=estimate_views, options=options)
        for entry, outcome in tracked(spread(job, left, executor), "reading walks", len(left)):
            found[entry] = outcome
            if store and not isinstance(outcome, str):
                store.save(entry, outcome)
    outcomes = [(entry, found[entry]) for entry in tree.entries]
    walks = {entry: outcome for entry, outcome in outcomes if not isinstance(outcome, str)}
    refused = {entry: outcome for entry, outcome in outcomes if isinstance(outcome, str)}
    if refused and not walks:
        raise FileError(f"{tree.root}: none of its {len(refused)} walks can be used. {outcomes[0][1]}")
    return Dataset(tree, walks, refused)


def list_dataset(root: StrPath, calibration: object = None, camera: str | None = None, **_: Any) -> Tree:
    """The recordings that `read_dataset` would read, given the same options."""
    tree = find_walks(root)
    if camera is None:
        return tree if calibration is None else tree.rigs()
    return replace(tree, entries=[entry for entry in tree.entries if entry.camera == camera] or tree.entries)


def _read(entry: Entry, estimate_views: bool, options: dict[str, Any]) -> list[Walk] | str:
    """A recording's walks, or why it has none."""
    labels: dict[str, Any] = {"view": None if estimate_views else entry.view, "fps": entry.fps}
    try:
        return read_walks(entry.path, **(labels | options))
    except (GaitError, OSError) as error:
        return str(error)
    except Exception as error:  # one walk must not cost a batch of hours
        return f"{entry.path}: {error!r:.200}; this is a fault in gaitcore, so please report it"
