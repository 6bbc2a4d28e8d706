"""Choose the frames of a track in which a whole person takes steps."""

from dataclasses import dataclass

import cv2
import numpy as np

from gaitcore.freeview.cues import figure_chances, read_cues
from gaitcore.freeview.period import TYPICAL_S
from gaitcore.freeview.rhythm import Rhythm, find_rhythm, frames_per_walking_second, phase_spectrum, slowdown
from gaitcore.walks.changes import Changes, find_changes

# A frame is judged with its neighbours over so many seconds: a passing flaw in the masks is no fault.
WHOLE_S, STEPPING_S = 0.2, 0.5
# Frames are left out only if what remains is most of the track, or as many cycles as this.
ENOUGH_CYCLES = 1.5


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


def select_frames(bits: np.ndarray, frames: np.ndarray, fps: float) -> Selection:
    """Leave out the frames in which the person is partly hidden or stands, and find the rhythm of the rest.

    Parameters
    ----------
    bits, frames
        Two or more aligned frames (n, 64), and their rising numbers.
    fps
        The recording's frames a second.
    """
    cues, rows = read_cues(bits), np.arange(len(bits))
    spectrum = phase_spectrum(cues, frames, fps)
    slowed = slowdown(spectrum, bits, frames, fps)
    rate = slowed * fps if slowed > 1 else frames_per_walking_second(spectrum, fps)
    figures = figure_chances(cues)

    def chosen(good: np.ndarray, seconds: float) -> np.ndarray | None:
        """Where `good`, from 0 to 1, is mostly so; None if that is everywhere, or too seldom."""
        if good.min() > 0.5:
            return None
        wanted = cv2.blur(good[None], (int(seconds * rate) | 1, 1))[0] > 0.5
        enough = max(min(len(good) / 2, ENOUGH_CYCLES * TYPICAL_S * rate), TYPICAL_S * rate / 2, 3)
        return wanted if enough <= np.count_nonzero(wanted) < len(wanted) else None

    if (whole := chosen(figures[0], WHOLE_S)) is not None:
        rows, bits, frames, cues = rows[whole], bits[whole], frames[whole], cues[whole]
    changes = find_changes(bits, frames, rate, cues)
    if (stepping := chosen(1 - changes.idle, STEPPING_S)) is not None:
        rows, bits, frames, cues = rows[stepping], bits[stepping], frames[stepping], cues[stepping]
        changes = Changes(changes.idle[stepping], find_changes(bits, frames, rate, cues).swapped)
    if len(rows) < figures.shape[1] or slowed > 1:
        spectrum, figures = phase_spectrum(cues, frames, slowed * fps), figures[:, rows]
    rhythm = find_rhythm(bits, frames, slowed * fps, cues, spectrum)
    return Selection(rows, bits, frames, cues, figures.sum(1) / len(rows), changes, rhythm, slowed)
