# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
# distutils: extra_compile_args = -O3
"""How unlike two grey pictures are. Registration asks dozens of times a frame."""

from libc.stdint cimport int64_t, uint8_t, uint32_t


def capped_difference(const uint8_t[:, :] one, const uint8_t[:, :] other, uint8_t cap):
    """The mean absolute difference of their pixels, in which none counts for more than `cap`."""
    cdef Py_ssize_t height = one.shape[0], width = one.shape[1], y
    cdef int64_t total = 0
    if other.shape[0] != height or other.shape[1] != width:
        raise ValueError("the pictures must have one size")
    if width > 1 and not one.strides[1] == other.strides[1] == 1:
        raise ValueError("the pictures' rows must be contiguous")
    with nogil:
        for y in range(height):
            total += row_difference(&one[y, 0], &other[y, 0], width, cap)
    return <double>total / max(height * width, 1)


cdef inline uint32_t row_difference(
    const uint8_t* one, const uint8_t* other, Py_ssize_t width, uint8_t cap
) noexcept nogil:
    cdef uint32_t total = 0
    cdef uint8_t high, low, difference
    cdef Py_ssize_t x
    for x in range(width):
        high, low = max(one[x], other[x]), min(one[x], other[x])
        difference = high - low
        difference = min(difference, cap)
        total += difference
    return total
