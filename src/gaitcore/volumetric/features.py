"""From a template to at most 30 numbers (Section 4): Radon coefficients, variance selection, and LDA.

Slab sums mostly measure bulk, which a coat changes, so a coefficient here is their second difference along
ρ. A few straight walks do not show LDA what coats, bags and poor masks do, so varied copies of them do.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gaitcore.base.errors import ArrayError
from gaitcore.base.progress import tracked
from gaitcore.kernels.planes import radon
from gaitcore.matching.lda import Projection, fit_lda
from gaitcore.volumetric.posture import REPEATABILITY, mirrored, swap_axes, upright, variations
from gaitcore.volumetric.radon import hyperplanes, select
from gaitcore.volumetric.template import RigTemplate

SELECTED_SHARE = 0.02
EXTRAS = len(REPEATABILITY) + 1  # the last features: the measures of posture.py, and a constant
AXES = 30 - EXTRAS  # LDA's
SECOND_DIFFERENCE = np.array([1, -2, 1], np.float32)
SURVEYED, VARIED = 200, 50  # templates enough to rank the variances, and to show what variations do
SHRINKAGE = 0.2  # of the within-person scatter; less fits the noise of the training walks
LDA_SPREAD = 2.6  # of an LDA feature between people, on the scale of the measures
# Features are compared by angle. A constant this many times their usual length makes that their distance.
LIFT = 2.0


@dataclass(frozen=True, eq=False)
class RadonFeatures:
    stacks: np.ndarray  # the three slabs of each selected coefficient, as `kernels.radon` takes them
    projection: Projection  # from the coefficients, the measures and a 1

    def embed(self, templates: Sequence[RigTemplate]) -> np.ndarray:
        """(n, features) float32. Only the selected coefficients are computed."""
        rows = np.array([_described(*upright(template), self.stacks) for template in templates])
        return self.projection.apply(rows.reshape(len(templates), len(self.projection.mean)))

    def backed_by(self, general: "RadonFeatures") -> "RadonFeatures":
        """Up to half of the LDA axes from these features, and the rest from `general` ones.

        A few people teach what tells them apart, but not how a newcomer may differ. The result keeps the
        general features' scale, so strangers come about as near as they do there.
        """
        own = self.projection.matrix[:-EXTRAS, :-EXTRAS][:, : AXES // 2]
        lent = np.delete(general.projection.matrix, np.s_[AXES - own.shape[1] : AXES], axis=1)
        matrix = np.zeros(np.add(own.shape, lent.shape), np.float32)
        matrix[: len(own), : own.shape[1]], matrix[len(own) :, own.shape[1] :] = own, lent
        mean = np.r_[self.projection.mean[:-EXTRAS], general.projection.mean]
        return RadonFeatures(np.r_[self.stacks, general.stacks], Projection(mean, matrix))

    def arrays(self) -> dict[str, np.ndarray]:
        return {"stacks": self.stacks, **self.projection.arrays()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "RadonFeatures":
        stacks, projection = arrays["stacks"], Projection.from_arrays(arrays)
        inputs = len(stacks) + EXTRAS
        if (
            stacks.shape[1:] != (7,)
            or (stacks[:, 6] != 3).any()
            or {len(projection.mean), len(projection.matrix)} != {inputs}
        ):
            raise ArrayError("the hyperplanes do not fit the projection")
        return cls(stacks, projection)


@dataclass(frozen=True, eq=False)
class Selection:
    """The coefficients of most variance in some templates: the slow part of fitting, which needs no names."""

    stacks: np.ndarray
    rows: np.ndarray  # what a RadonFeatures projects, for each template
    reflections: np.ndarray  # the coefficients of each template's mirror image
    varied: np.ndarray  # which templates were varied
    changes: np.ndarray  # (varied, variations, coefficients): what each variation adds

    @classmethod
    def of(cls, templates: Sequence[RigTemplate]) -> "Selection":
        stacks = _most_variable([templates[row] for row in _some(len(templates), SURVEYED)])
        varied, rng = _some(len(templates), VARIED), np.random.default_rng(0)
        rows, reflections, changes = [], [], []
        for row, template in enumerate(tracked(templates, "transforming", len(templates))):
            volume, measures = upright(template)
            rows.append(_described(volume, measures, stacks))
            reflections.append(_coefficients(mirrored(volume), stacks))
            if row in varied:
                copies = [_coefficients(copy, stacks) for copy in variations(volume, rng)]
                changes.append(copies - rows[-1][: len(stacks)])
        return cls(stacks, np.array(rows), np.array(reflections), varied, np.array(changes))

    def fit(self, labels: ArrayLike, among: np.ndarray | None = None) -> RadonFeatures:
        """Fit to the templates that the mask `among` marks, or to all. `labels` names every template."""
        among = np.ones(len(self.rows), bool) if among is None else among
        rows, count = self.rows[among], len(self.stacks)
        mean = np.append(rows[:, :-1].mean(axis=0), np.float32(0))
        axes = self._discriminants(np.asarray(labels), among)
        axes *= LDA_SPREAD / (((rows - mean)[:, :count] @ axes).std(axis=0).mean() or 1)
        matrix = np.zeros((len(mean), axes.shape[1] + EXTRAS), np.float32)
        # Later axes carry over less well to new people and rigs, so they fade out.
        matrix[:count, :-EXTRAS] = axes * np.linspace(1, 0, AXES, False)[: axes.shape[1]]
        matrix[count:-1, -EXTRAS:-1] = np.eye(EXTRAS - 1)
        matrix[-1, -1] = LIFT * np.linalg.norm((rows - mean) @ matrix, axis=1).mean() or 1
        return RadonFeatures(self.stacks, Projection(mean, matrix))

    def _discriminants(self, labels: np.ndarray, among: np.ndarray) -> np.ndarray:
        names, people = np.unique(labels[among], return_inverse=True)
        if len(names) < 2:
            raise ArrayError(f"training needs walks of two people or more, and got {len(names)}")
        # A mirror image is as likely a person as the original, which doubles the people to learn from.
        samples = np.r_[self.rows[among, : len(self.stacks)], self.reflections[among]]
        # The variations enter as one more person, who stands at the mean and so adds only scatter.
        changes = self.changes[among[self.varied]].reshape(-1, len(self.stacks))
        changes = changes * np.float32(np.sqrt(len(samples) / max(2 * len(changes), 1)))
        return fit_lda(
            np.r_[samples - samples.mean(axis=0), changes, -changes],
            np.r_[people, people + len(names), [-1] * 2 * len(changes)],
            min(AXES, 2 * len(names) - 1),
            SHRINKAGE,
        ).matrix


def transform(volume: np.ndarray, stacks: np.ndarray) -> np.ndarray:
    """The slab sums of an `upright` volume."""
    return radon(swap_axes(volume, (1, 2, 0)), stacks).astype(np.float32)


def _coefficients(volume: np.ndarray, stacks: np.ndarray) -> np.ndarray:
    return transform(volume, stacks).reshape(-1, 3) @ SECOND_DIFFERENCE


def _described(volume: np.ndarray, measures: np.ndarray, stacks: np.ndarray) -> np.ndarray:
    return np.concatenate([_coefficients(volume, stacks), measures, np.ones(1, np.float32)])


def _most_variable(templates: Sequence[RigTemplate]) -> np.ndarray:
    planes = hyperplanes()
    sums, squares = np.zeros((2, planes[:, 6].sum() - 2))
    for template in tracked(templates, "selecting", len(templates)):
        bends = np.diff(transform(upright(template)[0], planes), 2).astype(float)
        sums += bends
        squares += bends * bends
    variances = squares - sums * sums / len(templates)
    ends = planes[:-1, 6].cumsum()
    variances[ends - 1] = variances[ends - 2] = -np.inf  # these straddle two directions
    count = round(SELECTED_SHARE * len(variances))
    return select(planes, np.sort(np.argpartition(-variances, count)[:count]), 3)


def _some(count: int, most: int) -> np.ndarray:
    """Up to `most` of `count` rows. A stride could fall on the same kind of walk of each person."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])
