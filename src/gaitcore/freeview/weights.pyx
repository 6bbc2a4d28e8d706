# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Weights for knots and for frames. In NumPy, the calls would outlast the arithmetic."""

from libc.math cimport fabs, floor
from libc.stdint cimport int64_t

import numpy as np


def hat_weights(const double[:] places, double spacing, Py_ssize_t knots):
    """(n, knots) float32 weights that interpolate at `places` between knots that lie `spacing` apart."""
    result = np.empty((len(places), knots), np.float32)
    cdef float[:, ::1] weights = result
    cdef Py_ssize_t row, knot
    for row in range(len(places)):
        for knot in range(knots):
            weights[row, knot] = max(1 - fabs(places[row] / spacing - knot), 0)
    return result


def phase_shares(const int64_t[:] frames, double period):
    """(1, n) float32 weights that sum to 1. The rising `frames` that lie at one phase share one weight."""
    cdef Py_ssize_t count = len(frames), i
    cdef double total = 0, others
    result = np.empty((1, count), np.float32)
    cdef float[:, ::1] weights = result
    for i in range(count):
        others = cycles(frames[i] - frames[0], period) + cycles(frames[count - 1] - frames[i], period)
        weights[0, i] = 1 / (others + 1)
        total += weights[0, i]
    for i in range(count):
        weights[0, i] /= total
    return result


cdef inline double cycles(double frames, double period) noexcept:
    return floor(frames / period)
