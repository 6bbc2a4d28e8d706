"""Refuse impossible facts about a recording, and say why silhouettes give no walk."""

import math
from numbers import Real

import numpy as np

from gaitcore.base.errors import ArrayError, expect
from gaitcore.freeview.period import TYPICAL_S
from gaitcore.freeview.segment import Segment
from gaitcore.tracks.silhouettes import MIN_HEIGHT_PX, Silhouettes

# The share of a silhouette that changes over a walk is above this even from the front.
LEAST_MOTION = 0.02


def check_known(view: float | None, fps: float | None, fov: float | None) -> None:
    """Refuse what the user says of a recording, if it cannot be so."""
    for value in view, fps, fov:
        expect(value, Real | None, "a number")
    if view is not None and not math.isfinite(view):
        raise ArrayError(f"the view is {view}; give it in degrees, from 0 to 360")
    if fps is not None and not 4 <= fps <= 1000:
        raise ArrayError(f"{fps:g} frames a second cannot show a gait; it takes from 4 to 1000")
    if fov is not None and not 1 <= fov <= 170:
        raise ArrayError(f"the field of view is {fov:g}; give the degrees across the image, from 1 to 170")


def moves(segment: Segment) -> bool:
    shapes = segment.shapes
    lag = max(min(round(segment.period / 4), len(shapes) // 2), 1)
    later = shapes[lag:]
    return np.bitwise_count(later & ~shapes[:-lag]).sum() > LEAST_MOTION * np.bitwise_count(later).sum()


def why_too_short(silhouettes: Silhouettes, kept: int, fps: float) -> str:
    heights = silhouettes.heights
    if not heights.any():
        return "every mask is empty; the person must be brighter than the background"
    if np.median(heights[heights > 0]) < MIN_HEIGHT_PX:
        return f"the figure is under {MIN_HEIGHT_PX} pixels tall; film the person closer"
    found = f"{kept} usable frames, and a gait cycle needs about {TYPICAL_S * fps:.0f}"
    if np.count_nonzero(heights) > 2 * kept:
        return f"{found}; in the others the person is cut by the edge or broken up, so film them whole"
    return f"{found}; record a longer walk"
