"""Epipolar tangents, which show whether two cameras' masks are of the same instant.

Of the planes through two cameras' centres, two just touch whatever is in view. Both cameras see those same
two planes touch their masks, unless the scene moved between their frames. No hull is needed, so this works
however many cameras are out of step.
"""

from collections.abc import Sequence

import numpy as np

from gaitcore.geometry.camera import Camera

PARTNERS = 3  # each camera is paired with this many after it, so that work grows only with their number
WIDEST_SPAN = 2.0  # radians between the two planes; beyond it, the baseline passes through the people
FURTHEST_M = 30.0  # from the baseline; rays that diverge are taken to meet here


class CameraPairs:
    """Pairs of a rig's cameras, whose image sizes must be known.

    Attributes
    ----------
    pairs : (pairs, 2) int
        The indices of each pair's cameras.
    """

    def __init__(self, cameras: Sequence[Camera]) -> None:
        count = len(cameras)
        self._cameras = cameras
        self.pairs = np.array(
            [
                (i, j)
                for i in range(count)
                for j in range(i + 1, count)
                if min(j - i, count + i - j) <= PARTNERS
            ]
        )
        centres = np.array([camera.centre for camera in cameras])[self.pairs]
        forwards = np.array([camera.rotation[2] for camera in cameras])[self.pairs]
        baselines = centres[:, 1] - centres[:, 0]
        self._lengths_m = np.linalg.norm(baselines, axis=1).astype(np.float32)
        # Angles about the baseline start where the cameras look, so that they wrap around behind them.
        sideways = np.cross(baselines, forwards.sum(axis=1) - (0, 0, 0.1))
        axes = np.stack([baselines, np.cross(sideways, baselines), sideways], axis=1)
        self._axes = (axes / (np.linalg.norm(axes, axis=2, keepdims=True) + 1e-12)).astype(np.float32)

    def tangents(self, outlines: Sequence[Sequence[np.ndarray]]) -> np.ndarray:
        """Find the two touching planes of each pair, as each of its cameras sees them.

        Parameters
        ----------
        outlines : sequence
            For each frame and camera, the vertices (n, 2) of the mask's convex hull.

        Returns
        -------
        (frames, pairs, 2 cameras, 2 planes, 2) float32
            The plane's angle about the baseline, and the cotangent of the angle between the baseline and
            the ray that touches. NaN if the mask is empty, or the image's edge cuts it there.
        """
        found = np.full((len(outlines), len(self.pairs), 2, 2, 2), np.nan, np.float32)
        for index, camera in enumerate(self._cameras):
            frames = [frame for frame, own in enumerate(outlines) if len(own[index])]
            if frames:
                pairs, sides = np.nonzero(self.pairs == index)
                own = [outlines[frame][index] for frame in frames]
                found[np.array(frames)[:, None], pairs, sides] = self._touching(
                    camera, own, self._axes[pairs]
                )
        return found

    def misses_m(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """How far apart (..., pairs, planes) the rays pass, from each side's (..., pairs, planes, 2)."""
        lengths = self._lengths_m[:, None]
        radii = lengths / np.maximum(first[..., 1] - second[..., 1], lengths / FURTHEST_M + 1e-6)
        return (first[..., 0] - second[..., 0]) * radii

    @staticmethod
    def _touching(camera: Camera, outlines: list[np.ndarray], axes: np.ndarray) -> np.ndarray:
        """One camera's part of `tangents`: (frames, its pairs, planes, 2)."""
        assert camera.size
        counts = np.array([len(outline) for outline in outlines])
        # Short outlines repeat their last vertex, which makes one array of them all.
        padded = (counts.cumsum() - counts)[:, None] + np.minimum(
            np.arange(counts.max()), counts[:, None] - 1
        )
        pixels = np.concatenate(outlines)
        along, ahead, sideways = (axes @ camera.rays(pixels).T.astype(np.float32)).transpose(1, 0, 2)
        angles = np.arctan2(sideways, ahead)
        around = angles[:, padded]
        touching = padded[np.arange(len(padded))[:, None], np.stack([around.argmin(2), around.argmax(2)], 2)]
        cotangents = along / (np.hypot(ahead, sideways) + 1e-9)
        found = np.stack([angles, cotangents], axis=2)[np.arange(len(axes))[:, None, None], touching]
        found[found[..., 1, 0] - found[..., 0, 0] > WIDEST_SPAN] = np.nan
        found[((pixels == 0) | (pixels + 1 == camera.size)).any(axis=1)[touching]] = np.nan
        return found.swapaxes(0, 1)
