"""From a template to at most 30 numbers (Section 4): selected Radon coefficients, and LDA.

Slab sums mostly measure bulk, which a coat changes, so a coefficient is their second difference along ρ.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gaitcore.base.errors import ArrayError
from gaitcore.kernels.planes import radon
from gaitcore.matching.lda import Projection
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

    def embed(self, templates: Sequence[RigTemplate]) -> np.ndarray:
        """(n, features) float32. Only the selected coefficients are computed."""
        rows = np.array([described(*upright(template), self.stacks) for template in templates])
        return self.projection.apply(rows.reshape(len(templates), len(self.projection.mean)))

    def backed_by(self, general: "RadonFeatures") -> "RadonFeatures":
        """Up to half of the LDA axes from these features, and the rest from `general` ones.

        A few people teach what tells them apart, but not how a newcomer may differ. The result keeps the
        general features' scale, so strangers come about as near as they do there.
        """
        own = self.projection.matrix[:-EXTRAS, :-EXTRAS][:, : AXES // 2]
        borrowed = np.delete(general.projection.matrix, np.s_[AXES - own.shape[1] : AXES], axis=1)
        matrix = np.zeros(np.add(own.shape, borrowed.shape), np.float32)
        matrix[: len(own), : own.shape[1]], matrix[len(own) :, own.shape[1] :] = own, borrowed
        mean = np.r_[self.projection.mean[:-EXTRAS], general.projection.mean]
        return RadonFeatures(np.r_[self.stacks, general.stacks], Projection(mean, matrix))

    def arrays(self) -> dict[str, np.ndarray]:
        return {"stacks": self.stacks, **self.projection.arrays()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "RadonFeatures":
        stacks, projection = arrays["stacks"], Projection.from_arrays(arrays)
        inputs = len(stacks) + EXTRAS
        if (
            stacks.shape[1:] != (COLUMNS,)
            or (stacks[:, COUNT] != 3).any()
            or {len(projection.mean), len(projection.matrix)} != {inputs}
        ):
            raise ArrayError("the hyperplanes do not fit the projection")
        return cls(stacks, projection)


def transform(volume: np.ndarray, stacks: np.ndarray) -> np.ndarray:
    """The slab sums of an `upright` volume."""
    return radon(swap_axes(volume, (1, 2, 0)), stacks).astype(np.float32)


def coefficients(volume: np.ndarray, stacks: np.ndarray) -> np.ndarray:
    """One coefficient for each stack of three slabs."""
    return transform(volume, stacks).reshape(-1, 3) @ SECOND_DIFFERENCE


def described(volume: np.ndarray, measures: np.ndarray, stacks: np.ndarray) -> np.ndarray:
    """What LDA projects: the coefficients, the measures and a 1."""
    return np.concatenate([coefficients(volume, stacks), measures, np.ones(1, np.float32)])
