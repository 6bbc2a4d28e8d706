"""Supplementing beside KNN and geodesic KNN recovery: Table 4 (Eq. 17) and Fig. 13."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist
from sklearn.neighbors import kneighbors_graph

from bench.accuracy.paper.study import Study, print_table
from gaitcore.evaluate.trials import Trial
from gaitcore.freeview.manifold import ViewTable
from gaitcore.freeview.supplement import Supplementer
from gaitcore.freeview.vtm import KNOTS
from gaitcore.matching import sphere
from gaitcore.models.model import Model

# Each baseline is given whichever of these suits it best, on the test people themselves.
NEIGHBOUR_COUNTS = (1, 3, 5, 10, 20)
GRAPH_NEIGHBOURS = 5
FAR = 1e6

Fill = Callable[[np.ndarray], np.ndarray]


def knn_fill(cells: np.ndarray, count: int = 5, geodesic: bool = False) -> np.ndarray:
    """Fill each NaN cell with that view's mean over the people who are nearest in the views both have."""
    has = ~np.isnan(cells[..., 0])
    by_view = [cdist(view, view, "cityblock") for view in cells.transpose(1, 0, 2)]
    shared = has.astype(int) @ has.T
    distances = np.where(shared, np.nansum(by_view, axis=0) / shared.clip(1), FAR)
    if geodesic:
        graph = kneighbors_graph(distances, GRAPH_NEIGHBOURS, mode="distance", metric="precomputed")
        distances = np.minimum(shortest_path(graph, directed=False), FAR + distances)
    filled = cells.copy()
    for person, view in np.argwhere(~has & has.any(0)):
        lenders = np.flatnonzero(has[:, view])
        filled[person, view] = cells[lenders[distances[person, lenders].argsort()[:count]], view].mean(0)
    return filled


def supplement(cells: np.ndarray, model: Model) -> np.ndarray:
    has = ~np.isnan(cells[..., 0])
    table = ViewTable(np.nan_to_num(cells).astype(np.float32), np.where(has, KNOTS, np.nan), has)
    return Supplementer(table, model.ranking.weights)(table).templates


def methods(model: Model) -> dict[str, list[Fill]]:
    return {
        "gaitcore": [partial(supplement, model=model)],
        "GKNN": [partial(knn_fill, count=count, geodesic=True) for count in NEIGHBOUR_COUNTS],
        "KNN": [partial(knn_fill, count=count) for count in NEIGHBOUR_COUNTS],
    }


def templates(study: Study, trial: Trial, entries: list):
    model = study.model(trial.train)
    return study.rows(entries, lambda walks: np.array([model.embed(walk) for walk in walks]))


def errors(study: Study, missing: int) -> dict[str, float]:
    """Eq. 17, over every cell: those that were never missing add no error."""
    (trial,) = study.plan(f"data-missing-{missing}").trials
    (whole,) = study.plan(f"data-missing-{missing}", missing=0).trials
    enrolled = {entry.person for entry in trial.gallery}
    truth = templates(study, trial, [entry for entry in whole.gallery if entry.person in enrolled]).cells()
    truth, cells = map(sphere.normalised, (truth, templates(study, trial, trial.gallery).cells()))
    return {
        name: min(np.nansum(np.abs(fill(cells) - truth)) / np.nansum(np.abs(truth)) for fill in fills)
        for name, fills in methods(study.model(trial.train)).items()
    }


def ranks(study: Study) -> dict[str, np.ndarray]:
    """Where each lost walk ranks its person, among everyone's real or recovered cell at that view."""
    (trial,) = study.plan("recovery").trials
    gallery, probes = (templates(study, trial, entries) for entries in (trial.gallery, trial.probes))
    right = np.unique(gallery.people) == probes.people[:, None]
    refused = np.full(len(trial.probes) - len(right), np.inf)

    def rank(fill: Fill) -> np.ndarray:
        filled = fill(sphere.normalised(gallery.cells()))
        distances = np.abs(filled[:, probes.views] - probes.features).sum(2).T
        return np.r_[(distances <= distances[right][:, None]).sum(1), refused]

    best = partial(max, key=lambda found: np.mean(1 / found))
    return {name: best(map(rank, fills)) for name, fills in methods(study.model(trial.train)).items()}


def report(study: Study) -> None:
    found = [errors(study, missing) for missing in (10, 30, 50)]
    rows = {
        name: [f"{error[name]:.3f}" for error in found]
        + [f"{100 * np.mean((rank <= n) / rank):.1f}" for n in (1, 10, 50)]
        for name, rank in ranks(study).items()
    }
    print_table("recovery", ["error, 10% missing", "30%", "50%", "mAP@1", "mAP@10", "mAP@50"], rows)
