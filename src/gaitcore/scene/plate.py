"""The plate: a picture of the scene with nobody in it, made from frames that may all hold people."""

from collections.abc import Sequence

import cv2
import numpy as np

from gaitcore.scene.images import SQUARE, enlarge, grey, halve, halvings, outlines, scaled
from gaitcore.scene.registration import detail, measure_shift, shifted

# The mixture model, and all that concerns the whole picture, work at no more than this many pixels.
COARSE_PIXELS = 30_000
# Pixels within this many grey levels show the same thing.
AGREEMENT = 16
# From a mean difference to nearly three standard deviations.
NOISE_MARGIN = 3.5
# What a pixel weighs inside a moving figure: one clear view outweighs all the others.
COVERED_WEIGHT = 0.01


def measure_gain(frame: np.ndarray, plate: np.ndarray) -> np.ndarray:
    """How much brighter than the plate each of the frame's channels is, (3,): the median ratio."""
    ratios = ((frame[::7, ::7] + np.float32(1)) / (plate[::7, ::7] + np.float32(1))).reshape(-1, 3)
    return np.partition(ratios, len(ratios) // 2, axis=0)[len(ratios) // 2].astype(float)


def noise_limit(frame: np.ndarray, plate: np.ndarray) -> np.ndarray:
    """For each pixel, a difference from the plate that noise like this frame's would seldom reach."""
    return cv2.convertScaleAbs(cv2.blur(grey(cv2.absdiff(frame, plate)), (3, 3)), alpha=NOISE_MARGIN)


def estimate_plate(samples: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's usual colour in BGR frames, and its `noise_limit`.

    The colour is a median over time, in which moving figures weigh little. Someone who walks at the camera
    never uncovers what is behind them, so that part is painted in from around it.
    """
    times = halvings(samples[0].shape, COARSE_PIXELS)
    frames = _registered(samples, times)
    small = np.array([grey(halve(frame, times)) for frame in frames])
    covered = _figures(small)
    usual = _weighted_median(small, np.where(covered, np.float32(COVERED_WEIGHT), np.float32(1)))
    total, count = np.zeros(frames[0].shape, np.float32), np.zeros(usual.shape, np.float32)
    for frame, coarse in zip(frames, small, strict=True):
        agrees = (cv2.absdiff(coarse, usual) <= AGREEMENT).view(np.uint8)
        cv2.accumulate(frame, total, enlarge(agrees, frame.shape))
        count += agrees
    plate = cv2.convertScaleAbs(total / enlarge(cv2.merge([count] * 3), total.shape))
    # The second calmest of four frames: passers-by do not count, and nor does one lucky frame.
    a, b, c, d = (noise_limit(frames[part * (len(frames) - 1) // 3], plate) for part in range(4))
    noise = np.minimum(
        np.maximum(np.minimum(a, b), np.minimum(c, d)), np.minimum(np.maximum(a, b), np.maximum(c, d))
    )
    if (hidden := covered.view(np.uint8).min(0)).any():
        painted = cv2.inpaint(halve(plate, times), hidden, 2, cv2.INPAINT_NS)
        cv2.copyTo(cv2.resize(painted, noise.shape[::-1]), enlarge(hidden, noise.shape), plate)
    noise[enlarge((2 * covered.sum(0) > len(covered)).view(np.uint8), noise.shape) > 0] = 0
    return plate, noise.clip(0, 2 * AGREEMENT)


def _registered(samples: Sequence[np.ndarray], times: int) -> list[np.ndarray]:
    """The samples at the first one's position and exposure, less those of a fade from black."""
    levels = [cv2.mean(sample[::8, ::8])[1] for sample in samples]
    lit = [sample for sample, level in zip(samples, levels, strict=True) if level >= np.median(levels) / 2]
    first, frames = halve(lit[0], times), []
    for sample in lit:
        coarse = halve(sample, times)
        gain = 1 / measure_gain(coarse, first)
        frame = scaled(sample, gain)
        frames.append(
            shifted(frame, *measure_shift(detail(scaled(coarse, gain)), detail(first), 2**times), frame)
        )
    return frames


def _figures(frames: np.ndarray) -> np.ndarray:
    """For each grey frame, where it may show a moving person: only their rim moves, so this is its hull."""
    hulls = np.zeros((max(len(frames) - 2, 1), *frames.shape[1:]), np.uint8)
    for start, hull in enumerate(hulls):
        motion = (np.ptp(frames[start : start + 3], axis=0) > AGREEMENT).view(np.uint8)
        for contour in outlines(cv2.morphologyEx(motion, cv2.MORPH_CLOSE, np.ones((17, 13), np.uint8))):
            _, _, width, height = cv2.boundingRect(contour)
            if height > max(1.2 * width, 12):
                cv2.fillConvexPoly(hull, cv2.convexHull(contour), 1)
        cv2.dilate(hull, SQUARE, hull, iterations=2)
    # A frame's figure is in the hull of the steps before it, and in that of the steps after.
    each = np.arange(len(frames))
    return (hulls.take(each - 2, 0, mode="clip") & hulls.take(each, 0, mode="clip")).view(bool)


def _weighted_median(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Along the first axis of uint8 values, found bit by bit: faster than sorting."""
    half, median = weights.sum(0) / 2, np.zeros(values.shape[1:], np.uint8)
    for bit in 128, 64, 32, 16, 8, 4, 2, 1:
        median[(weights * (values < median + bit)).sum(0) < half] += bit
    return median
