"""Bring a gait energy image (GEI) that was made elsewhere to the size and place of our own."""

import cv2
import numpy as np

from gaitcore.base.errors import NoWalkError
from gaitcore.tracks.silhouettes import MIN_HEIGHT_PX

# Fainter than this is noise, or a piece that few frames had.
FAINT = 0.1


def align_energy(gei: np.ndarray, source: str) -> np.ndarray:
    """Scale and shift a GEI as silhouettes are aligned.

    Parameters
    ----------
    gei
        (height, width), from 0 to 1.
    source
        What errors call it.

    Returns
    -------
    numpy.ndarray
        (64, 64) float32: as tall as the figure, with its median in column 32.

    Raises
    ------
    NoWalkError
        If it shows no figure.
    """
    rows = np.flatnonzero(gei.max(1) > FAINT)
    if len(rows) < MIN_HEIGHT_PX:
        raise NoWalkError(f"{source}: no figure of {MIN_HEIGHT_PX} pixels or more; give a gait energy image")
    figure = gei[rows[0] : rows[-1] + 1].astype(np.float32)
    width = max(round(figure.shape[1] * 64 / len(figure)), 1)
    figure = np.pad(cv2.resize(figure, (width, 64), interpolation=cv2.INTER_AREA), ((0, 0), (32, 32)))
    mass = figure.sum(0).cumsum()
    median = int(np.searchsorted(mass, mass[-1] / 2, "right").clip(32, 31 + width))
    return figure[:, median - 32 : median + 32].copy()
