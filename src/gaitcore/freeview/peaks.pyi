import numpy as np

def best_peak(
    curve: np.ndarray, periods: np.ndarray, prior: np.ndarray
) -> tuple[float, float, float, float] | None: ...
