import numpy as np

def carve(
    masks: list[np.ndarray | tuple[int, int, int, int, np.ndarray]],
    lenses: np.ndarray,
    shape: tuple[int, int, int],
    tolerance: int,
    min_views: int,
) -> tuple[np.ndarray, np.ndarray]: ...
