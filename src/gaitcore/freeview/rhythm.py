"""The period from moment to moment, and slow motion, from the phase that each frame shows.

The NAC compares whole silhouettes a cycle apart. That fails when the view turns within the cycle, and in
a clip of one cycle. The phases of `cues` circle once a step from any view, so their spectrum has one
peak. Turning and gesturing move them to and fro, which gives as much power at -f as at f, so only the
difference counts.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from gaitcore.freeview.cues import STEP, SWAY
from gaitcore.freeview.period import BRISKEST_S, LONGEST_S, TYPICAL_S, Period, find_period

# The cycles that are searched: from a walk that is played three times faster to one eight times slower.
SHORTEST_S, SLOWEST_S = 0.33, 12.0
# Amplitudes of the phases' circle: a side view gives 0.8, a front view 0.15, and noise 0.05.
FAINT, CLEAR = 0.1, 0.3
# An amplitude that holds through most of a long walk is clear from this size.
LASTING = 0.18
# The spectrum overrules the NAC if its peak has this many times the power at the NAC's period.
OVERRULING = 2.0
# Slow motion must have this many times the power of all ordinary periods together.
SLOW_POWER = 2.0
# The NAC confirms a period only in a walk of so many cycles, and with a peak of this strength.
CONFIRMING_CYCLES, CONFIRMING_STRENGTH = 1.3, 0.15
# A local period is measured over this many cycles, in walks of at least that many.
WINDOW_CYCLES, LOCAL_CYCLES = 3, 4.5
# The spread, on a log scale, of the prior that keeps a local period near the whole walk's.
PACE_SPREAD = 0.5
# A period this many times longer or shorter than the typical one is unusual.
UNUSUAL_PACE = 1.25
PADDING = 6  # a spectrum is sampled this many times more finely than its resolution


class Spectrum(NamedTuple):
    """Of one stretch of frames, or of several."""

    periods: np.ndarray  # (k,) frames per cycle, falling
    power: np.ndarray  # (..., k): the squared amplitude of the circling; negative if time runs backwards


class Rhythm(NamedTuple):
    period: float  # frames per cycle of two steps, in most of the walk
    periods: np.ndarray  # (n,): around each frame
    support: float  # how well the NAC and the phases together confirm it; 1 is enough
    stepping: bool  # whether the phases alone show steps; from the front they may not
    nac: np.ndarray  # at lags of 0, 1, 2... frames


def steady_rhythm(found: Period, cues: np.ndarray, fps: float) -> Rhythm | None:
    """The rhythm of a short walk at a usual pace, if the phases plainly agree with what the NAC `found`.

    Most walks are such, and need no spectrum.
    """
    period, strength, curve = found
    usual = 1 / UNUSUAL_PACE < period / (TYPICAL_S * fps) < UNUSUAL_PACE
    if not (usual and CONFIRMING_CYCLES * max(period, TYPICAL_S * fps) < len(cues) < LOCAL_CYCLES * period):
        return None
    steps = cues[:, STEP].view(np.complex64)[:, 0]
    advance = complex(np.vdot(steps[:-1], steps[1:])) / len(steps)
    expected = 4 * math.pi / period
    if (
        strength < CONFIRMING_STRENGTH
        or abs(advance) < CLEAR**2
        or abs(cmath.phase(advance) / expected - 1) > 0.25
    ):
        return None
    return Rhythm(period, np.full(len(cues), period), 1 + strength / CONFIRMING_STRENGTH, True, curve)


def phase_spectrum(cues: np.ndarray, frames: np.ndarray, fps: float) -> Spectrum:
    """The spectrum of a whole walk, whose rows of `cues` have the numbers `frames`."""
    return _spectrum(_signals(cues, _times(frames, fps)), len(frames), fps)


def slowdown(spectrum: Spectrum, bits: np.ndarray, frames: np.ndarray, fps: float) -> float:
    """How many times slower than a typical walk a recording in slow motion runs; 1 for any other."""
    count = np.count_nonzero(spectrum.periods > LONGEST_S * fps)
    peak = int(spectrum.power.argmax())
    power, period = spectrum.power[peak], float(spectrum.periods[peak])
    if peak >= count or power < (FAINT / 2) ** 2 or period > 2.5 * len(frames):
        return 1.0
    if spectrum.power[:count].sum() < SLOW_POWER * spectrum.power[count:].clip(0).sum():
        return 1.0
    factor = period / (TYPICAL_S * fps)
    if power < CLEAR**2:
        slow, ordinary = (find_period(bits, frames, rate) for rate in (factor * fps, fps))
        return (
            factor
            if slow.strength > max(ordinary.strength, 2 * CONFIRMING_STRENGTH) and len(frames) > period
            else 1.0
        )
    return factor


def typical_pace_fps(spectrum: Spectrum, fps: float) -> float:
    """The frame rate at which a clearly brisk or slow walk would have the typical period; else `fps`."""
    peak = int(spectrum.power.argmax())
    rate = float(spectrum.periods[peak]) / TYPICAL_S
    unusual = max(rate / fps, fps / rate) > UNUSUAL_PACE and rate * TYPICAL_S < LONGEST_S * fps
    return rate if unusual and spectrum.power[peak] > FAINT**2 else fps


def find_rhythm(
    found: Period, frames: np.ndarray, fps: float, cues: np.ndarray, spectrum: Spectrum
) -> Rhythm:
    """Find the period of any walk, and how it changes.

    Parameters
    ----------
    found
        What the NAC gives.
    frames, cues
        The frames' rising numbers, and what `read_cues` gives for them.
    fps
        Frames in a second of the walker's time, so more than the file's in slow motion.
    spectrum
        Their `phase_spectrum`.

    Returns
    -------
    Rhythm
        With the typical period, and no `support`, if the frames show none.
    """
    period, strength, curve = found
    repeats = len(frames) > CONFIRMING_CYCLES * max(period, TYPICAL_S * fps)
    first = np.count_nonzero(spectrum.periods > 1.1 * LONGEST_S * fps)
    periods, power = spectrum.periods[first:], spectrum.power[first:]
    peak, at_period = int(power.argmax()), abs(float(power[np.abs(periods - period).argmin()]))
    # A clip of about one cycle leaves the NAC little to compare, and there any peak is better.
    least = CLEAR if periods[peak] < BRISKEST_S * fps else min(max(FAINT, 1.3 * repeats * strength), CLEAR)
    if power[peak] > max((OVERRULING if repeats else 1) * at_period, least**2):
        strength *= abs(periods[peak] / period - 1) < 0.1
        period, at_period = float(periods[peak]), float(power[peak])
    local, support = np.full(len(frames), period), math.sqrt(at_period) / CLEAR
    if len(frames) >= LOCAL_CYCLES * period:
        local, local_power = _local_periods(cues, _times(frames, fps), fps, period)
        period = _snapped(float(np.median(local)), period)
        support = max(support, math.sqrt(local_power) / LASTING)
    stepping = support * CLEAR > LASTING
    return Rhythm(period, local, support + repeats * strength / CONFIRMING_STRENGTH, stepping, curve)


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
    power = np.square(np.abs(np.fft.fft(signals, size)) / count)
    step, sway = power[..., 1:] - power[..., :0:-1]  # from bin 1
    # A step takes two frames at least, and has twice the frequency of the sway.
    first, stop = int(2 * size / (SLOWEST_S * fps)) + 1, min(int(2 * size / (SHORTEST_S * fps)), size // 2)
    bins = np.arange(first, stop)
    return Spectrum(2 * size / bins, step[..., first - 1 : stop - 1] + sway.take((bins - 1) // 2, -1))
