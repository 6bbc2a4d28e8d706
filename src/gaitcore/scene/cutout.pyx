# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""A person's mask. Each is measured, compared and painted in every frame, which is why it is compiled."""

cimport cython
from libc.stdint cimport int64_t, uint8_t

import cv2
import numpy as np

from gaitcore.scene.boxes import Box


@cython.final
cdef class Cutout:
    """A mask of 0 and 255, cut tightly around its `pixels`, whose corner lies at (`left`, `top`)."""

    cdef readonly object pixels, box
    cdef readonly Py_ssize_t left, top
    cdef const uint8_t[:, ::1] _rows
    cdef Py_ssize_t _right, _bottom

    def __init__(self, pixels, Py_ssize_t left, Py_ssize_t top):
        self._rows = self.pixels = np.ascontiguousarray(pixels)
        self.left, self.top = left, top
        self._right, self._bottom = left + self._rows.shape[1], top + self._rows.shape[0]
        self.box = Box(left, top, self._right, self._bottom)

    def __reduce__(self):
        return Cutout, (self.pixels, self.left, self.top)

    @staticmethod
    def of(mask, Py_ssize_t left=0, Py_ssize_t top=0):
        """From a uint8 `mask` whose corner lies at (left, top)."""
        x, y, width, height = cv2.boundingRect(mask)
        return Cutout(mask[y : y + height, x : x + width], left + x, top + y)

    @property
    def area(self):
        """Where it lies in the picture."""
        return slice(self.top, self._bottom), slice(self.left, self._right)

    @property
    def count(self):
        """How many pixels it holds."""
        return self.shared(self)

    @property
    def middle(self):
        """The x of its barycentre in the picture; NaN if it is empty."""
        cdef Py_ssize_t y, x
        cdef int64_t count = 0, moment = 0
        cdef int[::1] columns = np.zeros(self._rows.shape[1], np.intc)
        for y in range(self._rows.shape[0]):
            for x in range(self._rows.shape[1]):
                columns[x] += self._rows[y, x] != 0
        for x in range(self._rows.shape[1]):
            count, moment = count + columns[x], moment + x * columns[x]
        return self.left + 0.5 + <double>moment / count

    def shared(self, Cutout other not None):
        """How many pixels both hold."""
        cdef Py_ssize_t left = max(self.left, other.left), width = min(self._right, other._right) - left, y
        cdef int64_t count = 0
        for y in range(max(self.top, other.top), min(self._bottom, other._bottom)):
            count += in_both(
                &self._rows[y - self.top, left - self.left], &other._rows[y - other.top, left - other.left], width
            )
        return count

    def paint(self, uint8_t[:, ::1] mask):
        """Add it to a `mask` of the picture."""
        cdef Py_ssize_t left = max(self.left, 0), width = min(self._right, mask.shape[1]) - left, y
        for y in range(max(self.top, 0), min(self._bottom, mask.shape[0])):
            add(&self._rows[y - self.top, left - self.left], &mask[y, left], width)


cdef inline int in_both(const uint8_t* one, const uint8_t* other, Py_ssize_t width) noexcept:
    cdef int count = 0
    cdef Py_ssize_t x
    for x in range(width):
        count += (one[x] & other[x]) != 0
    return count


cdef inline void add(const uint8_t* row, uint8_t* to, Py_ssize_t width) noexcept:
    cdef Py_ssize_t x
    for x in range(width):
        to[x] |= row[x]
