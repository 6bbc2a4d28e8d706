import numpy as np
import pytest

from gaitcore.base.errors import ArrayError
from gaitcore.scene.cutout import Cutout
from gaitcore.tracks.appearance import Appearance


def test_the_own_colour_beats_another_which_beats_hiding_which_beats_background():
    frame, mask, taken = np.zeros((40, 120, 3), np.uint8), *np.zeros((2, 40, 120), np.uint8)
    frame[:, :30], frame[:, 30:60], mask[:, :90], taken[:, 60:90] = (200, 0, 0), (170, 30, 0), 255, 1
    look = Appearance()
    look.learn(frame, Cutout.of(mask), 15, 20, 40, 1)
    places = np.array([[15, 20], [45, 20], [75, 20], [105, 20], [-500, 1e6]])
    assert look.match(frame, mask, taken, places, 40) == pytest.approx([1, 110 / 170, 42 / 170, -0.5, 0])


def test_the_colour_distance_is_the_mean_difference_in_grey_levels():
    frame, pixels = np.zeros((40, 60, 3), np.uint8), np.full((40, 30), 255, np.uint8)
    frame[:, :30], frame[:20, 30:], frame[20:, 30:] = (200, 0, 0), (200, 0, 0), (170, 30, 0)
    look = Appearance()
    look.learn(frame, Cutout(pixels, 0, 0), 15, 20, 40, 1)
    assert look.colour_distance(frame, Cutout(pixels, 0, 0), 15, 20, 40) == 0
    assert look.colour_distance(frame, Cutout(pixels, 30, 0), 45, 20, 40) == pytest.approx(10)


def test_a_mask_of_another_size_is_refused():
    with pytest.raises(ArrayError):
        Appearance().learn(
            np.zeros((9, 9, 3), np.uint8), Cutout(np.zeros((20, 20), np.uint8), 0, 0), 5, 5, 10, 1
        )
