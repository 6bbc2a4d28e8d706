import numpy as np

def pack(
    mask: np.ndarray, least_area: float, least_share: float
) -> tuple[int, int, np.ndarray, np.ndarray]: ...
