import numpy as np

LEVELS_PER_UNIT: int

def input_channels(crops: np.ndarray, plates: np.ndarray) -> np.ndarray: ...
