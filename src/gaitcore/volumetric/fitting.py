"""Fit a rig's features to named templates (Section 4): variance selection, LDA, and open-set calibration.

A few straight walks do not show LDA what coats, bags, turns and poor masks do, so varied copies of them do.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from gaitcore.base.errors import ArrayError
from gaitcore.base.progress import tracked
from gaitcore.matching.lda import Projection, fit_lda, group_means
from gaitcore.volumetric.body import body_measures
from gaitcore.volumetric.body_axes import body_discriminants, within_scatter
from gaitcore.volumetric.features import AXES, EXTRAS, RadonFeatures, coefficients, described, transform
from gaitcore.volumetric.open_set import PAIR_CHANCE, RigStrangers
from gaitcore.volumetric.posture import upright
from gaitcore.volumetric.radon import COUNT, hyperplanes, select
from gaitcore.volumetric.template import RigTemplate
from gaitcore.volumetric.variations import mirrored, variations

FEWEST_PEOPLE = 48  # with fewer, half of the axes or more come from a general model
FOLDS = 3
SELECTED_SHARE = 0.02
SURVEYED, VARIED = 200, 50  # templates enough to rank the variances, and to show what variations do
# Of the within-person scatter; less fits the noise of the training walks. Few people need more.
SHRINKAGE, FEW_PEOPLE_SHRINKAGE = 0.2, 1.75
LEAST_NOISE = 0.02  # of the mean variance: a coefficient that these walks never change may change in others
LDA_SPREAD = 2.6  # of an LDA feature between people, on the scale of the measures
# Features are compared by angle. A constant this many times their usual length makes that their distance.
LIFT = 2.0
RADON_WEIGHT = 0.6  # of few people's own Radon axes, beside their body axes; chosen on simulated sites


def fit_features(
    templates: Sequence[RigTemplate], people: np.ndarray, general: Callable[[], RadonFeatures]
) -> tuple[RadonFeatures, RigStrangers]:
    """Learn what tells people apart in a rig.

    Parameters
    ----------
    templates : sequence of RigTemplate
    people : (templates,) int
        Whose each is, numbered from 0.
    general : callable
        Gives the features to lean on if the people are few.

    Returns
    -------
    features : RadonFeatures
    strangers : RigStrangers
        With many people, its threshold is raised if held-out ones come nearer each other than it allows.

    Raises
    ------
    ArrayError
        If there are fewer than two people.
    """
    selection, strangers = Selection.of(templates), RigStrangers()
    if people.max() + 1 < FEWEST_PEOPLE:
        return selection.fit_few(people, general()), RigStrangers.with_body_axes(int(people.max()))
    features = replace(selection.fit(people), body_scatter=within_scatter(selection.bodies, people))
    margins = [
        strangers.margins(selection.fit(people, ~held).projection.apply(selection.rows[held]), people[held])
        for held in people % FOLDS == np.arange(FOLDS)[:, None]
    ]
    measured = float(np.quantile(np.concatenate(margins), 1 - PAIR_CHANCE))
    return features, replace(strangers, threshold=max(strangers.threshold, measured))


@dataclass(frozen=True, eq=False)
class Selection:
    """The coefficients of most variance in some templates: the slow part of fitting, which needs no names."""

    stacks: np.ndarray
    rows: np.ndarray  # what a RadonFeatures projects, for each template
    bodies: np.ndarray  # each template's body measures
    reflections: np.ndarray  # the coefficients of each template's mirror image
    varied: np.ndarray  # which templates were varied
    changes: np.ndarray  # (varied, variations, coefficients): what each variation adds

    @classmethod
    def of(cls, templates: Sequence[RigTemplate]) -> Selection:
        stacks = _most_variable([templates[row] for row in _some(len(templates), SURVEYED)])
        varied, rng = _some(len(templates), VARIED), np.random.default_rng(0)
        rows, bodies, reflections, changes = [], [], [], []
        for row, template in enumerate(tracked(templates, "transforming", len(templates))):
            volume, measures = upright(template)
            rows.append(described(volume, measures, stacks))
            bodies.append(body_measures(volume, measures))
            reflections.append(coefficients(mirrored(volume), stacks))
            if row in varied:
                copies = [coefficients(copy, stacks) for copy in variations(volume, rng)]
                changes.append(copies - rows[-1][: len(stacks)])
        return cls(stacks, np.array(rows), np.array(bodies), np.array(reflections), varied, np.array(changes))

    def fit(self, labels: ArrayLike, among: np.ndarray | None = None) -> RadonFeatures:
        """Fit to the templates that the mask `among` marks, or to all. `labels` names every template."""
        among = np.ones(len(self.rows), bool) if among is None else among
        rows, count = self.rows[among], len(self.stacks)
        mean = np.append(rows[:, :-1].mean(axis=0), np.float32(0))
        axes = self._discriminants(np.asarray(labels), among)
        matrix = np.zeros((len(mean), axes.shape[1] + EXTRAS), np.float32)
        matrix[:count, :-EXTRAS] = _scaled(axes, (rows - mean)[:, :count])
        matrix[count:-1, -EXTRAS:-1] = np.eye(EXTRAS - 1)
        matrix[-1, -1] = LIFT * np.linalg.norm((rows - mean) @ matrix, axis=1).mean() or 1
        return RadonFeatures(self.stacks, Projection(mean, matrix))

    def fit_few(
        self, labels: ArrayLike, general: RadonFeatures, among: np.ndarray | None = None
    ) -> RadonFeatures:
        """As `fit`, but with half of the Radon axes or more from `general` features, and with body measures.

        A few people teach what tells them apart, but not how a newcomer may differ, nor much of how one
        person varies.
        """
        among = np.ones(len(self.rows), bool) if among is None else among
        fitted = self.fit(labels, among).projection
        own = RADON_WEIGHT * fitted.matrix[:-EXTRAS, :-EXTRAS][:, : AXES // 2]
        count = own.shape[1]
        borrowed = np.delete(general.projection.matrix, np.s_[AXES - count : AXES], axis=1)
        mean = np.r_[fitted.mean[:-EXTRAS], general.projection.mean]
        matrix = np.zeros(np.add(own.shape, borrowed.shape), np.float32)
        matrix[: len(own), :count], matrix[len(own) :, count:] = own, borrowed

        bodies, people = self.bodies[among], np.unique(np.asarray(labels)[among], return_inverse=True)[1]
        assert general.body_scatter is not None
        axes = body_discriminants(bodies, people, general.body_scatter, count)
        body = Projection(bodies.mean(axis=0), _scaled(axes, bodies))
        return RadonFeatures(np.r_[self.stacks, general.stacks], Projection(mean, matrix), body)

    def _discriminants(self, labels: np.ndarray, among: np.ndarray) -> np.ndarray:
        names, people = np.unique(labels[among], return_inverse=True)
        if len(names) < 2:
            raise ArrayError(f"training needs walks of two people or more, and got {len(names)}")
        samples = self.rows[among, : len(self.stacks)]
        changes = self.changes[among[self.varied]].reshape(-1, len(self.stacks))
        weight = len(samples) / max(len(changes), 1)
        if len(np.unique(labels)) >= FEWEST_PEOPLE:
            # A mirror image is as likely a person as the original, which doubles the people to learn from.
            samples, people = np.r_[samples, self.reflections[among]], np.r_[people, people + len(names)]
            scales, shrinkage = np.ones(len(self.stacks), np.float32), SHRINKAGE
        else:
            # Each coefficient counts in units of its own noise, so that shrinkage does not favour large ones.
            within = samples - group_means(samples, people)[people]
            noise = np.square(within).mean(axis=0) + np.square(changes).sum(axis=0) / max(len(changes), 1)
            scales, shrinkage = 1 / np.sqrt(noise + LEAST_NOISE * noise.mean() + 1), FEW_PEOPLE_SHRINKAGE
        # The variations enter as one more person, who stands at the mean and so adds only scatter.
        changes = changes * np.float32(np.sqrt(weight))
        lda = fit_lda(
            np.r_[samples - samples.mean(axis=0), changes, -changes] * scales,
            np.r_[people, [-1] * 2 * len(changes)],
            min(AXES, int(people.max())),
            shrinkage,
        )
        return lda.matrix * scales[:, None]


def _scaled(axes: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """LDA's axes on the measures' scale. Later ones carry over less well to new people, so they fade out."""
    fade = np.linspace(1, 0, AXES, False)[: axes.shape[1]]
    return (axes * fade * LDA_SPREAD / ((samples @ axes).std(axis=0).mean() or 1)).astype(np.float32)


def _most_variable(templates: Sequence[RigTemplate]) -> np.ndarray:
    planes = hyperplanes()
    sums, squares = np.zeros((2, planes[:, COUNT].sum() - 2))
    for template in tracked(templates, "selecting", len(templates)):
        differences = np.diff(transform(upright(template)[0], planes), 2).astype(float)
        sums += differences
        squares += differences * differences
    variances = squares - sums * sums / len(templates)
    ends = planes[:-1, COUNT].cumsum()
    variances[ends - 1] = variances[ends - 2] = -np.inf  # these straddle two directions
    count = round(SELECTED_SHARE * len(variances))
    return select(planes, np.sort(np.argpartition(-variances, count)[:count]), 3)


def _some(count: int, most: int) -> np.ndarray:
    """Up to `most` of `count` rows. A stride could fall on the same kind of walk of each person."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])
