"""Fit a calibrated camera to the size of its footage."""

from dataclasses import replace

import numpy as np

from gaitcore.base.errors import ArrayError
from gaitcore.geometry.camera import Camera

# Encoders cut or pad a picture to whole blocks of 16 pixels: 1080 rows become 1088 or 1072.
LARGEST_MARGIN = 16
LARGEST_MARGIN_SHARE = 0.07  # of a side: 120 rows become 128
# A principal point lies near the middle of its image. Further off, the image was resized or cropped.
OFF_CENTRE = 0.15


def fit_to_images(camera: Camera, size: tuple[int, int], source: str = "") -> Camera:
    """The camera for images of `size`, which must be the calibrated size or within a few pixels of it.

    A few pixels more or fewer are a margin at the right and the bottom, which encoders add or cut. No other
    pixel moves, so the intrinsics are not scaled.

    Parameters
    ----------
    camera
        A calibrated camera. If it states no size, its principal point must be near the images' middle.
    size
        The images' (width, height).
    source
        What an error calls the footage.

    Raises
    ------
    ArrayError
        If the images are of another size.
    """
    if camera.size == size:
        return camera
    centre = camera.matrix[:2, 2]
    if camera.size:
        allowed = np.minimum(LARGEST_MARGIN, LARGEST_MARGIN_SHARE * np.array(camera.size))
        fits = (np.abs(np.subtract(size, camera.size)) <= allowed).all()
        calibrated = "{}×{}".format(*camera.size)
    else:
        fits = np.abs(centre / size - 0.5).max() <= OFF_CENTRE
        calibrated = "about {:.0f}×{:.0f}".format(*2 * centre)
    if not fits:
        raise ArrayError(
            f"{source and source + ': '}camera {camera.name} was calibrated at {calibrated}, and its images "
            f"are {size[0]}×{size[1]}; give the right camera, or footage of the calibrated size"
        )
    return replace(camera, size=size)
