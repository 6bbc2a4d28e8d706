import numpy as np

from gaitcore.scene.boxes import Box

class Cutout:
    pixels: np.ndarray
    left: int
    top: int
    box: Box
    area: tuple[slice, slice]
    count: int
    middle: float
    def __init__(self, pixels: np.ndarray, left: int, top: int) -> None: ...
    @staticmethod
    def of(mask: np.ndarray, left: int = 0, top: int = 0) -> Cutout: ...
    def shared(self, other: Cutout) -> int: ...
    def paint(self, mask: np.ndarray) -> None: ...
