"""Choose the frames of a track in which a whole person takes steps."""

from dataclasses import dataclass

import numpy as np

from gaitcore.freeview.cues import figure_chances, read_cues
from gaitcore.freeview.period import TYPICAL_S, find_period
from gaitcore.freeview.rhythm import (
    Rhythm,
    find_rhythm,
    phase_spectrum,
    slowdown,
    steady_rhythm,
    typical_pace_fps,
)
from gaitcore.walks.changes import Changes, find_changes

# A frame is judged with its neighbours over so many seconds: a passing flaw in the masks is no fault.
WHOLE_S, STEPPING_S = 0.2, 0.5
# Frames are left out only if what remains is most of the track, or as many cycles as this.
ENOUGH_CYCLES = 1.5
# The best frames of a figure that is hidden throughout pass as whole too, but with less than this chance.
PLAINLY_WHOLE = 0.8


@dataclass(frozen=True, eq=False)
class Selection:
    """The chosen frames, and the evidence about them. If too few are good, all are chosen."""

    rows: np.ndarray  # (n,): which of the track's frames they are
    bits: np.ndarray
    frames: np.ndarray
    cues: np.ndarray
    figures: np.ndarray  # the mean chance of each of `cues.FIGURES`
    changes: Changes
    rhythm: Rhythm
    slowdown: float  # how many times the recording is slowed; 1 if it is not
    fps: float  # frames in a second of the walker's time
    heights: np.ndarray | None  # (n,) pixels, in the picture
    swap_at: int | None  # the frame of a swap for which frames were left out


def select_frames(
    bits: np.ndarray,
    frames: np.ndarray,
    fps: float,
    heights: np.ndarray | None = None,
    one_person: bool = False,
) -> Selection:
    """Leave out the frames in which the person is partly hidden or stands, and find the rhythm of the rest.

    Parameters
    ----------
    bits, frames
        Two or more aligned frames (n, 64), and their rising numbers.
    fps
        The recording's frames a second.
    heights
        As for `find_changes`.
    one_person
        Whether the person's colours showed no swap. If their shape shows one, only the longest stretch
        without any is chosen.
    """
    cues, rows, found = read_cues(bits), np.arange(len(bits)), find_period(bits, frames, fps)
    figures, rhythm, slowed, pace = figure_chances(cues), steady_rhythm(found, cues, fps), 1.0, fps
    if rhythm is None:
        spectrum = phase_spectrum(cues, frames, fps)
        slowed = slowdown(spectrum, bits, frames, fps)
        pace = slowed * fps if slowed > 1 else typical_pace_fps(spectrum, fps)

    def changes_in_rows() -> Changes:
        return find_changes(bits, frames, pace, cues, None if heights is None else heights[rows])

    whole = _mostly(figures[0], WHOLE_S, pace)
    if whole is not None and figures[0, whole].mean() > PLAINLY_WHOLE:
        rows, bits, frames, cues = rows[whole], bits[whole], frames[whole], cues[whole]
    changes = changes_in_rows()
    if (stepping := _mostly(1 - changes.idle, STEPPING_S, pace)) is not None:
        rows, bits, frames, cues = rows[stepping], bits[stepping], frames[stepping], cues[stepping]
        changes = Changes(changes.idle[stepping], changes_in_rows().swapped)
    swap_at = None
    if one_person and len(swaps := np.flatnonzero(changes.swapped > 0.5)):
        swap_at, ends = int(frames[changes.swapped.argmax()]), np.r_[0, swaps, len(rows)]
        part = slice(*ends[np.diff(ends).argmax() :][:2])
        rows, bits, frames, cues = rows[part], bits[part], frames[part], cues[part]
        changes = Changes(changes.idle[part], np.zeros(len(rows)))

    if len(rows) < figures.shape[1] or slowed > 1:
        fps, figures = slowed * fps, figures[:, rows]
        found, spectrum, rhythm = find_period(bits, frames, fps), phase_spectrum(cues, frames, fps), None
    rhythm = rhythm or find_rhythm(found, frames, fps, cues, spectrum)
    heights = None if heights is None else heights[rows]
    return Selection(
        rows, bits, frames, cues, figures.sum(1) / len(rows), changes, rhythm, slowed, fps, heights, swap_at
    )


def _mostly(good: np.ndarray, seconds: float, fps: float) -> np.ndarray | None:
    """Where the chances `good` average over a half; None if that is everywhere, or in too few frames."""
    if good.min() > 0.5:
        return None
    width = int(seconds * fps) | 1
    wanted = np.convolve(np.pad(good, width // 2, "symmetric"), np.ones(width), "valid") > width / 2
    enough = max(min(len(good) / 2, ENOUGH_CYCLES * TYPICAL_S * fps), TYPICAL_S * fps / 2, 3)
    return wanted if enough <= np.count_nonzero(wanted) < len(wanted) else None
