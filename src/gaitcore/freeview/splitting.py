"""Cut a walk into segments of one view: by its trajectory if it has one, else by its looks."""

from collections.abc import Iterator
from itertools import groupby, pairwise

import numpy as np

from gaitcore.freeview.appearance import with_view
from gaitcore.freeview.segment import Segment
from gaitcore.freeview.trajectory import fit_line, merge
from gaitcore.tracks.silhouettes import Silhouettes

# Slower than any walk: the person stands, or is on a treadmill, or the camera follows them.
SLOWEST_M_PER_CYCLE = 0.3
# Depth is noisy, so a cycle's line is fitted with this many cycles more on each side.
MARGIN_CYCLES = 0.5
# Looks need this many cycles to tell a view reliably.
CYCLES_PER_LOOK = 4


def by_trajectory(silhouettes: Silhouettes, period: float, fps: float, path: np.ndarray) -> list[Segment]:
    """A segment for each straight stretch of `path` (n, 2). None, if the person gets nowhere."""
    segments = []
    for rows in _stretches(silhouettes.frames, period, path):
        line = fit_line(path[rows], silhouettes.frames[rows])
        segments.append(_segment(silhouettes, rows, period, fps).seen_from(line.view, "trajectory"))
    # Scraps between gaps say little, and are used only when there is nothing else.
    longest = max((segment.cycles for segment in segments), default=0)
    return [segment for segment in segments if segment.cycles >= min(longest, 0.75)]


def by_looks(silhouettes: Silhouettes, period: float, fps: float, view: float | None) -> list[Segment]:
    """One segment if the `view` is known; else one for every few cycles, in case the person turns."""
    count = len(silhouettes)
    pieces = max(int(count / period / CYCLES_PER_LOOK), 1) if view is None else 1
    edges = [count * piece // pieces for piece in range(pieces + 1)]
    return [with_view(_segment(silhouettes, slice(*ends), period, fps), view) for ends in pairwise(edges)]


def _stretches(frames: np.ndarray, period: float, path: np.ndarray) -> Iterator[slice]:
    gaps = ((frames[1:] - frames[:-1] > period).nonzero()[0] + 1).tolist()
    margin = int(MARGIN_CYCLES * period)
    for first, last in pairwise([0, *gaps, len(frames)]):
        # Whole cycles lie in the middle, and the frames left over join the outer two.
        count = max(int((last - first) / period), 1)
        inner = [round((first + last) / 2 + (cycle - count / 2) * period) for cycle in range(count + 1)]
        windows = [slice(max(a - margin, first), min(b + margin, last)) for a, b in pairwise(inner)]
        lines = [fit_line(path[window], frames[window]) for window in windows]
        edges = [first, *inner[1:-1], last]
        for moving, run in groupby(range(count), lambda i: lines[i].speed * period >= SLOWEST_M_PER_CYCLE):  # noqa: B023
            cycles = list(run)
            for group in merge([lines[cycle] for cycle in cycles]) if moving else ():
                yield slice(edges[cycles[0] + group.start], edges[cycles[0] + group.stop])


def _segment(silhouettes: Silhouettes, rows: slice, period: float, fps: float) -> Segment:
    frames = silhouettes.frames[rows]
    start, stop = int(frames[0]), int(frames[-1]) + 1
    gapped = frames if stop - start > len(frames) else None
    return Segment(0.0, start, stop, period, silhouettes.bits[rows], frames=gapped, fps=fps)
