# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The segmenter's eight input channels. In its graph, these steps would take a quarter of its time."""

from libc.math cimport fabsf
from libc.stdint cimport uint8_t

import numpy as np

from gaitcore.base.errors import ArrayError

cdef enum:
    UNIT = 32
    # Added to a crop's contrast, in grey levels, so that the noise of a blank wall is not amplified.
    CONTRAST_FLOOR = 6

LEVELS_PER_UNIT = UNIT


def input_channels(const uint8_t[:, :, :, ::1] crops, const uint8_t[:, :, :, ::1] plates):
    """From (n, height, width, 3) BGR crops of a frame and of its plate to (n, height, width, 8) uint8.

    The channels are the crop less its mean colour (3), the crop less the plate (3), and x and y from -1 to 1.
    The first six are divided by the crop's mean absolute deviation, so that dusk looks like noon, and the
    differences are clipped at 2. A value v is stored as 128 + v × LEVELS_PER_UNIT.
    """
    cdef Py_ssize_t count = crops.shape[0], height = crops.shape[1], width = crops.shape[2], n
    if crops.shape[3] != 3 or any([crops.shape[n] != plates.shape[n] for n in range(4)]):
        raise ArrayError("crops and plates must both have the shape (n, height, width, 3)")
    result = np.empty((count, height, width, 8), np.uint8)
    cdef uint8_t[:, :, :, ::1] out = result
    cdef uint8_t[::1] columns = bytearray(width)
    for n in range(width):
        columns[n] = stored((2 * n + 1) / <float>width - 1, 1)
    with nogil:
        for n in range(count if height * width else 0):
            fill(&crops[n, 0, 0, 0], &plates[n, 0, 0, 0], &columns[0], height, width, &out[n, 0, 0, 0])
    return result


cdef inline uint8_t stored(float value, float limit) noexcept nogil:
    return <uint8_t>min(128.5 + UNIT * min(max(value, -limit), limit), 255.0)


cdef void fill(
    const uint8_t* crop, const uint8_t* plate, const uint8_t* columns, Py_ssize_t height, Py_ssize_t width,
    uint8_t* out,
) noexcept nogil:
    cdef int counts[3][256]
    cdef uint8_t centred[3][256]
    cdef uint8_t differences[511]
    cdef float means[3]
    cdef float deviation = 0, samples = 0, gain
    cdef Py_ssize_t x, y, channel, level, blue, green, red
    cdef uint8_t row
    for channel in range(3):
        for level in range(256):
            counts[channel][level] = 0
    for y in range(0, height, 2):  # a quarter of the pixels give the same statistics
        for x in range(0, width, 2):
            samples += 1
            for channel in range(3):
                counts[channel][crop[3 * (y * width + x) + channel]] += 1
    for channel in range(3):
        y = 0
        for level in range(256):
            y += level * counts[channel][level]
        means[channel] = y / samples
        for level in range(256):
            deviation += counts[channel][level] * fabsf(level - means[channel])
    gain = 1 / (deviation / (3 * samples) + <float>CONTRAST_FLOOR)
    for channel in range(3):
        for level in range(256):
            centred[channel][level] = stored((level - means[channel]) * gain, 4)
    for level in range(511):
        differences[level] = stored((level - 255) * gain, 2)
    for y in range(height):
        row = stored((2 * y + 1) / <float>height - 1, 1)
        for x in range(width):
            blue, green, red = crop[0], crop[1], crop[2]  # a store might change them, for all that C knows
            out[0], out[1], out[2] = centred[0][blue], centred[1][green], centred[2][red]
            out[3] = differences[255 + blue - plate[0]]
            out[4] = differences[255 + green - plate[1]]
            out[5] = differences[255 + red - plate[2]]
            out[6], out[7] = columns[x], row
            crop, plate, out = crop + 3, plate + 3, out + 8
