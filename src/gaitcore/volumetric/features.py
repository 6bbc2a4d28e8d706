"""From a template to a few dozen numbers (Section 4): selected Radon coefficients, body measures, and LDA.

Slab sums mostly measure bulk, which a coat changes, so a coefficient is their second difference along ρ.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gaitcore.base.errors import ArrayError
from gaitcore.kernels.planes import radon
from gaitcore.matching.lda import Projection
from gaitcore.volumetric.body import MEASURES, body_measures
from gaitcore.volumetric.posture import REPEATABILITY, swap_axes, upright
from gaitcore.volumetric.radon import COLUMNS, COUNT
from gaitcore.volumetric.template import RigTemplate

EXTRAS = len(REPEATABILITY) + 1  # the last features: the measures of posture.py, and a constant
AXES = 30 - EXTRAS  # LDA's
SECOND_DIFFERENCE = np.array([1, -2, 1], np.float32)


@dataclass(frozen=True, eq=False)
class RadonFeatures:
    """The feature extractor of a rig's model."""

    stacks: np.ndarray  # the three slabs of each selected coefficient, as `kernels.radon` takes them
    projection: Projection  # from the coefficients, the measures and a 1
    body: Projection | None = None  # from the body measures, if it was fitted to few people
    # (factors, MEASURES), if it was fitted to many: how one person's body measures vary from walk to walk.
    body_scatter: np.ndarray | None = None

    def embed(self, templates: Sequence[RigTemplate]) -> np.ndarray:
        """(n, features) float32. Only the selected coefficients are computed."""
        rows = np.empty((len(templates), len(self.projection.mean)), np.float32)
        bodies = np.empty((len(templates), MEASURES), np.float32)
        for row, (volume, measures) in enumerate(map(upright, templates)):
            rows[row] = described(volume, measures, self.stacks)
            if self.body:
                bodies[row] = body_measures(volume, measures)
        points = self.projection.apply(rows)
        return np.c_[self.body.apply(bodies), points] if self.body else points

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = {"stacks": self.stacks, **self.projection.arrays()}
        if self.body:
            arrays |= {"body_mean": self.body.mean, "body_matrix": self.body.matrix}
        if self.body_scatter is not None:
            arrays["body_scatter"] = self.body_scatter
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> RadonFeatures:
        stacks, projection, body = arrays["stacks"], Projection.from_arrays(arrays), None
        inputs = len(stacks) + EXTRAS
        if (
            stacks.shape[1:] != (COLUMNS,)
            or (stacks[:, COUNT] != 3).any()
            or {len(projection.mean), len(projection.matrix)} != {inputs}
        ):
            raise ArrayError("the hyperplanes do not fit the projection")
        if "body_matrix" in arrays:
            body = Projection.from_arrays({"mean": arrays["body_mean"], "matrix": arrays["body_matrix"]})
            if {body.mean.shape, body.matrix.shape[:-1]} != {(MEASURES,)}:
                raise ArrayError("the body measures do not fit their projection")
        return cls(stacks, projection, body, arrays.get("body_scatter"))


def transform(volume: np.ndarray, stacks: np.ndarray) -> np.ndarray:
    """The slab sums of an `upright` volume."""
    return radon(swap_axes(volume, (1, 2, 0)), stacks).astype(np.float32)


def coefficients(volume: np.ndarray, stacks: np.ndarray) -> np.ndarray:
    """One coefficient for each stack of three slabs."""
    return transform(volume, stacks).reshape(-1, 3) @ SECOND_DIFFERENCE


def described(volume: np.ndarray, measures: np.ndarray, stacks: np.ndarray) -> np.ndarray:
    """What LDA projects: the coefficients, the measures and a 1."""
    return np.concatenate([coefficients(volume, stacks), measures, np.ones(1, np.float32)])
