import cv2
import numpy as np
import pytest

from gaitcore.base.errors import ArrayError
from gaitcore.kernels.contrast import Contrast
from gaitcore.kernels.foreground import clear_floor, merge_edges, solid_mask

SHAPES = [(1, 1), (40, 23), (90, 64), (70, 63), (170, 129), (333, 200)]
SQUARE = np.ones((3, 3), np.uint8)


def blobs(shape, seed, blur=2.0, level=0.5):
    smooth = cv2.GaussianBlur(np.random.default_rng(seed).random(shape), (0, 0), blur)
    return (smooth >= np.quantile(smooth, level)) * np.uint8(255)


def naive_solid(mask, soft):
    if np.count_nonzero(soft) >= len(mask) ** 2 / 100:
        inside, shadows = cv2.erode(mask, SQUARE), np.zeros_like(mask)
        count, labels = cv2.connectedComponents(cv2.morphologyEx(soft, cv2.MORPH_OPEN, SQUARE))
        for patch in (labels == label for label in range(1, count)):
            [contour], _ = cv2.findContours(patch.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
            x, y = contour[:, 0].T
            shadows[patch] = 255 * (len(x) > len(mask) / 4 and np.count_nonzero(inside[y, x]) < 0.6 * len(x))
        mask = mask & ~cv2.dilate(shadows, SQUARE)
    if len(mask) < 160:
        return mask
    closed = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((len(mask) // 25 | 1, 1), np.uint8))
    return cv2.medianBlur(np.pad(closed, [(0, 0), (1, 1)]), 3)[:, 1:-1]


@pytest.mark.parametrize("share", [0.001, 0.7])
@pytest.mark.parametrize("shape", SHAPES)
def test_soft_shadows_go_and_tall_masks_are_smoothed(instruction_set, shape, share):
    changed = blobs(shape, 0, 3, 0.6)
    soft = changed & blobs(shape, 1, 4, 1 - share)
    assert np.array_equal(solid_mask(Contrast(changed, soft, *[None] * 3)), naive_solid(changed, soft))


@pytest.mark.parametrize("person", [(10, 5, 30, 70), (0, 20, 80, 75), (3, 3, 0, 0)])
def test_faint_shadows_at_the_feet_go(instruction_set, relaid, person):
    mask, shadowy = blobs((90, 64), 0), blobs((90, 64), 1)
    strength, expected = np.random.default_rng(0).integers(0, 256, mask.shape, np.uint8), mask.copy()
    x, y, width, height = person
    ankles, beyond = y + int(0.85 * height), height // 8
    legs = np.s_[y + int(0.55 * height) : ankles, x : x + width]
    floor = np.s_[ankles : y + height + beyond, max(x - beyond, 0) : x + width + beyond]
    if height:
        expected[floor] &= ~(
            shadowy[floor] * (strength[floor] < int(strength[legs][mask[legs] > 0].mean() / 2))
        )
    clear_floor(mask, Contrast(None, None, None, relaid(strength), relaid(shadowy)), person)
    assert np.array_equal(mask, expected)


@pytest.mark.parametrize("reach", [1, 2, 3, 4, 5, 16])
@pytest.mark.parametrize("shape", SHAPES)
def test_edges_are_merged_as_opencv_would(instruction_set, shape, reach):
    def disc(radius):
        return cv2.getStructuringElement(
            cv2.MORPH_ELLIPSE if radius < 5 else cv2.MORPH_RECT, (2 * radius + 1,) * 2
        )

    subtracted, whole, (top, left) = blobs(shape, 0), blobs(shape, 1, 9), (shape[0] // 5, shape[1] // 3)
    whole[:top] = whole[:, :left] = 0
    near = subtracted & cv2.dilate(whole, disc(reach))
    mask, *areas = merge_edges(subtracted, whole[top:, left:], left, top, reach)
    assert np.array_equal(mask, near | cv2.erode(whole, disc(max(reach // 3, 1))))
    assert areas == [np.count_nonzero(part) for part in (whole, subtracted, near, near & whole)]


def test_a_mask_that_does_not_fit_is_refused():
    with pytest.raises(ArrayError, match="within"):
        merge_edges(blobs((9, 9), 0), blobs((5, 5), 0), 5, 0, 1)
