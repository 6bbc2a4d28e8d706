"""From timestamps to a frame rate, and to frame numbers on that rate's grid."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

# Outside this range, timestamps count a clock's ticks or are placeholders.
PLAUSIBLE_FPS = (0.99, 500)
# Jitter is averaged over this many frames, and a late frame has as many in which to catch up.
WINDOW = 24
# Steps within this factor of each other are one rate. Milliseconds round by 12% at 120 fps.
SAME_STEP = 1.15
# H.264 and HEVC show a frame at most 16 places from where they store it.
REORDER_DEPTH = 17
# A longer pause is taken for a clock that was set, and counts as JUMP_S: enough to end every track.
LONGEST_PAUSE_S, JUMP_S = 600, 10
# A clock that goes back by more than this was reset. Less is jitter.
RESET_S = 0.1


def plausible(fps: float | None) -> float | None:
    """`fps` if a camera could run at it, else None."""
    return float(fps) if fps and PLAUSIBLE_FPS[0] <= fps <= PLAUSIBLE_FPS[1] else None


def display_order(seconds: np.ndarray, reordered: bool) -> np.ndarray:
    """The indices that sort packets by time, within each stretch between resets of the clock.

    `reordered` says that the codec may store frames out of order.
    """
    index = np.arange(len(seconds))
    if not reordered:
        return index
    before = np.concatenate([np.full(REORDER_DEPTH, -np.inf), seconds[:-1]])
    falls = np.flatnonzero(seconds < sliding_window_view(before, REORDER_DEPTH).min(axis=1))
    # The first frames after a reset may fall further, as they are out of order too.
    resets = falls[np.diff(falls, prepend=-REORDER_DEPTH) >= REORDER_DEPTH]
    stretch = np.searchsorted(resets, index, "right")
    rank = np.argsort(np.lexsort((seconds, stretch)))
    # A wild timestamp leaves its packet where it is stored.
    return np.argsort(np.where(rank - index > 2 * REORDER_DEPTH, index, rank), kind="stable")


def full_rate(steps: np.ndarray, stated: float | None = None) -> float | None:
    """The highest frame rate that the footage keeps up.

    Parameters
    ----------
    steps : (n,) array
        Seconds from each frame to the next, in display order.
    stated : float, optional
        The header's rate. It is the result if it agrees with the steps, since they are rounded.

    Returns
    -------
    float or None
        None if the steps show no plausible rate.

    Examples
    --------
    >>> round(full_rate(np.array([1.0] * 60 + [0.04] * 50)))
    25
    """
    steps = steps[(steps >= 0) & (steps <= LONGEST_PAUSE_S)]
    if not len(steps):
        return None
    window = int(np.clip(len(steps) // 2, 1, WINDOW))
    means = sliding_window_view(steps, window).mean(axis=1)
    if not (sustained := _shortest_common(means, window // 2, 1.06)):
        return None
    if exact := _exact_steps(steps, sustained):
        seconds, frames = exact
    else:
        seconds, frames = _fitted_steps(steps, sustained)
        seconds, frames = _fitted_steps(steps, seconds / frames)  # a better guess finds more of the gaps
    if stated and abs(seconds * stated - frames) < min(0.25, 0.01 * frames):
        return plausible(stated)
    return plausible(round(frames / seconds, 6))


def _shortest_common(steps: np.ndarray, count: int, spread: float) -> float | None:
    """The shortest plausible step that `count` of `steps` share. Fewer are a burst after a stall."""
    steps = np.sort(steps[steps >= 1 / PLAUSIBLE_FPS[1]])
    if not len(steps):
        return None
    shared = np.searchsorted(steps, steps * spread) - np.arange(len(steps))
    first = int(np.argmax(shared >= min(count, shared.max())))
    return float(steps[(first + np.searchsorted(steps, steps[first] * SAME_STEP)) // 2])


def _exact_steps(steps: np.ndarray, sustained: float) -> tuple[float, int] | None:
    """Seconds and frames at full rate, if the steps are multiples of one: frames were only dropped."""
    unit = _shortest_common(steps, int(np.clip(len(steps) // 10, 3, WINDOW)), SAME_STEP)
    if not unit or unit < sustained / 3:
        return None
    multiples = steps[steps < 4.5 * unit] / unit
    exact = (np.abs(multiples - multiples.round()) < SAME_STEP - 1) & (multiples > 0.5)
    if exact.mean() < 0.95:
        return None
    return float(multiples[exact].sum() * unit), int(multiples[exact].round().sum())


def _fitted_steps(steps: np.ndarray, rough: float) -> tuple[float, int]:
    """Seconds and frames at full rate, by least squares over the runs that keep to a `rough` step."""
    seconds, half = np.append(0, np.cumsum(steps)), WINDOW // 2
    index = np.arange(len(seconds))
    delay = sliding_window_view(np.pad(seconds / rough - index, half - 1, "edge"), half)
    # Jitter leaves the delay's bounds where they are. A missing frame moves both by 1.
    bounds = np.array([delay.min(axis=1), delay.max(axis=1)])
    moved = (np.abs(bounds[:, half:] - bounds[:, :-half]) > 0.6).any(axis=0)
    if moved.all():
        return rough, 1
    run = np.append(0, np.cumsum(moved))
    centred = index - (np.bincount(run, index) / np.bincount(run))[run]
    frames = int(np.count_nonzero(~moved))
    return float(centred @ seconds / (centred @ centred)) * frames, frames


def in_frames(steps: np.ndarray, fps: float) -> np.ndarray:
    """`steps` in frames. A reset of the clock counts as one, and a jump as `JUMP_S`."""
    return np.where(steps < -RESET_S, 1, np.where(steps > LONGEST_PAUSE_S, JUMP_S, steps) * fps)


def frame_numbers(steps: np.ndarray, fps: float) -> np.ndarray:
    """Strictly rising numbers from 0, for the n + 1 frames that n `steps` in seconds lie between.

    A number is skipped only where the frames that follow stay late, so jitter skips none.
    """
    delay = np.concatenate([[0], np.cumsum(in_frames(steps, fps) - 1)])

    def lasting(last: float) -> np.ndarray:
        return sliding_window_view(np.append(delay, np.full(WINDOW - 1, last)), WINDOW).min(axis=1)

    # Nothing follows the last frames to show that they were only late, so they get the usual jitter.
    floor = lasting(delay[-1] - 2 * np.median(delay - lasting(delay[-1])))
    missing = np.maximum.accumulate(np.floor(floor - np.minimum.accumulate(floor) + 0.5))
    return np.arange(len(delay)) + missing.astype(int)


class LiveNumbers:
    """`frame_numbers` for frames that come one by one. `steps` are some early ones, to measure jitter."""

    def __init__(self, steps: np.ndarray, fps: float) -> None:
        frames = in_frames(steps, fps)
        jitter = float(np.median(np.abs(frames - np.maximum(frames.round(), 1)))) if len(steps) else 0
        self._fps, self._slack, self._delay = fps, 0.5 + min(4 * jitter, 2), 0.0

    def advance(self, step: float) -> int:
        """By how much the number rises for a frame that comes `step` seconds after the last."""
        self._delay = max(self._delay + float(in_frames(np.array(step), self._fps)) - 1, -self._slack)
        missing = round(self._delay) if self._delay > self._slack else 0
        self._delay -= missing
        return 1 + missing
