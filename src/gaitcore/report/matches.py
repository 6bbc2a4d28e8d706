"""The page of `identify --report`."""

from collections.abc import Iterator, Sequence

import numpy as np

from gaitcore.base.progress import tracked
from gaitcore.gallery import Gallery, Match
from gaitcore.io.files import StrPath
from gaitcore.report.page import Html, picture, row, tag, write_page
from gaitcore.report.rig import side_views
from gaitcore.report.walks import heading
from gaitcore.walks.walk import RigWalk, Walk


def match_report(path: StrPath, matches: Sequence[tuple[Walk, Match]], gallery: Gallery) -> None:
    """Write each probe beside its candidates from `gallery`."""
    note = "A match is a lead, not proof. Each candidate is shown at their enrolled view nearest the probe's."
    sections = (_section(*pair, gallery) for pair in tracked(matches, "drawing", len(matches)))
    write_page(path, "Matches", tag("p", note), *(part for section in sections for part in section))


def _section(probe: Walk, match: Match, gallery: Gallery) -> Iterator[Html]:
    yield from heading(probe)
    verdict = "Unknown: nobody enrolled is near enough." if match.name is None else f"Named: {match.name}"
    chance = f"The estimated chance that a stranger matches this well is {100 * match.false_accept:.3g}%."
    yield tag("p", tag("strong", verdict), tag("br"), chance)
    image, view = _portrait([probe], None)
    figures = [picture(image, "probe", _seen_at(view))]
    for rank, candidate in enumerate(match.candidates, 1):
        image, nearest = _portrait(gallery.walks(candidate.name), view)
        distance = f"distance {candidate.distance:.2f}"
        figures.append(picture(image, f"{rank}. {candidate.name}", distance, _seen_at(nearest)))
    yield row(*figures)


def _portrait(walks: Sequence[Walk], view: float | None) -> tuple[np.ndarray, float | None]:
    """The GEI nearest to `view`, or else the longest, and its view; or a rig's mean side view."""
    if isinstance(walks[0], RigWalk):
        return side_views(walks[0].template.phases).mean(axis=0), None
    segments = [segment for walk in walks for segment in walk.samples]
    best = min(
        segments, key=lambda segment: -segment.cycles if view is None else abs(segment.folded_view - view)
    )
    return best.gei, best.folded_view


def _seen_at(view: float | None) -> str:
    return "" if view is None else f"view {view:.0f}°"
