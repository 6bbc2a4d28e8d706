"""The numbers that LDA starts from: a segment's GEI, and statistics of its frames' outlines.

The paper uses the GEI alone. Its pixels move sideways when the view turns, and averaging blurs the edges
that tell people apart. Edges and widths that are counted frame by frame, in rows, survive both.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from gaitcore.freeview.segment import AT_ONCE, Segment
from gaitcore.kernels.bits import outline_of_each


def _bands(count: int) -> np.ndarray:
    """(64, count) weights that share each pixel between the two nearest of `count` even bands."""
    places = (np.arange(64, dtype=np.float32)[:, None] + 0.5) * count / 64 - 0.5
    return (1 - np.abs(places - np.arange(count, dtype=np.float32))).clip(0)


ROW_PAIRS, COLUMN_BANDS = _bands(32), _bands(16)[:, 2:-2]
# (features, 8) weights that average the features of each of eight overlapping bands from head to feet.
BODY_BANDS = (ROW_PAIRS.T @ _bands(8))[np.r_[np.tile(np.arange(32), 40), np.arange(32).repeat(12)]]
BODY_BANDS /= BODY_BANDS.sum(0)
# Chosen by cross-validation over training people; halving or doubling one costs under a point.
CORNER_WEIGHT, EXTENT_WEIGHT, GEI_WEIGHT = 1.0, 0.07, 0.1
CORNER_ROWS = 24
WEIGHTS = np.repeat(
    np.array([CORNER_WEIGHT, EXTENT_WEIGHT, GEI_WEIGHT], np.float32), [CORNER_ROWS * 32, 16 * 32, 32 * 12]
)


class Outlines:
    """The extractor "outlines/1". It has no weights."""

    def extract(self, segments: Sequence[Segment]) -> np.ndarray:
        return describe(segments)

    def arrays(self) -> dict[str, np.ndarray]:
        return {}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Outlines:
        return cls()


def describe(segments: Sequence[Segment]) -> np.ndarray:
    """(n, 1664) float32."""
    features = np.empty((len(segments), len(WEIGHTS)), np.float32)
    for start in range(0, len(segments), AT_ONCE):
        features[start : start + AT_ONCE] = _describe(segments[start : start + AT_ONCE])
    return features


def _describe(segments: Sequence[Segment]) -> np.ndarray:
    count, measures = len(segments), outline_of_each([segment.shapes for segment in segments])
    corners, extents = (part.reshape(count, -1, 64) @ ROW_PAIRS for part in measures)
    geis = ROW_PAIRS.T @ (np.array([segment.gei for segment in segments]) @ COLUMN_BANDS)
    # A count's root has an even variance.
    return WEIGHTS * np.concatenate(
        [part.reshape(count, -1) for part in (np.sqrt(corners), extents, geis)], 1
    )
