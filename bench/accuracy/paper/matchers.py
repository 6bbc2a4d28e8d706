"""gaitcore beside the paper's baselines (Figs. 9 to 12), on the paper's features and on gaitcore's.

A matcher is fitted to training rows. It then gives the distances of probes at one view to enrolled cells at
another, and each person is matched at their enrolled view that is nearest the matcher's `target`.
"""

import warnings
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cross_decomposition import CCA
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from bench.accuracy.paper.recovery import knn_fill
from bench.accuracy.paper.study import Rows, Study, print_table
from gaitcore.evaluate import Plan
from gaitcore.evaluate.runner import run
from gaitcore.evaluate.trials import Trial
from gaitcore.freeview.descriptor import describe
from gaitcore.freeview.vtm import KNOT_DEGREES
from gaitcore.models.embedding import views_of

PROTOCOLS = ["casia-b", "view-missing", "data-missing-50", "one-view"]
PCA_DIMS, CCA_DIMS, RANKING_PAIRS = 150, 20, 5000
# The VTM's pseudo-inverse drops singular values below this share of the largest.
VTM_CUT = 0.1


class DirectMatch:
    def __init__(self, train: Rows) -> None:
        self.trained_views = np.unique(train.views)

    def target(self, view: int) -> float:
        return view

    def nearest_trained(self, view: float) -> int:
        return self.trained_views[np.abs(self.trained_views - view).argmin()]

    def distances(self, probes: np.ndarray, view: int, cells: np.ndarray, enrolled_view: int) -> np.ndarray:
        return cdist(probes, cells, "cityblock")


class Vtm(DirectMatch):
    """Eq. 5 and 6, into the probe's view or else the trained one to its left (−1) or right (1).

    Missing training cells are first recovered by geodesic KNN, which makes it the VFRM.
    """

    def __init__(self, train: Rows, side: int) -> None:
        super().__init__(train)
        cells = np.nan_to_num(knn_fill(train.cells(), geodesic=True))
        left, singular, _ = np.linalg.svd(cells.reshape(len(cells), -1).T, full_matrices=False)
        self.bases, self.side = (left * singular).reshape(*cells.shape[1:], -1), side

    def target(self, view: int) -> float:
        return self.nearest_trained(view + self.side / 4) + self.side / 8

    def distances(self, probes: np.ndarray, view: int, cells: np.ndarray, enrolled_view: int) -> np.ndarray:
        if (target := round(self.target(view))) != enrolled_view:
            cells = cells @ (self.bases[target] @ np.linalg.pinv(self.bases[enrolled_view], VTM_CUT)).T
        return cdist(probes, cells, "cityblock")


