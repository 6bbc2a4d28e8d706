"""The period from moment to moment, and slow motion, from the phase that each frame shows.

The NAC compares whole silhouettes a cycle apart. That fails when the view turns within the cycle, and in
a clip of one cycle. The phases of `cues` circle once a step from any view, so their spectrum has one
peak. Turning and gesturing move them to and fro, which gives as much power at -f as at f, so only the
difference counts.
"""

from typing import NamedTuple

import numpy as np

from gaitcore.freeview.cues import STEP, SWAY
from gaitcore.freeview.period import LONGEST_S, TYPICAL_S, find_period

# The cycles that are searched: from a run to a slow walk that is played eight times slower.
SHORTEST_S, SLOWEST_S = 0.42, 12.0
# Amplitudes of the phases' circle: a side view gives 0.8, a front view 0.15, and noise 0.05.
FAINT, CLEAR = 0.1, 0.3
# The spectrum overrules the NAC if its peak has this many times the power at the NAC's period.
OVERRULING = 2.0
# Slow motion must have this many times the power of all ordinary periods together.
SLOW_POWER = 2.0
# The NAC confirms a period only in a walk of so many cycles, and with a peak of this strength.
CONFIRMING_CYCLES, CONFIRMING_STRENGTH = 1.3, 0.02
# A local period is measured over this many cycles, in walks that are half as long again.
WINDOW_CYCLES = 3
# The spread, on a log scale, of the prior that keeps a local period near the whole walk's.
PACE_SPREAD = 0.5
# A period this many times longer or shorter than the typical one is unusual.
UNUSUAL_PACE = 1.25
PADDING = 8  # a spectrum is sampled this many times more finely than its resolution


class Spectrum(NamedTuple):
    """Of one stretch of frames, or of several."""

    periods: np.ndarray  # (k,) frames per cycle, falling
    power: np.ndarray  # (..., k): the squared amplitude of the circling; negative if time runs backwards


class Rhythm(NamedTuple):
    period: float  # frames per cycle of two steps, in most of the walk
    periods: np.ndarray  # (n,): around each frame
    supported: bool  # whether the frames confirm it
    nac: np.ndarray  # at lags of 0, 1, 2... frames


def phase_spectrum(cues: np.ndarray, frames: np.ndarray, fps: float) -> Spectrum:
    """The spectrum of a whole walk, whose rows of `cues` have the numbers `frames`."""
    return _spectrum(_signals(cues, _times(frames, fps)), len(frames), fps)


def slowdown(spectrum: Spectrum, bits: np.ndarray, frames: np.ndarray, fps: float) -> float:
    """How many times slower than a typical walk a recording in slow motion runs; 1 for any other."""
    count = np.count_nonzero(spectrum.periods > LONGEST_S * fps)
    peak = int(spectrum.power.argmax())
    power, period = spectrum.power[peak], float(spectrum.periods[peak])
    if peak >= count or power < FAINT**2 or period > 2.5 * len(frames):
        return 1.0
    if spectrum.power[:count].sum() < SLOW_POWER * spectrum.power[count:].clip(0).sum():
        return 1.0
    factor = period / (TYPICAL_S * fps)
    if power < CLEAR**2:
        slow, ordinary = (find_period(bits, frames, rate) for rate in (factor * fps, fps))
        return factor if slow.strength > ordinary.strength and len(frames) > period else 1.0
    return factor


def frames_per_walking_second(spectrum: Spectrum, fps: float) -> float:
    """The frame rate at which a clearly brisk or slow walk would have the typical period; else `fps`."""
    peak = int(spectrum.power.argmax())
    rate = float(spectrum.periods[peak]) / TYPICAL_S
    unusual = UNUSUAL_PACE < max(rate / fps, fps / rate) and rate * TYPICAL_S < LONGEST_S * fps
    return rate if unusual and spectrum.power[peak] > FAINT**2 else fps


