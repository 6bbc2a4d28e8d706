# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Fit a line to a path. In NumPy, the calls would take longer than the arithmetic."""

from libc.stdint cimport int64_t


def velocity(const double[:, :] path, const int64_t[:] frames):
    """The slopes of x and of y in `path` (n, 2), regressed on the `frames`' numbers."""
    cdef Py_ssize_t count = len(frames), i
    cdef double middle = 0, squares = 0, x = 0, y = 0, time
    if path.shape[0] != count or path.shape[1] != 2:
        raise ValueError("the path must have an x and a y for each frame")
    for i in range(count):
        middle += frames[i]
    for i in range(count):
        time = frames[i] - middle / count
        squares, x, y = squares + time * time, x + time * path[i, 0], y + time * path[i, 1]
    return x / (squares or 1), y / (squares or 1)
