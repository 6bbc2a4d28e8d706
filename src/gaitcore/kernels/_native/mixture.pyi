import numpy as np

def update(
    state: np.ndarray, picture: np.ndarray, rate: float, share: float, variance: float, /
) -> np.ndarray: ...
