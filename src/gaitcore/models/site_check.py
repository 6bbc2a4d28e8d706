"""What clusters of unnamed walks show: how well a model tells people apart, and how near strangers come."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaitcore.freeview.manifold import view_gaps
from gaitcore.freeview.segment import Segment
from gaitcore.matching import sphere
from gaitcore.matching.strangers import Strangers, likeness
from gaitcore.models.embedding import views_of
from gaitcore.models.model import Model

MOST_CHECKED = 1500  # segments
# Views this far apart are unlike. Most mistakes are between them.
ACROSS_DEGREES = 30
# Fewer pairs than this show no spread.
FEWEST_PAIRS = 10


class Site(NamedTuple):
    """Clustered segments."""

    segments: list[Segment]
    labels: np.ndarray  # numbered from 0
    unsure: np.ndarray  # (clusters, clusters): whether two may be one person

    def only(self, clusters: np.ndarray) -> Site:
        """The part in the `clusters` that this mask marks."""
        rows = np.flatnonzero(clusters[self.labels])
        labels = (np.cumsum(clusters) - 1)[self.labels[rows]]
        return Site([self.segments[row] for row in rows], labels, self.unsure[np.ix_(clusters, clusters)])


class Check(NamedTuple):
    """How a model does on a site. A figure that the site cannot show is NaN."""

    separation: float  # the chance that a pair from one cluster is more alike than a pair of strangers
    mean: float  # of strangers' likeness at one view
    spread: float
    cross_view_spread: float

    def widened(self, old: Strangers) -> Strangers:
        """`old`, with its spreads raised to the site's.

        They are never lowered, since clustering merges the very look-alikes that a calibration must see. A
        few clusters say little of the mean, so it is only made less certain, for the gallery to settle.
        """
        spread = float(np.fmax(old.spread, self.spread))
        across = float(np.fmax(old.spread * old.cross_view_spread, self.cross_view_spread))
        drift = float(np.fmax(old.drift, np.hypot(old.drift, self.mean - old.mean)))
        return replace(old, spread=spread, cross_view_spread=min(across / spread, 1), drift=drift)


def check(model: Model, site: Site) -> Check:
    """Compare the pairs of `site`'s segments. `model` must not have been trained on its clusters."""
    rows = slice(None, None, -(-len(site.segments) // MOST_CHECKED))
    segments, labels = site.segments[rows], site.labels[rows]
    points, views = sphere.normalised(model.camera_embedder().embed(segments)), views_of(segments)
    first, second = np.triu_indices(len(points), 1)
    scores = likeness(sphere.chords((points @ points.T)[first, second]))
    same, strangers = labels[first] == labels[second], ~site.unsure[labels[first], labels[second]]
    across = view_gaps(views[first], views[second]) > ACROSS_DEGREES
    compared = across if min((same & across).sum(), (strangers & across).sum()) >= len(points) else True
    positives, negatives = scores[same & compared], np.sort(scores[strangers & compared])
    below = np.searchsorted(negatives, positives)
    separation = float(below.mean()) / len(negatives) if len(positives) and len(negatives) else np.nan
    return Check(
        separation,
        *_centre_and_spread(scores[~same & ~across]),
        _centre_and_spread(scores[~same & across])[1],
    )


def _centre_and_spread(scores: np.ndarray) -> tuple[float, float]:
    """From the lower half alone, since the upper half may hold people who were split in two clusters."""
    if len(scores) < FEWEST_PAIRS:
        return np.nan, np.nan
    low, median = np.quantile(scores, [0.16, 0.5]).tolist()
    return median, median - low
