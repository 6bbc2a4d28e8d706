# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Share values between evenly spaced knots. NumPy's calls would outlast the arithmetic."""

from libc.math cimport fabs

import numpy as np


def hat_weights(const double[:] places, double spacing, Py_ssize_t knots):
    """(n, knots) float32 weights that interpolate linearly at `places`, between knots `spacing` apart from 0."""
    result = np.empty((len(places), knots), np.float32)
    cdef float[:, ::1] weights = result
    cdef Py_ssize_t row, knot
    for row in range(len(places)):
        for knot in range(knots):
            weights[row, knot] = max(1 - fabs(places[row] / spacing - knot), 0)
    return result
