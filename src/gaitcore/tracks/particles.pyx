# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The particle filter that follows one person, in an image or in a rig's volume.

Each frame: `predict`, then any of the `weigh` methods, then `update`. The motion model is constant
velocity with Gaussian noise, and resampling is systematic.
"""

from libc.math cimport exp, sqrt, INFINITY
from libc.stdint cimport uint64_t

import numpy as np

from gaitcore.base.errors import ArrayError
from gaitcore.kernels.arrays import contiguous


cdef class ParticleFilter:
    """`count` guesses at a position of any number of axes, and at its velocity per step.

    They start within `spread` of `position`, and within `speed_spread` of rest (standard deviations).
    """

    cdef double[:, :, ::1] state, spare  # (position or velocity, particle, axis)
    cdef double[::1] scores
    cdef Py_ssize_t count, axes
    cdef uint64_t random
    cdef readonly tuple position, velocity

    def __init__(self, position, double spread, double speed_spread, Py_ssize_t count=128, uint64_t seed=0):
        self.position = tuple(map(float, position))
        self.count, self.axes, self.random = count, len(self.position), seed
        if count < 1 or self.axes < 1:
            raise ArrayError("a particle filter needs at least one particle and one axis")
        self.velocity = (0.0,) * self.axes
        self.state = np.repeat([[self.position], [self.velocity]], count, axis=1)
        self.spare = np.empty_like(self.state)
        self.scores = np.zeros(count)
        self.predict(spread, speed_spread, 0)

    @property
    def particles(self):
        """A copy of the particles' positions, (count, axes)."""
        return np.array(self.state[0])

    def predict(self, double noise, double speed_noise, double steps=1):
        """Move `steps` ahead, shaking positions by `noise` and velocities by `speed_noise`."""
        cdef Py_ssize_t i, axis
        for i in range(self.count):
            for axis in range(self.axes):
                self.state[1, i, axis] += speed_noise * self.normal()
                self.state[0, i, axis] += steps * self.state[1, i, axis] + noise * self.normal()
        self.position = tuple([p + steps * v for p, v in zip(self.position, self.velocity)])

    def weigh(self, log_likelihoods):
        """Weigh by any observation: one log-likelihood for each of `particles`."""
        cdef const double[::1] values = contiguous(log_likelihoods, np.float64, "log_likelihoods")
        cdef Py_ssize_t i
        if values.shape[0] != self.count:
            raise ArrayError(f"{values.shape[0]} log-likelihoods for {self.count} particles")
        for i in range(self.count):
            self.scores[i] += values[i]

    def weigh_near(self, position, double spread):
        """Weigh by a measured position, whose error has the standard deviation `spread`."""
        cdef Py_ssize_t i, axis
        cdef double target, error
        for axis in range(self.axes):
            target = position[axis]
            for i in range(self.count):
                error = (self.state[0, i, axis] - target) / spread
                self.scores[i] -= error * error / 2

    def weigh_points(self, points, double radius, double sharpness):
        """Weigh by a sparse sample (n, axes) of the occupied space.

        A particle's mass is the sum of 1 − (distance / radius)² over the points within `radius`. The
        heaviest particle scores `sharpness`, and the others in proportion. Returns the heaviest's mass.
        """
        cdef const double[:, ::1] cloud = contiguous(points, np.float64, "points")
        cdef double[::1] masses = np.zeros(self.count)
        cdef Py_ssize_t i, j, axis
        cdef double gap, nearness, most = 0, scale = 1 / (radius * radius)
        if cloud.shape[1] != self.axes:
            raise ArrayError(f"points have {cloud.shape[1]} axes, and the filter has {self.axes}")
        with nogil:
            for i in range(self.count):
                for j in range(cloud.shape[0]):
                    nearness = 1
                    for axis in range(self.axes):
                        gap = cloud[j, axis] - self.state[0, i, axis]
                        nearness -= gap * gap * scale
                    masses[i] += max(nearness, 0.0)
                most = max(most, masses[i])
            for i in range(self.count if most > 0 else 0):
                self.scores[i] += sharpness * masses[i] / most
        return most

    def update(self):
        """Set `position` and `velocity` to the weighted means, and draw the particles anew by weight."""
        cdef Py_ssize_t i, axis, part, source = 0
        cdef double best = -INFINITY, total = 0, reached, mark
        for i in range(self.count):
            best = max(best, self.scores[i])
        for i in range(self.count):
            self.scores[i] = exp(self.scores[i] - best) if best > -INFINITY else 1
            total += self.scores[i]
        self.position, self.velocity = self.mean(0, total), self.mean(1, total)
        mark, reached = self.uniform(), self.scores[0]
        for i in range(self.count):
            while reached < (i + mark) * total / self.count and source < self.count - 1:
                source += 1
                reached += self.scores[source]
            for part in range(2):
                for axis in range(self.axes):
                    self.spare[part, i, axis] = self.state[part, source, axis]
        self.state, self.spare = self.spare, self.state
        self.scores[:] = 0

    cdef tuple mean(self, Py_ssize_t part, double total):
        cdef Py_ssize_t i, axis
        cdef double value
        means = []
        for axis in range(self.axes):
            value = 0
            for i in range(self.count):
                value += self.scores[i] * self.state[part, i, axis]
            means.append(value / total)
        return tuple(means)

    cdef inline uint64_t bits(self) noexcept nogil:
        """SplitMix64. A NumPy generator would cost more to call than the whole step takes."""
        self.random += 0x9E3779B97F4A7C15ULL
        cdef uint64_t z = (self.random ^ (self.random >> 30)) * 0xBF58476D1CE4E5B9ULL
        z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
        return z ^ (z >> 31)

    cdef inline double uniform(self) noexcept nogil:
        return (self.bits() >> 11) / 9007199254740992.0

    cdef inline double normal(self) noexcept nogil:
        """The sum of four uniform numbers, scaled to unit variance: near enough to Gaussian."""
        cdef uint64_t z = self.bits()
        cdef double total = (z & 65535) + (z >> 16 & 65535) + (z >> 32 & 65535) + (z >> 48)
        return (total / 65535 - 2) * sqrt(3.0)
