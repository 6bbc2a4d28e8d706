# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Statistics of each row of the outline, before and after a frame. In NumPy they take ten times as long."""

from libc.math cimport sqrt
from libc.stdint cimport uint64_t
from libc.string cimport memset

import numpy as np

from gaitcore.base.errors import ArrayError

cdef extern from *:
    int lowest_bit "__builtin_ctzll"(uint64_t)
    int leading_zeros "__builtin_clzll"(uint64_t)

cdef enum:
    SIDE = 64
    # The left edge, the right edge and the width; then the changed pixels, and three times the runs.
    EXTENTS = 3
    SERIES = 5
    # The frames on each side that are read one by one; four means and two spreads follow them.
    NEAREST = 3
    SLOTS = 2 * NEAREST + 6

NEAREST_FRAMES = NEAREST


def row_statistics(const uint64_t[:, :] bits, Py_ssize_t at, Py_ssize_t step):
    """Describe the aligned frames `bits` (n, 64) around the frame `at`, which is not the first.

    Gives each row's statistics (60, 64), and its mean extents (3, 64), which are taken off them. For each
    series they are: the nearest frames; twice the means before, after, and within `step` frames before and
    after; and the standard deviations before and after.
    """
    cdef Py_ssize_t count = bits.shape[0], kind, frame, y, slot
    if bits.shape[1] != SIDE or not 0 < at < count or step < 1:
        raise ArrayError(f"frame {at} must have a frame before it among {count} aligned ones")
    slots_array = np.empty((SERIES * SLOTS, SIDE), np.float32)
    means_array = np.empty((EXTENTS, SIDE), np.float32)
    cdef float[:, ::1] slots = slots_array, means = means_array
    cdef float[:, :, ::1] series = np.empty((SERIES, count, SIDE), np.float32)
    cdef uint64_t row
    for frame in range(count):
        for y in range(SIDE):
            row = bits[frame, y]
            series[0, frame, y] = lowest_bit(row) if row else SIDE // 2
            series[1, frame, y] = SIDE - leading_zeros(row) if row else SIDE // 2
            series[2, frame, y] = set_bits(row)
            series[3, frame, y] = set_bits(row ^ bits[frame - 1 if frame else 1, y])
            series[4, frame, y] = 3 * set_bits(row & ~(row << 1))
    for kind in range(EXTENTS):
        average(&series[kind, 0, 0], 0, count, 1, &means[kind, 0])
        for frame in range(count):
            for y in range(SIDE):
                series[kind, frame, y] -= means[kind, y]
    for kind in range(SERIES):
        for slot in range(2 * NEAREST):
            frame = min(max(at - NEAREST + slot, 0), count - 1)
            average(&series[kind, 0, 0], frame, frame + 1, 1, &slots[kind * SLOTS + slot, 0])
        slot = kind * SLOTS + 2 * NEAREST
        average(&series[kind, 0, 0], 0, at, 2, &slots[slot, 0])
        average(&series[kind, 0, 0], at, count, 2, &slots[slot + 1, 0])
        average(&series[kind, 0, 0], max(at - step, 0), at, 2, &slots[slot + 2, 0])
        average(&series[kind, 0, 0], at, min(at + step, count), 2, &slots[slot + 3, 0])
        spread(&series[kind, 0, 0], 0, at, &slots[slot + 4, 0])
        spread(&series[kind, 0, 0], at, count, &slots[slot + 5, 0])
    return slots_array, means_array


cdef inline int set_bits(uint64_t word) noexcept:
    # The oldest x86 CPUs have no instruction for it, so the compiler's built-in would be a call.
    word -= word >> 1 & 0x5555555555555555ULL
    word = (word & 0x3333333333333333ULL) + (word >> 2 & 0x3333333333333333ULL)
    return ((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0fULL) * 0x0101010101010101ULL >> 56


cdef void average(const float* series, Py_ssize_t start, Py_ssize_t stop, float times, float* out) noexcept:
    cdef float[SIDE] sums
    cdef Py_ssize_t frame, y
    memset(sums, 0, sizeof(sums))
    for frame in range(start, stop):
        for y in range(SIDE):
            sums[y] += series[frame * SIDE + y]
    for y in range(SIDE):
        out[y] = times * sums[y] / (stop - start)


cdef void spread(const float* series, Py_ssize_t start, Py_ssize_t stop, float* out) noexcept:
    cdef float[SIDE] means, squares
    cdef Py_ssize_t frame, y
    cdef float deviation
    average(series, start, stop, 1, means)
    memset(squares, 0, sizeof(squares))
    for frame in range(start, stop):
        for y in range(SIDE):
            deviation = series[frame * SIDE + y] - means[y]
            squares[y] += deviation * deviation
    for y in range(SIDE):
        out[y] = sqrt(squares[y] / (stop - start))
