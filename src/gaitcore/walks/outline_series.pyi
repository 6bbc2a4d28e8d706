import numpy as np

NEAREST_FRAMES: int

def row_statistics(bits: np.ndarray, at: int, step: int) -> tuple[np.ndarray, np.ndarray]: ...
