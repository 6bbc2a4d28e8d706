"""From distances to rates, each with a confidence interval over people."""

from dataclasses import dataclass, fields, replace

import numpy as np

from gaitcore.evaluate.results import OpenSet, Rate, Score, ViewTable
from gaitcore.io.files import natural_key
from gaitcore.matching import student

CMC_RANKS = 50  # the length of the cumulative match characteristic
# Each probe keeps this many of its distances to other people, spread evenly, for the equal error rate.
IMPOSTORS = 64
CURVE_POINTS = 200


@dataclass(frozen=True)
class Searches:
    """One row for each probe's search of one gallery."""

    person: np.ndarray  # an integer for each person
    camera: np.ndarray  # the probe's
    gallery: np.ndarray  # the gallery's label
    refused: np.ndarray
    rank: np.ndarray  # of the right person, from 1; infinite for a probe that cannot be matched
    genuine: np.ndarray  # the distance to the right person
    impostors: np.ndarray  # (rows, IMPOSTORS), NaN where there are fewer

    def __getitem__(self, rows: np.ndarray) -> Searches:
        return Searches(*(getattr(self, column.name)[rows] for column in fields(self)))

    @classmethod
    def join(cls, parts: list[Searches]) -> Searches:
        """The rows of all the `parts`."""
        return cls(
            *(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(cls))
        )


