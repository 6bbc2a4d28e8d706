"""Figures of a walk that one camera saw."""

from collections.abc import Iterator

import numpy as np

from gaitcore import kernels
from gaitcore.freeview.segment import Segment
from gaitcore.report.charts import chart, legend, new_axes
from gaitcore.report.page import Figure, Row, picture
from gaitcore.walks.walk import CameraWalk

POSES = 8  # silhouettes shown of a cycle
MARGIN = 10  # columns on each side of an aligned frame that a walker hardly reaches


def camera_figures(walk: CameraWalk) -> Iterator[Row]:
    """The autocorrelation and the trajectory, then each segment's GEI and silhouettes."""
    charts = [] if walk.nac is None else [_nac(walk.nac, walk.period)]
    if walk.path is not None:
        charts.append(_trajectory(walk.path, walk.segments))
    yield "", charts
    for number, segment in enumerate(walk.segments, 1):
        how = "given" if segment.view_source == "given" else f"from its {segment.view_source}"
        figures = [picture(segment.gei, "GEI")]
        if segment.bits is not None:
            caption = f"Aligned silhouettes of one cycle, from frames {segment.start}–{segment.stop - 1}."
            figures.append(picture(poses(segment), f"{caption} A walk to the right is mirrored."))
        yield f"Segment {number}: view {segment.view:.0f}°, {how}", figures


def poses(segment: Segment) -> np.ndarray:
    """Silhouettes spread over the segment's middle cycle, side by side."""
    count = len(segment.shapes)
    span = min(segment.period, count)
    rows = ((count - span) / 2 + span * np.arange(POSES) / POSES).astype(int)
    return np.hstack(list(kernels.unpack(segment.shapes[rows])[..., MARGIN:-MARGIN] > 0))


def _nac(curve: np.ndarray, period: float) -> Figure:
    axes = new_axes("lag (frames)", "NAC")
    axes.plot(np.where(curve == 0, np.nan, curve))  # zero means that no two frames lie so far apart
    axes.axvline(period, color="C1", linestyle="--", label="period")
    legend(axes)
    return chart(axes, "Normalised autocorrelation (NAC): how alike silhouettes are, some frames apart.")


def _trajectory(path: np.ndarray, segments: list[Segment]) -> Figure:
    axes = new_axes("x from the camera (m)", "y from the camera (m)")
    axes.plot(*path[:, 1:].T, ".", color="0.65", markersize=3)
    for number, segment in enumerate(segments, 1):
        part = path[(segment.start <= path[:, 0]) & (path[:, 0] < segment.stop)]
        velocity, origin = np.polyfit(part[:, 0], part[:, 1:], 1)
        first, last = origin + part[[0, -1], :1] * velocity
        colour = f"C{number - 1}"
        arrow = {"arrowstyle": "->", "color": colour, "linewidth": 2}
        axes.annotate("", last, first, arrowprops=arrow, annotation_clip=False)
        disc = {"boxstyle": "circle,pad=0.15", "facecolor": "white", "edgecolor": colour}
        axes.annotate(str(number), (first + last) / 2, ha="center", va="center", fontsize="small", bbox=disc)
    axes.margins(0.15)
    axes.set_aspect("equal", adjustable="datalim")
    return chart(axes, "The trajectory from above, with each segment's fitted line.")
