# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The tracker's observation model: how well a place in a frame matches a person's shape and colours."""

from libc.math cimport fabs
from libc.stdint cimport uint8_t
from libc.stdlib cimport abs

import numpy as np

from gaitcore.base.errors import ArrayError

cdef enum:
    COLUMNS = 7
    ROWS = 16
    # What a cell of the body scores: on foreground of its own colour, less up to UNLIKE for the difference
    # summed over the channels; behind someone else; and on background.
    PERFECT = 170
    UNLIKE = 120
    HIDDEN = 42
    ON_BACKGROUND = -85
# The grid is this wide, as a share of the person's height.
cdef double WIDTH = 0.42
# Cells that are foreground less often than this are skipped.
cdef double SELDOM = 0.2


cdef class Appearance:
    """A grid over one person. Each cell knows how often it is foreground, and its colour then."""

    cdef float filled[ROWS][COLUMNS]
    cdef float colours[ROWS][COLUMNS][3]

    def learn(self, const uint8_t[:, :, ::1] frame, cutout, double x, double y, double height, float rate):
        """Move the share `rate` of the way to the person of `height` whose middle is at (x, y)."""
        cdef const uint8_t[:, :] mask = cutout.pixels
        cdef int left = cutout.left, top = cutout.top, row, column, channel, u, v
        cdef float share
        check_inside(frame, mask, left, top)
        for row in range(ROWS):
            v = <int>(y + row_offset(row, height))
            for column in range(COLUMNS):
                u = <int>(x + column_offset(column, height))
                self.filled[row][column] *= 1 - rate
                if holds(mask, u - left, v - top):
                    self.filled[row][column] += rate
                    share = rate / self.filled[row][column]
                    for channel in range(3):
                        self.colours[row][column][channel] *= 1 - share
                        self.colours[row][column][channel] += share * frame[v, u, channel]

    def colour_distance(self, const uint8_t[:, :, ::1] frame, cutout, double x, double y, double height):
        """The mean difference in grey levels from that person, row by row, so that pose matters little."""
        cdef const uint8_t[:, :] mask = cutout.pixels
        cdef int left = cutout.left, top = cutout.top, row, column, channel, u, v
        cdef float seen[3]
        cdef float known[3]
        cdef float count, filled, weight, total = 0, weights = 0
        check_inside(frame, mask, left, top)
        for row in range(ROWS):
            v = <int>(y + row_offset(row, height))
            count = filled = seen[0] = seen[1] = seen[2] = known[0] = known[1] = known[2] = 0
            for column in range(COLUMNS):
                u = <int>(x + column_offset(column, height))
                filled += self.filled[row][column]
                for channel in range(3):
                    known[channel] += self.filled[row][column] * self.colours[row][column][channel]
                if holds(mask, u - left, v - top):
                    count += 1
                    for channel in range(3):
                        seen[channel] += frame[v, u, channel]
            weight = min(count, filled)
            if weight > SELDOM:
                weights += 3 * weight
                for channel in range(3):
                    total += weight * fabs(seen[channel] / count - known[channel] / filled)
        return total / weights if weights else 0.0

    def match(
        self, const uint8_t[:, :, ::1] frame, const uint8_t[:, ::1] mask, const uint8_t[:, ::1] taken,
        const double[:, ::1] places, float height,
    ):
        """A score of at most 1 for each (x, y) in `places`. Pixels set in `taken` show someone else."""
        check(frame, mask)
        check(frame, taken)
        if places.shape[1] != 2:
            raise ArrayError("places must be rows of x and y")
        result = np.zeros(places.shape[0])
        cdef double[::1] scores = result
        cdef int row, column, u, v, unlike, value, blue, green, red
        cdef Py_ssize_t i
        cdef double across, down, weight, total = 1e-6
        cdef const uint8_t* pixel
        for row in range(ROWS):
            for column in range(COLUMNS):
                weight = self.filled[row][column]
                if weight < SELDOM:
                    continue
                total += weight
                across, down = column_offset(column, height), row_offset(row, height)
                blue = <int>self.colours[row][column][0]
                green = <int>self.colours[row][column][1]
                red = <int>self.colours[row][column][2]
                for i in range(places.shape[0]):
                    u, v = <int>(places[i, 0] + across), <int>(places[i, 1] + down)
                    if 0 <= v < mask.shape[0] and 0 <= u < mask.shape[1]:
                        # Arithmetic, not branches: which case holds is a coin toss along the outline.
                        pixel = &frame[v, u, 0]
                        unlike = abs(pixel[0] - blue) + abs(pixel[1] - green) + abs(pixel[2] - red)
                        value = PERFECT - min(unlike, <int>UNLIKE)
                        value += (taken[v, u] != 0) * (HIDDEN - value)
                        value += (mask[v, u] == 0) * (ON_BACKGROUND - value)
                        scores[i] += weight * value
        for i in range(places.shape[0]):
            scores[i] /= PERFECT * total
        return result


cdef inline double row_offset(int row, double height) noexcept:
    return height * ((row + 0.5) / <double>ROWS - 0.5)


cdef inline double column_offset(int column, double height) noexcept:
    return height * WIDTH * ((column + 0.5) / <double>COLUMNS - 0.5)


cdef inline bint holds(const uint8_t[:, :] mask, int x, int y) noexcept:
    return 0 <= y < mask.shape[0] and 0 <= x < mask.shape[1] and mask[y, x]


cdef check_inside(const uint8_t[:, :, ::1] frame, const uint8_t[:, :] mask, int left, int top):
    if (
        frame.shape[2] != 3 or min(left, top) < 0
        or top + mask.shape[0] > frame.shape[0] or left + mask.shape[1] > frame.shape[1]
    ):
        raise ArrayError("the frame must have three channels, and hold the person's mask")


cdef check(const uint8_t[:, :, ::1] frame, const uint8_t[:, ::1] mask):
    if frame.shape[2] != 3 or frame.shape[0] != mask.shape[0] or frame.shape[1] != mask.shape[1]:
        raise ArrayError("the frame must have three channels, and the size of its mask")
