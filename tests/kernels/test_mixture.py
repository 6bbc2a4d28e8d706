import cv2
import numpy as np
import pytest

from gaitcore.base.errors import ArrayError
from gaitcore.kernels.mixture import Mixture


@pytest.mark.parametrize("rate", [0, 0.003, 0.03])
def test_it_marks_what_opencv_does(instruction_set, relaid, rate):
    rng, shape, variance = np.random.default_rng(0), (19, 31, 3), 27.0
    ours, theirs = (
        Mixture(19 * 31, 128, 0.7, variance),
        cv2.createBackgroundSubtractorMOG2(detectShadows=False),
    )
    theirs.setNMixtures(3), theirs.setBackgroundRatio(0.7)
    theirs.setVarInit(variance), theirs.setVarMin(variance), theirs.setVarMax(4 * variance)
    theirs.apply(np.full(shape, 128, np.uint8))
    scene, same, marked = np.full(shape, 128.0), [], []
    for _ in range(150):
        scene = np.where(
            rng.random((*shape[:2], 1)) < 0.03, rng.choice([60, 128, 128, 200], (*shape[:2], 1)), scene
        )
        picture = (scene + rng.normal(0, 5, shape)).astype(np.uint8)
        found = ours.update(relaid(picture), rate)
        same.append(found == theirs.apply(picture, learningRate=rate)), marked.append(found > 0)
    assert np.mean(same) > 0.995 and 0.05 < np.mean(marked) < 0.6


def test_a_picture_of_another_size_is_refused():
    with pytest.raises(ArrayError):
        Mixture(16, 128, 0.7, 9).update(np.zeros((5, 5, 3), np.uint8), 0.1)
