from collections.abc import Sequence

import numpy as np

def solid_mask(changed: np.ndarray, soft: np.ndarray, /) -> np.ndarray: ...
def clear_floor(
    mask: np.ndarray, strength: np.ndarray, shadowy: np.ndarray, person: Sequence[int], /
) -> None: ...
def merge_edges(
    subtracted: np.ndarray, drawn: np.ndarray, left: int, top: int, reach: int, /
) -> tuple[np.ndarray, int, int, int, int]: ...
