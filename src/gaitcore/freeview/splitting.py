"""Cut a walk into segments of one view and one pace.

The view comes from the trajectory where that agrees with the steps, and from appearance elsewhere: on a
treadmill, in a crop that follows the person, or under a camera whose motion is not known.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from gaitcore.freeview.appearance import steady_view, stepwise_views
from gaitcore.freeview.rhythm import Rhythm, period_within
from gaitcore.freeview.segment import Segment
from gaitcore.freeview.trajectory import MERGE_DEGREES, Line, fit_line, merge

# The ground that a walker covers in a cycle. A wrong field of view may stretch or shrink it in depth.
SHORTEST_STRIDE_M, LONGEST_STRIDE_M = 0.3, 4.0
# Seen from the side the lens does not matter, and even a shuffle covers this much.
SHORTEST_SIDE_STRIDE_M = 0.55
# How far the two estimates of a view may differ, front and back aside.
AGREEING_DEGREES = 30.0
# A trajectory is trusted only if this share of its cycles agree with the steps.
AGREEING_SHARE = 0.6
# Depth is noisy, so a cycle's line is fitted with this many cycles more on each side.
MARGIN_CYCLES = 0.5
# By appearance, a walk whose cycles' views span no more than this is straight, and passes the camera.
STRAIGHT_DEGREES = 45.0
# A segment's longest period is at most this many times its shortest.
PACE_RANGE = 1.15
# Shorter segments between gaps say little, and are used only when there is nothing else.
FEWEST_CYCLES = 0.75


@dataclass(frozen=True, eq=False)
class Splitter:
    """A walk's frames, one row each, and what is known of them."""

    bits: np.ndarray
    frames: np.ndarray
    cues: np.ndarray
    rhythm: Rhythm
    fps: float
    path: np.ndarray | None  # (n, 2) as `ground_path` gives it; None for aligned masks

    def segments(self, view: float | None = None) -> list[Segment]:
        """The walk's segments in order of time: only one if the `view` is known."""
        if view is not None:
            return [self._segment(0, len(self.frames), view, "given")]
        frames = self.frames
        gaps = []
        if frames.item(-1) - frames.item(0) >= len(frames):
            gaps = (np.flatnonzero(np.diff(frames) > self.rhythm.period) + 1).tolist()
        found = [one for ends in pairwise([0, *gaps, len(frames)]) for one in self._unbroken(*ends)]
        least = min(max(segment.cycles for segment in found), FEWEST_CYCLES)
        return [segment for segment in found if segment.cycles >= least]

    def _unbroken(self, first: int, last: int) -> Iterator[Segment]:
        """The segments of rows that have no long gap."""
        elapsed = np.add.accumulate(1 / self.rhythm.periods[first:last])
        total = elapsed.item(-1)
        count = max(int(total), 1)
        # Whole cycles lie in the middle, and the frames left over join the outer two.
        inner = (first + bisect_left(elapsed, cycle + (total - count) / 2) for cycle in range(1, count))
        edges = [first, *inner, last]
        lines = [self._sound_line(*ends, first, last) for ends in pairwise(edges)]
        path = self.path
        known = count if path is None else sum(math.isfinite(path.item(row, 0)) for row in edges[:-1])
        if count - lines.count(None) < max(AGREEING_SHARE * known, 1):
            yield from self._by_appearance(edges)
            return
        for sound, run in groupby(range(count), lambda cycle: lines[cycle] is not None):
            cycles = list(run)
            own = edges[cycles[0] : cycles[-1] + 2]
            if sound:
                yield from self._by_trajectory(own, [line for cycle in cycles if (line := lines[cycle])])
            else:
                yield from self._by_appearance(own)

    def _sound_line(self, start: int, stop: int, first: int, last: int) -> Line | None:
        """The line of the cycle from row `start` to `stop`, if its speed and direction fit the steps."""
        if self.path is None:
            return None
        period = float(self.rhythm.periods[start])
        margin = int(MARGIN_CYCLES * period)
        rows = slice(max(start - margin, first), min(stop + margin, last))
        line = fit_line(self.path[rows], self.frames[rows])
        stride = line.speed * period
        if not SHORTEST_STRIDE_M <= stride <= LONGEST_STRIDE_M:  # NaN too
            return None
        across, seen_across = (
            math.sin(math.radians(view)) for view in (line.view, steady_view(self.cues[rows]))
        )
        agrees = abs(math.degrees(math.asin(across) - math.asin(seen_across))) <= AGREEING_DEGREES
        return line if agrees and stride >= SHORTEST_SIDE_STRIDE_M * abs(seen_across) else None

    def _by_trajectory(self, edges: list[int], lines: list[Line]) -> Iterator[Segment]:
        assert self.path is not None
        for group in merge(lines):
            for start, stop in self._even_paced(edges[group.start : group.stop + 1]):
                view = fit_line(self.path[start:stop], self.frames[start:stop]).view
                yield self._segment(start, stop, view, "trajectory")

    def _by_appearance(self, edges: list[int]) -> Iterator[Segment]:
        views = np.zeros(1)
        if len(edges) > 2:
            steps = [row for start, stop in pairwise(edges) for row in (start, (start + stop) // 2)]
            views = stepwise_views(self.cues[edges[0] : edges[-1]], np.subtract(steps, edges[0]))
            views = (views[::2] + views[1::2]) / 2
        if np.ptp(views) <= STRAIGHT_DEGREES:
            for start, stop in self._even_paced(edges):
                yield self._segment(start, stop, steady_view(self.cues[start:stop]), "appearance")
            return
        for group in _within(views.tolist(), MERGE_DEGREES):
            view = views[group.start : group.stop].mean()
            for start, stop in self._even_paced(edges[group.start : group.stop + 1]):
                yield self._segment(start, stop, view, "appearance")

    def _even_paced(self, edges: list[int]) -> list[tuple[int, int]]:
        """The first and last rows of each group of cycles with about one period."""
        logs = [math.log(self.rhythm.periods[(start + stop) // 2]) for start, stop in pairwise(edges)]
        return [(edges[group.start], edges[group.stop]) for group in _within(logs, math.log(PACE_RANGE))]

    def _segment(self, start: int, stop: int, view: float, source: str) -> Segment:
        frames, period = self.frames[start:stop], period_within(self.rhythm, slice(start, stop))
        first, last = int(frames[0]), int(frames[-1])
        gapped = frames if last - first >= len(frames) else None
        segment = Segment(0.0, first, last + 1, period, self.bits[start:stop], frames=gapped, fps=self.fps)
        return segment.seen_from(view, source)


def _within(values: list[float], span: float) -> list[range]:
    """Group successive values, so that none of a group's differ by more than `span`."""
    starts, low, high = [0], values[0], values[0]
    for index, value in enumerate(values):
        low, high = min(low, value), max(high, value)
        if high - low > span:
            starts.append(index)
            low = high = value
    return [range(*ends) for ends in pairwise([*starts, len(values)])]
