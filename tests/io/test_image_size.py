from dataclasses import replace

import numpy as np
import pytest

from gaitcore import GaitError
from gaitcore.geometry.camera import Camera
from gaitcore.geometry.image_size import fit_to_images

CAMERA = Camera.looking_at((4, 0, 2), (0, 0, 1), (1088, 1920), 40)


@pytest.mark.parametrize("size", [(1080, 1920), (1088, 1921), (1072, 1904)])
def test_an_encoders_margin_moves_no_pixel(size):
    fitted = fit_to_images(CAMERA, size)
    assert fitted.size == size
    np.testing.assert_array_equal(fitted.project([0.3, 0.8, 0.1]), CAMERA.project([0.3, 0.8, 0.1]))


@pytest.mark.parametrize("camera", [CAMERA, replace(CAMERA, size=None)])
@pytest.mark.parametrize("size", [(544, 960), (1920, 1088), (1088, 1280)])
def test_resized_turned_or_cropped_footage_is_refused(camera, size):
    with pytest.raises(GaitError, match=f"walk: camera cam was calibrated at .*are {size[0]}×{size[1]}"):
        fit_to_images(camera, size, "walk")