class Correlation(DirectMatch):
    """CCA between each pair of views, scored by the correlation of the canonical variates."""

    def __init__(self, train: Rows) -> None:
        super().__init__(train)
        self.train, self.fitted = train, cache(self.fit)

    def fit(self, first: int, second: int) -> CCA | None:
        """On the walks that both views saw, if there are enough."""
        ours, theirs = (np.flatnonzero(self.train.views == view) for view in (first, second))
        same = [label[ours, None] == label[theirs] for label in (self.train.people, self.train.conditions)]
        rows, columns = np.nonzero(same[0] & same[1])
        if len(rows) <= CCA_DIMS:
            return None
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            pairs = (
                self.train.features[ours[rows], :CCA_DIMS],
                self.train.features[theirs[columns], :CCA_DIMS],
            )
            return CCA(CCA_DIMS // 2, max_iter=30).fit(*pairs)

    def distances(self, probes: np.ndarray, view: int, cells: np.ndarray, enrolled_view: int) -> np.ndarray:
        view = self.nearest_trained(view)
        pair = probes[:, :CCA_DIMS], cells[:, :CCA_DIMS]
        if view == enrolled_view or not (cca := self.fitted(*sorted((view, enrolled_view)))):
            return cdist(probes, cells, "correlation")
        variates = cca.transform(*pair) if view < enrolled_view else cca.transform(*pair[::-1])[::-1]
        return cdist(*variates, "correlation")


class Ranking(DirectMatch):
    """PrRankSVM: weights on |probe − enrolled| that rank a person's other views above other people."""

    def __init__(self, train: Rows) -> None:
        super().__init__(train)
        random = np.random.default_rng(0)
        queries, wrong = random.integers(len(train.people), size=(2, RANKING_PAIRS))
        own = {name: np.flatnonzero(train.people == name) for name in set(train.people)}
        right = [(rows := own[name])[random.integers(len(rows))] for name in train.people[queries]]
        x = train.features / train.features.std()
        gains = np.abs(x[queries] - x[wrong]) - np.abs(x[queries] - x[right])
        gains = gains[train.people[queries] != train.people[wrong]]
        signs = np.resize([1, -1], len(gains))
        self.weights = LinearSVC(C=0.01, fit_intercept=False).fit(gains * signs[:, None], signs).coef_[0]

    def distances(self, probes: np.ndarray, view: int, cells: np.ndarray, enrolled_view: int) -> np.ndarray:
        return np.abs(probes[:, None] - cells) @ self.weights


MATCHERS: dict[str, Callable[[Rows], DirectMatch]] = {
    "D-match": DirectMatch,
    "L-VTM, or L-VFRM": partial(Vtm, side=-1),
    "R-VTM, or R-VFRM": partial(Vtm, side=1),
    "CCA": Correlation,
    "PrRankSVM": Ranking,
}


def gei_features(study: Study, train: list) -> Callable:
    """The paper's: the GEI (here at half size), reduced by PCA and then LDA."""
    rows = study.rows(train, lambda walks: np.array([small_gei(walk) for walk in walks]))
    steps = make_pipeline(PCA(PCA_DIMS, random_state=0), LinearDiscriminantAnalysis())
    steps.fit(rows.features, rows.people)
    return lambda walks: steps.transform(np.array([small_gei(walk) for walk in walks]))


@cache
def small_gei(walk) -> np.ndarray:
    return walk.segments[0].gei[:, 10:-10].reshape(32, 2, -1, 2).mean((1, 3)).ravel()


def our_features(study: Study, train: list) -> Callable:
    """gaitcore's, with each view's mean removed and after its LDA, but before its VTM."""
    reduction = study.model(train).camera_embedder().heads[0].reduction
    return lambda walks: reduction.apply(
        np.array([outline_features(walk) for walk in walks]), views_of([walk.segments[0] for walk in walks])
    )


@cache
def outline_features(walk) -> np.ndarray:
    return describe(walk.segments[:1])[0]


def hits(matcher: DirectMatch, gallery: Rows, probes: Rows, view: int) -> int:
    cells, features = gallery.cells(), probes.features[probes.views == view]
    gaps = np.abs(np.arange(cells.shape[1]) - matcher.target(view))
    nearest = np.where(np.isnan(cells[..., 0]), np.inf, gaps).argmin(1)
    distances = np.empty((len(features), len(cells)))
    for enrolled_view in np.unique(nearest):
        people = nearest == enrolled_view
        distances[:, people] = matcher.distances(features, view, cells[people, enrolled_view], enrolled_view)
    return np.sum(np.unique(gallery.people)[distances.argmin(1)] == probes.people[probes.views == view])


def rank1(study: Study, plan: Plan, features: Callable) -> dict[str, float]:
    """Each matcher's mean over pairs of probe view and gallery, with refused probes as misses."""

    @cache
    def fitted(train: tuple) -> tuple[Callable, dict[str, DirectMatch]]:
        describe = features(study, list(train))
        return describe, {name: fit(study.rows(list(train), describe)) for name, fit in MATCHERS.items()}

    rates = defaultdict(list)
    for trial in plan.trials:
        describe, matchers = fitted(tuple(trial.train))
        gallery, probes = (study.rows(entries, describe) for entries in (trial.gallery, trial.probes))
        for view, tried in probe_views(trial).items():
            for name, matcher in matchers.items():
                rates[name].append(hits(matcher, gallery, probes, view) / tried)
    return {name: np.mean(found) for name, found in rates.items()}


def probe_views(trial: Trial) -> dict[int, int]:
    """How many probes each view has, but for a view that the gallery is named after."""
    views = [round(entry.view / KNOT_DEGREES) for entry in trial.probes if entry.camera != trial.label]
    return {view: views.count(view) for view in set(views)}


def report(study: Study) -> None:
    plans = [study.plan(name, probes={"normal": ["nm-0[56]"]}) for name in PROTOCOLS]
    found = [[rank1(study, plan, features) for features in (gei_features, our_features)] for plan in plans]
    rows = {name: [" / ".join(f"{100 * r[name]:.1f}" for r in pair) for pair in found] for name in MATCHERS}
    ours = (run(plan, study.dataset, study.model, {}).scores[0].rank1.value for plan in plans)
    rows["gaitcore"] = [f"{100 * rate:.1f}" for rate in ours]
    print_table("rank-1, on GEIs / on gaitcore's features", PROTOCOLS, rows)