def rank_rows(distances: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rank, genuine and impostors, from (probes, people) `distances` and each right column (or −1).

    A tie counts against the probe.
    """
    enrolled = right >= 0
    genuine = np.where(enrolled, distances[np.arange(len(right)), right], np.inf)
    rank = np.where(np.isfinite(genuine), (distances <= genuine[:, None]).sum(axis=1), np.inf)
    people = distances.shape[1]
    count = min(people - 1, IMPOSTORS)
    columns = (right[:, None] + 1 + np.arange(count) * (people - 1) // max(count, 1)) % people
    impostors = np.full((len(right), IMPOSTORS), np.nan, np.float32)
    impostors[:, :count] = np.take_along_axis(distances, columns, axis=1)
    return rank, genuine, impostors


def rate(values: np.ndarray, person: np.ndarray, weights: np.ndarray | None = None) -> Rate:
    """The weighted mean of `values` (each from 0 to 1), with Wilson's interval.

    One person's probes succeed or fail together, so the interval is that of the number of independent
    probes that would vary as much as these people do. With no variation to go by, each person counts once.
    """
    weights = np.ones(len(values)) if weights is None else weights
    weights = weights / weights.sum()
    mean = float(np.clip(weights @ values, 0, 1).round(12))
    people = np.count_nonzero(np.bincount(person))
    if people < 2:
        return Rate(mean, 0.0, 1.0)
    variance = np.square(np.bincount(person, weights * (values - mean))).sum() * people / (people - 1)
    count = min(mean * (1 - mean) / max(variance, 1e-18), len(values)) if 0 < mean < 1 else people
    # t² / n, with Student's t in place of the normal quantile, since people may be few.
    spread = student.quantile(0.975, int(people) - 1) ** 2 / count
    half = np.sqrt(spread * mean * (1 - mean) + spread**2 / 4)
    low, high = np.clip((mean + spread / 2 + np.array([-half, half])) / (1 + spread), 0, 1).round(12).tolist()
    return Rate(mean, low, high)


def equal_error_rate(searches: Searches) -> Rate | None:
    """Where one threshold on distance rejects as large a share of right pairs as it accepts of wrong ones."""
    compared = ~np.isnan(searches.impostors)
    impostors = np.sort(searches.impostors[compared])
    if not len(impostors):
        return None
    genuine = np.sort(searches.genuine)
    thresholds = np.r_[genuine[np.isfinite(genuine)], np.nextafter(impostors[0], -np.inf), impostors[::8]]
    accepted = np.searchsorted(impostors, thresholds, "right") / len(impostors)
    rejected = 1 - np.searchsorted(genuine, thresholds, "right") / len(genuine)
    threshold = thresholds[np.argmin(np.maximum(accepted, rejected))]
    accepts = (searches.impostors <= threshold).sum(axis=1) * len(genuine) / len(impostors)
    return rate(((searches.genuine > threshold) + accepts) / 2, searches.person)


def score(name: str, searches: Searches, table: ViewTable | None, by_cell: bool) -> Score:
    """The closed-set rates of some searches.

    With `by_cell`, each pair of probe camera and gallery weighs the same, however many probes it has.
    """
    weights = np.ones(len(searches.rank))
    if by_cell:
        cells = _cells(searches)[2]
        weights /= np.bincount(cells)[cells]
    at_rank = np.bincount(np.minimum(searches.rank, CMC_RANKS + 1).astype(int), weights, CMC_RANKS + 2)
    at_rank = at_rank[1:-1] / weights.sum()
    rank1 = rate(searches.rank <= 1, searches.person, weights)

    def at_least_rank1(values: np.ndarray) -> Rate:
        found = rate(values, searches.person, weights)
        return replace(found, low=max(found.low, rank1.low))

    return Score(
        name,
        probes=len(weights),
        refused=int(searches.refused.sum()),
        rank1=rank1,
        rank5=at_least_rank1(searches.rank <= 5),
        mean_ap=at_least_rank1(1 / searches.rank),
        eer=equal_error_rate(searches),
        cmc=tuple(at_rank.cumsum().round(12).tolist()),
        mean_ap_at=tuple((at_rank / np.arange(1, CMC_RANKS + 1)).cumsum().round(12).tolist()),
        table=table,
    )


def view_table(searches: Searches) -> ViewTable | None:
    """Rank-1 of each probe camera against each gallery; None if there is only one pair."""
    cameras, galleries, cells = _cells(searches)
    size = len(cameras) * len(galleries)
    if size == 1:
        return None
    tried, right = np.bincount(cells, minlength=size), np.bincount(cells, searches.rank <= 1, size)
    rank1 = [
        hits / count if count else None for hits, count in zip(right.tolist(), tried.tolist(), strict=True)
    ]
    rows = (tuple(rank1[start : start + len(galleries)]) for start in range(0, size, len(galleries)))
    return ViewTable(cameras, tuple(label or "all" for label in galleries), tuple(rows))


def open_set(
    person: np.ndarray, stranger: np.ndarray, named: np.ndarray, right: np.ndarray, false_accept: np.ndarray
) -> OpenSet | None:
    """The open-set rates and curve; None without both strangers and known people.

    Each array has a row for each probe: whose it is, whether that is a `stranger`, whether it was `named`,
    whether its best candidate is `right`, and that match's chance of being a `false_accept`.
    """
    known = ~stranger
    if not stranger.any() or not known.any():
        return None
    wrong, correct = np.sort(false_accept[stranger]), np.sort(false_accept[known & right])
    steps = np.unique(wrong[np.linspace(0, len(wrong) - 1, CURVE_POINTS).round().astype(int)])
    false_accepts = np.r_[np.searchsorted(wrong, steps), len(wrong)] / len(wrong)
    named_rightly = np.r_[np.searchsorted(correct, steps), len(correct)] / known.sum()
    return OpenSet(
        strangers=len(wrong),
        strangers_unnamed=rate(~named[stranger], person[stranger]),
        known_named=rate((named & right)[known], person[known]),
        known_misnamed=rate((named & ~right)[known], person[known]),
        curve=tuple(zip(false_accepts.tolist(), named_rightly.tolist(), strict=True)),
    )


def _cells(searches: Searches) -> tuple[tuple[str, ...], tuple[str, ...], np.ndarray]:
    """The probe cameras, the galleries, and each row's cell in their table."""
    axes = []
    for labels in (searches.camera, searches.gallery):
        names, index = np.unique(labels, return_inverse=True)
        order = sorted(range(len(names)), key=lambda i: natural_key(names[i]))
        axes.append((tuple(names[order].tolist()), np.argsort(order)[index]))
    (cameras, rows), (galleries, columns) = axes
    return cameras, galleries, rows * len(galleries) + columns
