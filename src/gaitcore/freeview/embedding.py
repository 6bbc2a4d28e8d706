"""From segments to points that do not depend on the view: features, then LDA, then the VTM.

A model with a network uses the outline features too, since the two err on different walks. If it was trained
on real people, it may add their cadence.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gaitcore.freeview.cadence import Cadence
from gaitcore.freeview.descriptor import describe
from gaitcore.freeview.reduction import Recipe, Reduction
from gaitcore.freeview.segment import Segment
from gaitcore.freeview.vtm import ViewTransform
from gaitcore.io.bundles import flatten, section
from gaitcore.matching import sphere

if TYPE_CHECKING:
    from gaitcore.freeview.network import Network

OUTLINES_ALONE = Recipe(dims=256, saturation=1.5, shrinkage=0.15, share=1.0)
OUTLINES_BESIDE = OUTLINES_ALONE._replace(dims=128, share=0.35)
# A network has already learnt to ignore faults, and a metric: whitening it hard costs five points or more.
LEARNT = Recipe(dims=128, saturation=20.0, shrinkage=3.0, share=0.65)
# The reduction for lone GEIs is fitted to at most this many segments.
GEI_SAMPLES = 1000


def features_of(segments: Sequence[Segment], network: "Network | None") -> list[np.ndarray]:
    """Each head's features: the outlines', and then the network's if there is one."""
    return [describe(segments), *([network.extract(segments)] if network else [])]


def recipes_for(network: "Network | None") -> list[Recipe]:
    return [OUTLINES_BESIDE, LEARNT] if network else [OUTLINES_ALONE]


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
    """What follows one kind of features."""

    reduction: Reduction
    gei_reduction: Reduction  # takes a lone GEI's features to where its frames' would have gone
    vtm: ViewTransform
    share: float

    def apply(self, features: np.ndarray, views: np.ndarray, lone: Sequence[int]) -> np.ndarray:
        points = self.reduction.apply(features, views)
        if rows := list(lone):
            points[rows] = self.gei_reduction.apply(features[rows], views[rows])
        return self.vtm.apply(points, views)

    def arrays(self) -> dict[str, np.ndarray]:
        """Matrices are kept in half precision, which changes a distance by about 0.0001."""
        arrays = flatten({name: vars(getattr(self, name)) for name in ("reduction", "gei_reduction", "vtm")})
        halved = {key: array.astype(np.float16) for key, array in arrays.items() if key.endswith(_MATRICES)}
        return arrays | halved | {"share": np.array(self.share)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Head":
        def singles(name: str) -> dict[str, np.ndarray]:
            return {key: array.astype(np.float32) for key, array in section(arrays, name).items()}

        reduction, vtm = Reduction(**singles("reduction")), ViewTransform(**singles("vtm"))
        lone = Reduction(**section(arrays, "gei_reduction"))  # seldom used, so widened only then
        if not reduction.matrix.shape == lone.matrix.shape == (len(lone.limits), vtm.inverses.shape[1]):
            raise ValueError("its matrices do not fit each other")
        return cls(reduction, lone, vtm, float(arrays["share"]))


_MATRICES = ("matrix", "inverses", "changes")
_HEADS = ("outlines", "learnt")


@dataclass(frozen=True, eq=False)
class CameraEmbedder:
    network: "Network | None"
    heads: list[Head]
    cadence: Cadence | None

    @classmethod
    def fit(
        cls,
        segments: Sequence[Segment],
        features: list[np.ndarray],
        people: np.ndarray,
        network: "Network | None",
        cadence: Cadence | None,
    ) -> "CameraEmbedder":
        """`features` are the `segments`' own, and `people` numbers them from 0."""
        views, rows = views_of(segments), np.random.default_rng(0).permutation(len(segments))[:GEI_SAMPLES]
        stand_ins, heads = features_of([segments[row].as_gei() for row in rows], network), []
        for own, lone, recipe in zip(features, stand_ins, recipes_for(network), strict=True):
            reduction = Reduction.fit(own, views, people, recipe)
            vtm = ViewTransform.fit(reduction.apply(own, views), views, people)
            head = Head(reduction, reduction.imitating(lone, own[rows], views[rows]), vtm, recipe.share)
            heads.append(Head.from_arrays(head.arrays()))  # rounded as its file will be
        return cls(network, heads, cadence)

    def embed(self, segments: Sequence[Segment], features: list[np.ndarray] | None = None) -> np.ndarray:
        """(n, dims) float32. Give the segments' `features` if they are at hand."""
        features, views = features or features_of(segments, self.network), views_of(segments)
        lone = [row for row, segment in enumerate(segments) if segment.bits is None]
        parts = [head.apply(own, views, lone) for head, own in zip(self.heads, features, strict=True)]
        return joined(parts, [head.share for head in self.heads], self.cadence, segments)

    def strangeness(self, segment: Segment) -> float:
        """How far its outline features saturate, from 0 to 1; about 0.15 for the training people."""
        reduction = self.heads[0].gei_reduction if segment.bits is None else self.heads[0].reduction
        tamed = reduction.tamed(describe([segment]), views_of([segment]))
        return float(np.square(tamed / reduction.limits).mean())

    def adapted(self, segments: Sequence[Segment]) -> "CameraEmbedder":
        """With the view means of a site's own `segments`."""
        heads = list(self.heads)
        whole = [segment for segment in segments if segment.bits is not None]
        for name, chosen in (
            ("reduction", whole),
            ("gei_reduction", [segment.as_gei() for segment in segments]),
        ):
            for index, own in enumerate(features_of(chosen, self.network) if chosen else ()):
                moved = getattr(heads[index], name).recentred(own, views_of(chosen))
                heads[index] = heads[index]._replace(**{name: moved})
        return replace(self, heads=heads)

    def without_vtm(self) -> "CameraEmbedder":
        """With only the views' means taken off, to measure what the VTM is worth."""
        heads = [head._replace(vtm=replace(head.vtm, changes=0 * head.vtm.changes)) for head in self.heads]
        return replace(self, heads=heads)

    def arrays(self) -> dict[str, np.ndarray]:
        heads = {name: head.arrays() for name, head in zip(_HEADS, self.heads, strict=False)}
        return flatten({**heads, "network": self.network and self.network.arrays(), "cadence": self.cadence})

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "CameraEmbedder":
        network = None
        if weights := section(arrays, "network"):
            from gaitcore.freeview.network import Network

            network = Network.from_arrays(weights)
        heads = [Head.from_arrays(section(arrays, name)) for name in _HEADS[: 1 + bool(network)]]
        return cls(network, heads, Cadence(*arrays["cadence"].tolist()) if "cadence" in arrays else None)
