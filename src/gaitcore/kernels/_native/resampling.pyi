from collections.abc import Sequence

import numpy as np

def crops(
    frame: np.ndarray,
    windows: Sequence[Sequence[float]],
    width: int,
    height: int,
    gains: Sequence[float],
    beyond: int,
    /,
) -> np.ndarray: ...
def frame_mask(
    logits: np.ndarray, window: Sequence[float], height: int, width: int, /
) -> tuple[np.ndarray, int, int]: ...
def shrunk(picture: np.ndarray, times: int, /) -> np.ndarray: ...
