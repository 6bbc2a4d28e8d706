# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Score each period by how far the NAC stands there above the curve a quarter of a cycle to either side."""

from libc.math cimport NAN, isnan

import numpy as np

# One step alone tells the period only if it stands out this much, as it does from the side.
cdef double CLEAR_STEP = 0.3
# A peak spans a tenth of a period to each side, which is this many of the periods that are tried.
cdef Py_ssize_t NEAR = 13


def best_peak(const double[::1] curve, const double[::1] periods, const double[::1] prior):
    """The period, the heights of its step and of its cycle, and its score; None if nothing stands out.

    `curve` is the NAC at lags of 0, 1, 2..., and 0 where no pair of frames has that lag. Each of the rising
    `periods` has a `prior`, which chooses the peak and does not shift it.
    """
    cdef Py_ssize_t count = min(len(periods), len(prior)), known = 0, last = -1, best = 0, lag, i
    cdef double[:, ::1] scratch = np.empty((4, max(count, len(curve), 1)))
    cdef double *filled = &scratch[0, 0]
    cdef double *steps = &scratch[1, 0]
    cdef double *cycles = &scratch[2, 0]
    cdef double *scores = &scratch[3, 0]
    cdef double quarter, half, late, whole, beyond, highest = 0, total = 0, weighted = 0, weight
    for lag in range(len(curve)):
        if curve[lag]:
            for i in range(last + 1, lag + 1):
                filled[i] = curve[lag] + (0 if last < 0 else (curve[last] - curve[lag]) * (lag - i) / (lag - last))
            known, last = known + 1, lag
    if known < 3 or not count:
        return None

    for i in range(count):
        quarter, half = at(filled, last, 0.25 * periods[i]), at(filled, last, 0.5 * periods[i])
        late, whole = at(filled, last, 0.75 * periods[i]), at(filled, last, periods[i])
        beyond = at(filled, last, 1.25 * periods[i])
        steps[i] = half - (quarter + (quarter if isnan(late) else late)) / 2
        cycles[i] = whole - (late + (late if isnan(beyond) else beyond)) / 2
        if isnan(cycles[i]):
            scores[i] = steps[i] if steps[i] > CLEAR_STEP else 0
        else:
            scores[i] = cycles[i] + max(steps[i], 0)
        if scores[i] * prior[i] > scores[best] * prior[best]:
            best = i
    if scores[best] <= 0:
        return None

    for i in range(max(best - NEAR, 0), min(best + NEAR + 1, count)):
        highest = max(highest, scores[i])
    for i in range(max(best - NEAR, 0), min(best + NEAR + 1, count)):
        weight = max(scores[i] - 0.9 * highest, 0)
        total, weighted = total + weight, weighted + weight * periods[i]
    return weighted / total, steps[best], cycles[best], scores[best]


cdef inline double at(const double* values, Py_ssize_t last, double lag) noexcept:
    """Linear interpolation, and NaN beyond the `last` value."""
    if not 0 <= lag <= last:
        return NAN
    cdef Py_ssize_t below = min(<Py_ssize_t>lag, last - 1)
    return values[below] + (lag - below) * (values[below + 1] - values[below])
