"""From segments to points that do not depend on the view: features, then LDA, then the VTM."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gaitcore.freeview.cadence import BASIS_CENTRES, Cadence
from gaitcore.freeview.descriptor import Outlines
from gaitcore.freeview.lookalikes import Deviations
from gaitcore.freeview.reduction import Recipe, Reduction
from gaitcore.freeview.segment import Segment
from gaitcore.freeview.vtm import ViewTransform
from gaitcore.io.bundles import flatten, section
from gaitcore.matching import sphere
from gaitcore.models.extractors import Extractor

# The reduction for lone GEIs is fitted to at most this many segments.
GEI_SAMPLES = 1000
# Every third shipped segment is enough to measure a spread.
SPREAD_STRIDE = 3


def views_of(segments: Sequence[Segment]) -> np.ndarray:
    return np.array([segment.folded_view for segment in segments])


def joined(
    parts: list[np.ndarray], shares: list[float], cadence: Cadence | None, segments: Sequence[Segment]
) -> np.ndarray:
    """Points side by side, so that a dot product is the parts' cosines, weighed by their shares."""
    if cadence:
        parts, shares = [*parts, cadence.embed(segments)], [*shares, cadence.share]
    return np.concatenate(
        [sphere.normalised(part) * share**0.5 for part, share in zip(parts, shares, strict=True)], 1
    )


class Head(NamedTuple):
    """A feature extractor, and the steps that follow it."""

    extractor: Extractor
    reduction: Reduction
    gei_reduction: Reduction  # takes a lone GEI's features to where its frames' would have gone
    vtm: ViewTransform
    share: float

    def reduce(
        self, features: np.ndarray, views: np.ndarray, lone: Sequence[int]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The `features`' deviations, and their points before the VTM. The rows `lone` are lone GEIs."""
        deviations = self.reduction.deviations(features, views)
        points = (deviations * self.reduction.limits) @ self.reduction.matrix
        if rows := list(lone):
            deviations[rows] = self.gei_reduction.deviations(features[rows], views[rows])
            points[rows] = self.gei_reduction.apply(features[rows], views[rows])
        return deviations, points

    def arrays(self) -> dict[str, np.ndarray]:
        """Matrices are kept in half precision, which changes a distance by about 0.0001."""
        arrays = flatten({name: vars(getattr(self, name)) for name in ("reduction", "gei_reduction", "vtm")})
        halved = {key: array.astype(np.float16) for key, array in arrays.items() if key.endswith(_MATRICES)}
        return arrays | halved | flatten({"share": self.share, "extractor": self.extractor.arrays()})

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], extractor_type: Any) -> Head:
        def singles(name: str) -> dict[str, np.ndarray]:
            return {key: array.astype(np.float32) for key, array in section(arrays, name).items()}

        reduction, vtm = Reduction(**singles("reduction")), ViewTransform(**singles("vtm"))
        lone = Reduction(**section(arrays, "gei_reduction"))  # seldom used, so widened only then
        if not reduction.matrix.shape == lone.matrix.shape == (len(lone.limits), vtm.inverses.shape[1]):
            raise ValueError("its matrices do not fit each other")
        extractor = extractor_type.from_arrays(section(arrays, "extractor"))
        return cls(extractor, reduction, lone, vtm, float(arrays["share"]))


_MATRICES = ("matrix", "inverses", "changes")


