"""Figures of a walk that a rig saw."""

from collections.abc import Iterator

import numpy as np

from gaitcore.report.charts import chart, legend, new_axes
from gaitcore.report.page import Figure, Row, picture
from gaitcore.volumetric.template import LEVELS, RigTemplate


def rig_figures(template: RigTemplate) -> Iterator[Row]:
    """The path and the step width, the hull from two sides, and the phases of the cycle."""
    yield "", [_floor_path(template), _step_width(template)]
    phases = template.phases
    hull = phases[..., 0] > LEVELS / 2
    sides = {
        "from the right": hull.transpose(2, 0, 1)[::-1],
        "from the front": hull.transpose(2, 1, 0)[::-1, :, ::-1],
    }
    pictures = [picture(_shaded(voxels), side) for side, voxels in sides.items()]
    yield "The aligned visual hull, with the left leg ahead", pictures
    strip = np.hstack(list(side_views(phases)[::2]))
    yield "Phases of the cycle", [picture(strip, "Every second phase, from the right.")]


def side_views(phases: np.ndarray) -> np.ndarray:
    """(phase, height, width) in 0..1: a template's phases as seen from the right."""
    return phases.max(axis=1).T[:, ::-1] / LEVELS


def _shaded(voxels: np.ndarray) -> np.ndarray:
    """(height, width, depth) voxels as a picture in which nearer is darker."""
    seen, depth = voxels.any(axis=2), voxels.argmax(axis=2)
    depth = depth - depth[seen].min(initial=voxels.shape[2])
    return seen * (1 - 0.75 * depth / depth[seen].max(initial=1))


def _floor_path(template: RigTemplate) -> Figure:
    axes = new_axes("x (m)", "y (m)")
    x, y = template.path_m.T
    axes.plot(x, y)
    axes.plot(x[0], y[0], "o", color="C0", label="start")
    axes.plot(
        *(np.interp(template.steps, template.frames, along) for along in (x, y)),
        "x",
        color="k",
        label="steps",
    )
    axes.set_aspect("equal", adjustable="datalim")
    legend(axes)
    return chart(axes, "The path on the floor.")


def _step_width(template: RigTemplate) -> Figure:
    axes = new_axes("frame", "step width (m)")
    axes.plot(template.frames, template.step_width_m)
    for leg, leads, colour in ("left", template.left_leads, "C1"), ("right", ~template.left_leads, "C2"):
        steps = template.steps[leads]
        widths = np.interp(steps, template.frames, template.step_width_m)
        axes.plot(steps, widths, "o", color=colour, label=f"{leg} leg ahead")
    axes.set_ylim(bottom=0)
    legend(axes)
    return chart(axes, "How far apart the legs are. The widest stances divide the cycle.")
