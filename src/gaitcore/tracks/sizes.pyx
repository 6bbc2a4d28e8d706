# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Compare each frame's figure in size with the picture, and with its neighbours."""

from libc.stdint cimport int64_t

import numpy as np

cdef enum:
    NEIGHBOURS = 5  # on each side

# Neighbouring frames of one walker differ by less, as a share of their height and of their area.
cdef float HEIGHT_TOLERANCE = 0.15, AREA_TOLERANCE = 0.5


def clear_of_edges(const double[:, :] boxes, const int64_t[:, :] sizes):
    """(n,) bool: which `boxes` (n, 4) touch no edge of their pictures, whose widths and heights are `sizes`."""
    if boxes.shape[1] != 4 or sizes.shape[1] != 2 or len(boxes) != len(sizes):
        raise ValueError("each box must have four edges, and a picture's width and height")
    result = np.empty(len(boxes), bool)
    cdef unsigned char[::1] clear = result
    cdef Py_ssize_t i
    for i in range(len(boxes)):
        clear[i] = 0 < boxes[i, 0] and 0 < boxes[i, 1] and boxes[i, 2] < sizes[i, 0] and boxes[i, 3] < sizes[i, 1]
    return result


def usual_in_size(const double[:] heights, const double[:] areas):
    """(n,) bool: which figures have about their neighbours' median height and aligned area.

    Aligned area is independent of distance, and gives away a half body that was scaled up to fill a crop.
    """
    cdef Py_ssize_t count = min(len(heights), len(areas)), i
    cdef float[:, ::1] sizes = np.empty((2, count + 2 * NEIGHBOURS), np.float32)
    result = np.empty(count, bool)
    cdef unsigned char[::1] usual = result
    for i in range(count + 2 * NEIGHBOURS if count else 0):
        row = min(max(i - NEIGHBOURS, 0), count - 1)
        sizes[0, i], sizes[1, i] = heights[row], areas[row] / (heights[row] * heights[row])
    for i in range(count):
        usual[i] = is_usual(&sizes[0, i], HEIGHT_TOLERANCE) and is_usual(&sizes[1, i], AREA_TOLERANCE)
    return result


cdef inline bint is_usual(const float* window, float tolerance) noexcept:
    """Whether the middle value is within `tolerance` of the median: so it is, unless most lie to one side."""
    cdef int smaller = 0, larger = 0, i
    cdef float own = window[NEIGHBOURS]
    for i in range(2 * NEIGHBOURS + 1):
        smaller += own - window[i] > tolerance * window[i]
        larger += window[i] - own > tolerance * window[i]
    return smaller <= NEIGHBOURS and larger <= NEIGHBOURS
