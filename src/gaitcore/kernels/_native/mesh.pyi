import numpy as np

def skin(poses: np.ndarray, vertices: np.ndarray, bones: np.ndarray, weights: np.ndarray) -> np.ndarray: ...
def rasterise(
    points: np.ndarray,
    triangles: np.ndarray,
    faces: np.ndarray,
    nearness: np.ndarray,
    barycentric: np.ndarray,
) -> None: ...