def find_rhythm(
    bits: np.ndarray, frames: np.ndarray, fps: float, cues: np.ndarray, spectrum: Spectrum
) -> Rhythm:
    """Find the period of a walk, and how it changes.

    Parameters
    ----------
    bits, frames, cues
        The aligned frames (n, 64), their rising numbers, and what `read_cues` gives for them.
    fps
        Frames in a second of the walker's time, so more than the file's in slow motion.
    spectrum
        Their `phase_spectrum`.

    Returns
    -------
    Rhythm
        With the typical period, and not `supported`, if the frames show none.
    """
    period, strength, curve = find_period(bits, frames, fps)
    supported = strength > CONFIRMING_STRENGTH and len(frames) > CONFIRMING_CYCLES * max(
        period, TYPICAL_S * fps
    )
    ordinary = spectrum.periods <= 1.1 * LONGEST_S * fps
    periods, power = spectrum.periods[ordinary], spectrum.power[ordinary]
    peak, at_period = int(power.argmax()), abs(power[np.abs(periods - period).argmin()])
    # A clip of about one cycle leaves the NAC little to compare, and there any clear peak is better.
    margin = OVERRULING if supported else 1
    if power[peak] > max(margin * at_period, (CLEAR if supported and strength > FAINT else FAINT) ** 2):
        period, at_period = float(periods[peak]), power[peak]
    local = np.full(len(frames), period)
    if len(frames) >= 1.5 * WINDOW_CYCLES * period:
        local, at_period = _local_periods(cues, _times(frames, fps), fps, period)
        period = _snapped(float(np.median(local)), period)
    return Rhythm(period, local, bool(supported or at_period > CLEAR**2), curve)


def period_within(rhythm: Rhythm, rows: slice) -> float:
    """The period of some of a walk's frames."""
    periods = rhythm.periods[rows]
    return _snapped(float(periods.sum()) / len(periods), rhythm.period)


def _snapped(local: float, overall: float) -> float:
    """The whole walk measures a steady period more exactly than a part does."""
    return overall if abs(local / overall - 1) < 0.04 else local


def _local_periods(
    cues: np.ndarray, times: np.ndarray, fps: float, period: float
) -> tuple[np.ndarray, float]:
    """The period around each frame, and the usual power of a window's peak."""
    signals, width = _signals(cues, times), round(WINDOW_CYCLES * period)
    starts = np.linspace(0, signals.shape[1] - width, int(2 * signals.shape[1] / period)).astype(int)
    periods, power = _spectrum(signals[:, starts[:, None] + np.arange(width)], width, fps)
    peaks = (power * np.exp(-0.5 * (np.log(periods / period) / PACE_SPREAD) ** 2)).argmax(1)
    heights = power[np.arange(len(peaks)), peaks]
    clear = heights > max(FAINT**2, 0.2 * np.median(heights))
    if 2 * np.count_nonzero(clear) < len(clear):
        return np.full(len(times), period), 0.0
    found = np.pad(periods[peaks[clear]], 1, "edge")
    found = np.median([found[:-2], found[1:-1], found[2:]], 0)
    return np.interp(times, starts[clear] + width / 2, found), float(np.median(heights))


def _times(frames: np.ndarray, fps: float) -> np.ndarray:
    """Frame numbers from 0, with long gaps shortened so that they cost no memory."""
    if frames[-1] - frames[0] < len(frames) + fps:
        return frames - frames[0]
    return np.r_[0, np.minimum(np.diff(frames), int(fps)).cumsum()]


def _signals(cues: np.ndarray, times: np.ndarray) -> np.ndarray:
    """(2, time) complex: the step and the sway, less their means, and zero in gaps."""
    points = np.ascontiguousarray(cues[:, STEP.start : SWAY.stop]).view(np.complex64).T
    signals = np.zeros((2, times[-1] + 1), np.complex64)
    signals[:, times] = points - points.sum(1, keepdims=True) / len(times)
    return signals


def _spectrum(signals: np.ndarray, count: int, fps: float) -> Spectrum:
    size = 1 << (PADDING * max(signals.shape[-1], 64) - 1).bit_length()
    step, sway = np.square(np.abs(np.fft.fft(signals, size)) / count)
    # Bin k of the step is half a bin of the cycle. A step takes two frames at least.
    bins = np.arange(
        int(2 * size / (SLOWEST_S * fps)) + 1, min(int(2 * size / (SHORTEST_S * fps)), size // 2)
    )
    halves = bins // 2
    return Spectrum(
        2 * size / bins, step[..., bins] - step[..., -bins] + sway[..., halves] - sway[..., -halves]
    )
