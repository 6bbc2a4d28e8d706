"""What the experiments share: the protocols' trials, their models, and tables of features."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from gaitcore.dataset import Dataset, Entry
from gaitcore.evaluate import Plan, load_protocols, plan_protocols
from gaitcore.freeview.vtm import KNOT_DEGREES, KNOTS
from gaitcore.models.model import Model
from gaitcore.models.training import train
from gaitcore.walks.walk import CameraWalk


@dataclass(frozen=True)
class Rows:
    """One row for each usable walk."""

    features: np.ndarray
    people: np.ndarray  # names
    views: np.ndarray  # indices into KNOTS
    conditions: np.ndarray

    def cells(self) -> np.ndarray:
        """(people, views, dims) mean features, by sorted name; NaN where a person lacks a view."""
        names, people = np.unique(self.people, return_inverse=True)
        sums = np.zeros((len(names), len(KNOTS), self.features.shape[1]))
        counts = np.zeros((*sums.shape[:2], 1))
        np.add.at(sums, (people, self.views), self.features)
        np.add.at(counts, (people, self.views), 1)
        return sums / np.where(counts, counts, np.nan)


class Study:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self._models: dict[tuple[Entry, ...], Model] = {}

    def plan(self, name: str, **changes: object) -> Plan:
        return plan_protocols(self.dataset.tree, [replace(load_protocols()[name], **changes)])[0]

    def model(self, entries: Iterable[Entry]) -> Model:
        key = tuple(entries)
        if key not in self._models:
            self._models[key] = train(self.dataset.by_person(key))
        return self._models[key]

    def rows(self, entries: list[Entry], describe: Callable[[list[CameraWalk]], np.ndarray]) -> Rows:
        usable = [entry for entry in entries if entry in self.dataset.walks]
        return Rows(
            describe([self.dataset.walks[entry][0] for entry in usable]),
            np.array([entry.person for entry in usable]),
            np.array([round(entry.view / KNOT_DEGREES) for entry in usable]),
            np.array([entry.condition for entry in usable]),
        )


def print_table(title: str, columns: Iterable[str], rows: dict[str, list[str]]) -> None:
    header = [title, *columns]
    lines = [header, ["---"] * len(header), *([name, *cells] for name, cells in rows.items())]
    print("\n".join(f"| {' | '.join(line)} |" for line in lines), end="\n\n", flush=True)
