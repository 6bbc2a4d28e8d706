import numpy as np

class Appearance:
    def learn(
        self, frame: np.ndarray, mask: np.ndarray, x: float, y: float, height: float, rate: float
    ) -> None: ...
    def match(
        self, frame: np.ndarray, mask: np.ndarray, taken: np.ndarray, places: np.ndarray, height: float
    ) -> np.ndarray: ...
