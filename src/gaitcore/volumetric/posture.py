"""Stand a template upright, and measure it.

A lean of two degrees, from a turn or a floor calibrated askew, moves the Radon coefficients more than a
change of person does. So it is sheared out, and the forward lean is kept as one number.
Volumes here are (up, forwards, left, phase), from 0 to 255.
"""

import cv2
import numpy as np

from gaitcore.volumetric.template import LEVELS, PHASES, SHAPE, VOXEL_SIZE_M, RigTemplate

CROWN_M3 = 0.0016  # stature is read under this much of the head, since its very top is ragged
UPPER, LOWER = (0.72, 1.1), (0.05, 0.25)  # the bands, in statures, whose centroids give the lean
# How much one person's measures change from walk to walk: stature (m), lean (slope), stride (m), and each
# subcycle (s). The two subcycles tell nearly the same, so each counts half.
REPEATABILITY = np.array([0.015, 0.0125, 0.075, 0.075, 0.075])
LAYERS = np.arange(SHAPE[2])
MIDDLE = np.subtract(SHAPE[:2], 1) / 2


def upright(template: RigTemplate) -> tuple[np.ndarray, np.ndarray]:
    """The template's volume with no lean, and its measures in units of their REPEATABILITY."""
    volume = swap_axes(template.phases, (2, 0, 1))
    volume *= 255 // LEVELS
    mass = cv2.reduce(volume.reshape(-1, PHASES), 1, cv2.REDUCE_SUM, dtype=cv2.CV_32F).reshape(
        volume.shape[:3]
    )
    layers = mass.sum(axis=(1, 2), dtype=float)
    above = layers[::-1].cumsum() + LAYERS * 1e-3
    stature = len(layers) - np.interp(CROWN_M3 / VOXEL_SIZE_M**3 * 255 * PHASES, above, LAYERS + 1)
    moments = np.c_[
        layers * LAYERS, mass.sum(axis=2) @ np.arange(SHAPE[0]), mass.sum(axis=1) @ np.arange(SHAPE[1])
    ]

    def centroid(low: float, high: float) -> np.ndarray:
        inside = (LAYERS + 1 - low * stature).clip(0, 1) * (high * stature - LAYERS).clip(0, 1)
        mass = inside @ layers
        return inside @ moments / mass if mass else np.r_[low * stature, MIDDLE]

    upper, lower = centroid(*UPPER), centroid(*LOWER)
    lean = (upper - lower)[1:] / max((upper - lower)[0], 1)
    measures = np.r_[stature * VOXEL_SIZE_M, lean[0], template.stride_m, template.subcycles_s] / REPEATABILITY
    shears = np.tile(np.eye(2, 3), (len(volume), 1, 1))
    shears[:, ::-1, 2] = MIDDLE - upper[1:] - np.outer(LAYERS - upper[0], lean)
    return warp_layers(volume, shears), measures.astype(np.float32)


def swap_axes(volume: np.ndarray, order: tuple[int, int, int]) -> np.ndarray:
    """A copy with its three axes of space in another order. The phases move as one item."""
    return volume.view(f"V{PHASES}").transpose(*order, 3).copy().view(np.uint8)


def warp_layers(volume: np.ndarray, transforms: np.ndarray) -> np.ndarray:
    """Move each layer by its affine transform (2, 3) of (left, forwards), in voxels."""
    moved = np.zeros_like(volume)
    for layer, target, transform in zip(volume, moved, transforms, strict=True):
        if layer.any():
            cv2.warpAffine(layer, transform, SHAPE[1::-1], target)
    return moved
