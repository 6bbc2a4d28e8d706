"""The page of `identify --report`."""

from collections.abc import Sequence

import numpy as np

from gaitcore.base.progress import tracked
from gaitcore.gallery import Gallery, Match
from gaitcore.io.files import StrPath
from gaitcore.report.page import Figure, picture, write_page
from gaitcore.report.rig import side_views
from gaitcore.walks.walk import RigWalk, Walk


def match_report(path: StrPath, matches: Sequence[tuple[Walk, Match]], gallery: Gallery) -> None:
    """Write each probe beside its candidates.

    Parameters
    ----------
    path
        The HTML file.
    matches
        Each probe, with what `gallery.identify` said of it.
    gallery
        Where the candidates are enrolled.

    Raises
    ------
    FileError
        If `path` cannot be written, or is a file other than an earlier report.
    """
    pairs = tracked(matches, "drawing", len(matches))
    drawn = ((probe, match, _figures(probe, match, gallery)) for probe, match in pairs)
    write_page(path, "matches.html", title="Matches", matches=drawn)


def _figures(probe: Walk, match: Match, gallery: Gallery) -> list[Figure]:
    image, view = _mean_silhouette([probe], None)
    figures = [picture(image, "probe", _seen_at(view))]
    for rank, candidate in enumerate(match.candidates, 1):
        image, nearest = _mean_silhouette(gallery.walks(candidate.name), view)
        distance = f"distance {candidate.distance:.2f}"
        figures.append(picture(image, f"{rank}. {candidate.name}", distance, _seen_at(nearest)))
    return figures


def _mean_silhouette(walks: Sequence[Walk], view: float | None) -> tuple[np.ndarray, float | None]:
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