@dataclass(frozen=True, eq=False)
class CameraEmbedder:
    """The heads of a one-camera model, side by side. One trained on real people may add their cadence."""

    heads: list[Head]  # the first is the outlines'
    cadence: Cadence | None
    stored_spreads: list[float] | None = None  # see `spreads`

    def __post_init__(self) -> None:
        if not isinstance(self.heads[0].extractor, Outlines):
            raise ValueError("the first extractor must be the outlines, which the look-alike test needs")

    @property
    def dims(self) -> int:
        own = sum(head.reduction.matrix.shape[1] for head in self.heads)
        return own + (len(BASIS_CENTRES) if self.cadence else 0)

    @property
    def network(self) -> Any:
        """The extractor beside the outlines, or None."""
        return self.heads[1].extractor if len(self.heads) > 1 else None

    def extract(self, segments: Sequence[Segment]) -> list[np.ndarray]:
        """Each head's features of the `segments`."""
        return [head.extractor.extract(segments) for head in self.heads]

    @classmethod
    def fit(
        cls,
        segments: Sequence[Segment],
        features: list[np.ndarray],
        people: np.ndarray,
        recipes: Mapping[Extractor, Recipe],
        cadence: Cadence | None,
    ) -> CameraEmbedder:
        """`features` are the `segments`' own, and `people` numbers them from 0."""
        views, rows = views_of(segments), np.random.default_rng(0).permutation(len(segments))[:GEI_SAMPLES]
        geis, heads = [segments[row].as_gei() for row in rows], []
        for own, (extractor, recipe) in zip(features, recipes.items(), strict=True):
            reduction = Reduction.fit(own, views, people, recipe)
            vtm = ViewTransform.fit(reduction.apply(own, views), views, people, recipe.vtm_rank)
            lone = reduction.regressed_onto(extractor.extract(geis), own[rows], views[rows])
            stored = Head(extractor, reduction, lone, vtm, recipe.share).arrays()  # rounded as its file is
            heads.append(Head.from_arrays(stored, type(extractor))._replace(extractor=extractor))
        return cls(heads, cadence)

    def embed(self, segments: Sequence[Segment], features: list[np.ndarray] | None = None) -> np.ndarray:
        """(n, dims) float32. Give the segments' `features` if they are at hand."""
        return self.describe(segments, features)[0]

    def describe(
        self, segments: Sequence[Segment], features: list[np.ndarray] | None = None
    ) -> tuple[np.ndarray, Deviations]:
        """What `embed` gives, and how the `segments` differ from the average person's."""
        features, views = features or self.extract(segments), views_of(segments)
        lone = [row for row, segment in enumerate(segments) if segment.bits is None]
        reduced = [head.reduce(own, views, lone) for head, own in zip(self.heads, features, strict=True)]
        parts = [head.vtm.apply(points, views) for head, (_, points) in zip(self.heads, reduced, strict=True)]
        scales = [1 / (spread * len(self.heads) ** 0.5) for spread in self.spreads]
        unscaled = np.concatenate([own * scale for (_, own), scale in zip(reduced, scales, strict=True)], 1)
        points = joined(parts, [head.share for head in self.heads], self.cadence, segments)
        return points, Deviations(reduced[0][0].astype(np.float16), unscaled)

    @cached_property
    def spreads(self) -> list[float]:
        """How far the shipped people lie from their mean after each head's LDA. Format 1 did not store it."""
        if self.stored_spreads is not None:
            return self.stored_spreads
        from gaitcore.models.population import shipped_people

        segments = shipped_people()[0][::SPREAD_STRIDE]
        views, spreads = views_of(segments), []
        for head, features in zip(self.heads, self.extract(segments), strict=True):
            points = head.reduction.recentred(features, views).apply(features, views)
            spreads.append(float(np.sqrt(np.vecdot(points, points).mean())) or 1.0)
        return spreads

    def adapted(self, segments: Sequence[Segment]) -> CameraEmbedder:
        """With the view means of a site's own `segments`."""
        heads = list(self.heads)
        whole = [segment for segment in segments if segment.bits is not None]
        for name, chosen in (
            ("reduction", whole),
            ("gei_reduction", [segment.as_gei() for segment in segments]),
        ):
            for index, own in enumerate(self.extract(chosen) if chosen else ()):
                moved = getattr(heads[index], name).recentred(own, views_of(chosen))
                heads[index] = heads[index]._replace(**{name: moved})
        return replace(self, heads=heads)

    def without_vtm(self) -> CameraEmbedder:
        """With only the views' means taken off, to measure what the VTM is worth."""
        heads = [head._replace(vtm=replace(head.vtm, changes=0 * head.vtm.changes)) for head in self.heads]
        return replace(self, heads=heads)

    def arrays(self) -> dict[str, np.ndarray]:
        heads = {str(index): head.arrays() for index, head in enumerate(self.heads)}
        return flatten({**heads, "cadence": self.cadence, "spreads": self.spreads})

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], extractor_types: Sequence[Any]) -> CameraEmbedder:
        heads = [
            Head.from_arrays(section(arrays, str(index)), own) for index, own in enumerate(extractor_types)
        ]
        cadence = Cadence(*arrays["cadence"].tolist()) if "cadence" in arrays else None
        spreads = arrays["spreads"].reshape(len(heads)).tolist() if "spreads" in arrays else None
        return cls(heads, cadence, spreads)
