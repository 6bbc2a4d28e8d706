import numpy as np

from gaitcore.scene.cutout import Cutout

class Appearance:
    def learn(
        self, frame: np.ndarray, cutout: Cutout, x: float, y: float, height: float, rate: float
    ) -> None: ...
    def colour_distance(
        self, frame: np.ndarray, cutout: Cutout, x: float, y: float, height: float
    ) -> float: ...
    def match(
        self, frame: np.ndarray, mask: np.ndarray, taken: np.ndarray, places: np.ndarray, height: float
    ) -> np.ndarray: ...
