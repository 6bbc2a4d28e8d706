"""Refuse impossible facts about a recording, and say why silhouettes give no walk."""

import math
from numbers import Real

import numpy as np

from gaitcore.base.errors import ArrayError, NoWalkError, expect
from gaitcore.freeview.period import TYPICAL_S
from gaitcore.freeview.splitting import SHORTEST_STRIDE_M
from gaitcore.tracks.silhouettes import MIN_HEIGHT_PX, Silhouettes
from gaitcore.walks.quality import NO_STEPS
from gaitcore.walks.selection import Selection

# Less than about one step shows too few poses to describe anyone.
SHORTEST_S = 0.45
# A long stride with its shadow is narrower than this, in body heights.
WIDEST = 1.2
# The share of a silhouette that changes over a walk is above this even from the front.
LEAST_MOTION = 0.02
# The plain types come first, since the abstract one is slow to test.
NUMBER = float | int | None | Real


def check_known(view: float | None, fps: float | None, fov: float | None) -> None:
    """Raise ArrayError if the view, frame rate or field of view that the user gave is impossible."""
    for value in view, fps, fov:
        expect(value, NUMBER, "a number")
    if view is not None and not math.isfinite(view):
        raise ArrayError(f"the view is {view}; give it in degrees, from 0 to 360")
    if fps is not None and not 4 <= fps <= 1000:
        raise ArrayError(f"{fps:g} frames a second cannot show a gait; it takes from 4 to 1000")
    if fov is not None and not 1 <= fov <= 170:
        raise ArrayError(f"the field of view is {fov:g}; give the degrees across the image, from 1 to 170")


def check_frames(silhouettes: Silhouettes, kept: Silhouettes, fps: float, source: str) -> None:
    """Raise NoWalkError if `kept`, the usable ones of `silhouettes`, are too few or lie on their side."""
    if len(kept) < max(SHORTEST_S * fps, 3):
        raise NoWalkError(f"{source}: {_why_too_short(silhouettes, len(kept), fps)}")
    if 2 * np.count_nonzero(kept.boxes[:, 2] - kept.boxes[:, 0] > WIDEST * kept.heights) > len(kept):
        raise NoWalkError(f"{source}: the figure is wider than tall; turn the images so that people stand")


def check_motion(chosen: Selection, path: np.ndarray | None, source: str, notes: tuple[str, ...]) -> None:
    """Raise NoWalkError if a poor walk, with these `notes`, is plainly no walk at all."""
    if NO_STEPS in notes and path is not None and np.ptp(path, axis=0).max() < SHORTEST_STRIDE_M:
        raise NoWalkError(f"{source}: the person stays in one place and takes no steps; record them walking")
    lag = max(min(round(chosen.rhythm.period / 4), len(chosen.bits) // 2), 1)
    earlier, later = chosen.bits[:-lag], chosen.bits[lag:]
    if np.bitwise_count(later & ~earlier).sum() <= LEAST_MOTION * np.bitwise_count(later).sum():
        raise NoWalkError(f"{source}: the silhouette hardly changes, so nobody takes steps; record a walk")


def _why_too_short(silhouettes: Silhouettes, kept: int, fps: float) -> str:
    heights = silhouettes.heights
    if not len(heights):
        return "the person is never seen whole and apart from others; film them alone, from head to foot"
    if not heights.any():
        return "every mask is empty; the person must be brighter than the background"
    if np.median(heights[heights > 0]) < MIN_HEIGHT_PX:
        return f"the figure is under {MIN_HEIGHT_PX} pixels tall; film the person closer"
    found = f"{kept} usable frames, and a gait cycle needs about {TYPICAL_S * fps:.0f}"
    if np.count_nonzero(heights) > 2 * kept:
        return f"{found}; in the others the person is cut by the edge or broken up, so film them whole"
    return f"{found}; record a longer walk"
