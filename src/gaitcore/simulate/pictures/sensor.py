"""What a camera does to a picture: exposure, colour, blur, noise and compression."""

import cv2
import numpy as np
from numpy.random import Generator

from gaitcore.simulate.pictures.textures import log_uniform

LUMA = np.array([0.114, 0.587, 0.299])
GREY_SHARE = 0.2
_NOISE = np.random.default_rng(0).normal(128, 32, (512, 512, 3)).clip(0, 255).astype(np.uint8)


def photograph(rng: Generator, picture: np.ndarray, grey: bool = False) -> np.ndarray:
    """A BGR `picture` of at most 256 pixels a side, as some camera would record it."""
    height, width = picture.shape[:2]
    grey = grey or rng.random() < GREY_SHARE
    blur = rng.random()
    if rng.random() < 0.2:  # a far-off person's crop is enlarged
        scale = rng.uniform(0.55, 0.85)
        shrunk = cv2.resize(picture, None, fx=scale, fy=scale)
        picture = cv2.resize(shrunk, (width, height))
    if blur < 0.45:
        picture = cv2.GaussianBlur(picture, (5, 5), log_uniform(rng, 0.4, 1.1))
    elif blur < 0.55:
        picture = cv2.blur(picture, (int(rng.choice([3, 3, 5])), 1))
    elif blur < 0.7:  # sharpening leaves a halo
        amount = rng.uniform(0.3, 1.2)
        picture = cv2.addWeighted(picture, 1 + amount, cv2.GaussianBlur(picture, (5, 5), 1.2), -amount, 0)
    saturation = 0 if grey else rng.uniform(0.5, 1.3)
    cast = 1 if grey else rng.lognormal(0, 0.25 if rng.random() < 0.15 else 0.04, (3, 1))
    mixing = (saturation * np.eye(3) + (1 - saturation) * LUMA) * cast * rng.lognormal(0, 0.22)
    contrast = rng.uniform(0.35, 0.75) if rng.random() < 0.15 else 1
    curve = 255 * (
        contrast * np.linspace(0, 1, 256) ** rng.lognormal(0, 0.25) + (1 - contrast) * rng.uniform(0, 0.6)
    )
    picture = cv2.LUT(cv2.transform(picture, mixing), curve.astype(np.uint8))
    (x, y), strength = rng.integers(256, size=2), log_uniform(rng, 0.4, 8) / 32
    picture = cv2.addWeighted(picture, 1, _NOISE[y : y + height, x : x + width], strength, -128 * strength)
    if grey:
        picture = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    if rng.random() < 0.5:
        packed = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 92))])[1]
        return np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
    return cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR) if grey else picture
