"""Estimate the view from looks alone, for aligned masks and lone GEIs, which have no trajectory.

Silhouettes from the front and from the back are much alike, so 0 and 180 are often confused. That costs
little, since the two serve as references for each other.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gaitcore.freeview.descriptor import describe
from gaitcore.freeview.segment import Segment
from gaitcore.io.arrays import load_npz
from gaitcore.matching.lda import Projection, fit_lda, group_means

BUILT_IN = Path(__file__).parents[1] / "builtin" / "views.gait"
STEP_DEGREES = 10
CLASSES = 360 // STEP_DEGREES
DIMS, SHRINKAGE = 8, 0.05  # views lie on one curve, and further directions only add noise


class ViewEstimator(NamedTuple):
    projection: Projection
    centres: np.ndarray  # (classes, dims), of unit length

    @classmethod
    def fit(cls, segments: Sequence[Segment]) -> "ViewEstimator":
        """LDA with views as the classes. Each segment is seen both ways round, and as a lone GEI."""
        segments = [*segments, *(segment.as_gei() for segment in segments[::2])]
        features = describe([*segments, *(segment.mirrored() for segment in segments)])
        views = np.array([segment.folded_view for segment in segments])
        classes = np.round(np.r_[views, -views] / STEP_DEGREES).astype(int) % CLASSES
        projection = fit_lda(features, classes, DIMS, SHRINKAGE)
        centres = group_means(projection.apply(features), classes, CLASSES)
        return cls(projection, centres / np.linalg.norm(centres, axis=1, keepdims=True).clip(1e-9))

    def view_of(self, segment: Segment) -> float:
        """The view, 0-360, that the segment's frames show as they are stored."""
        scores = self.centres @ self.projection.apply(describe([segment]))[0]
        best = int(scores.argmax())
        before, peak, after = scores.take([best - 1, best, best + 1], mode="wrap").tolist()
        return (best + (after - before) / (2 * (2 * peak - before - after) or 1)) * STEP_DEGREES % 360

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = {**self.projection.arrays(), "centres": self.centres}
        return {name: array.astype(np.float16) for name, array in arrays.items()}


@cache
def built_in_estimator() -> ViewEstimator:
    """The one that was fitted to simulated walkers."""
    arrays = load_npz(BUILT_IN)
    return ViewEstimator(Projection.from_arrays(arrays), arrays["centres"].astype(np.float32))


def with_view(segment: Segment, view: float | None) -> Segment:
    """Label a segment that is not yet mirrored with `view`, or else with the view that it seems to have."""
    if view is None:
        return segment.seen_from(built_in_estimator().view_of(segment), "appearance")
    return segment.seen_from(view, "given")
