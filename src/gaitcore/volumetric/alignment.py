"""Move each frame's volume to the walker's own axes (Eq. 1): X forwards, Y to the left, Z up from the floor.

The paper takes the heading from a Kalman filter, which lags behind every turn. A template is made after
the fact, so a backward pass (Rauch-Tung-Striebel) removes the lag. Heights are not centred: they name people.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from gaitcore.volumetric.tracking import Person

SWAY_M = 0.025  # how far a trunk's centroid strays from the line of the walk
# The process noise: how freely the velocity changes. Less would cut corners, and more follow the sway.
TURN_M_S2 = 0.15


def smooth_path(positions: np.ndarray, times_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The smoothed positions (n, 2) and velocities (n, 2) of a measured path."""
    kalman = cv2.KalmanFilter(4, 2, 0, cv2.CV_64F)
    kalman.measurementMatrix, kalman.measurementNoiseCov = np.eye(2, 4), np.eye(2) * SWAY_M**2
    kalman.statePost, kalman.errorCovPost = np.r_[positions[0], 0, 0][:, None], np.eye(4) * 4.0
    identity, integration = np.eye(4), np.eye(4, k=2)
    steps = []
    for position, seconds in zip(positions, np.diff(times_s, prepend=times_s[0]), strict=True):
        kalman.transitionMatrix = transition = identity + seconds * integration
        kalman.processNoiseCov = TURN_M_S2**2 * seconds * (integration.T @ integration)
        cross_covariance = kalman.errorCovPost @ transition.T
        predicted = kalman.predict().copy()
        steps.append(
            (
                cross_covariance,
                kalman.errorCovPre.copy(),
                predicted,
                kalman.correct(position[:, None].copy()).copy(),
            )
        )
    cross_covariances, priors, predictions, states = map(np.array, zip(*steps, strict=True))
    gains = cross_covariances @ np.linalg.inv(priors)
    for i in range(len(states) - 1, 0, -1):
        states[i - 1] += gains[i] @ (states[i] - predictions[i])
    return states[:, :2, 0], states[:, 2:, 0]


def align(
    people: Sequence[Person], centres_m: np.ndarray, headings: np.ndarray, places_m: np.ndarray
) -> np.ndarray:
    """Each frame's packed columns (frames, places, words) at `places_m` (places, 2) in the walker's axes."""
    grid = people[0].grid
    offsets = (places_m @ [1, 1j] / grid.voxel_size_m).astype(np.complex64)
    half = int(np.abs(offsets).max()) + 2
    side = 2 * half + 1
    aligned = np.zeros((len(people), len(places_m), people[0].volume.bits.shape[1]), np.uint64)
    centres = (centres_m - grid.origin_m[:2]) / grid.voxel_size_m
    for frame, (person, centre, heading) in enumerate(
        zip(people, centres, np.radians(headings), strict=True)
    ):
        corner = np.rint(centre).astype(int) - half
        # Row 0 is the empty column. What lies outside the square lands on its rim, which is never read.
        rows = np.zeros(side * side, np.intp)
        rows[(person.volume.columns - corner).clip(0, side - 1) @ [side, 1]] = np.arange(
            1, len(person.volume.bits) + 1
        )
        wanted = offsets * np.complex64(np.exp(1j * heading)) + np.complex64(complex(*centre - corner))
        found = rows.take((np.rint(wanted.real) * side + np.rint(wanted.imag)).astype(np.intp))
        aligned[frame] = np.concatenate([aligned[frame, :1], person.volume.bits]).take(found, axis=0)
    return aligned
