import cv2
import numpy as np
import pytest

from gaitcore.io.layouts import find_walks
from gaitcore.io.levels import are_masks
from gaitcore.io.masks import as_masks, read_masks
from gaitcore.simulate import Walker, side_on

MASKS = side_on(Walker.random(1))[30:48:3] > 0
PALETTES = {
    "bright and dim": [(0, 0, 0), (255, 0, 0), (0, 85, 255), (85, 85, 0), (0, 255, 255)],
    "Pascal VOC": [(0, 0, 0), (0, 128, 0), (128, 0, 128), (0, 64, 128), (0, 64, 0)],
    "on white": [(255, 255, 255), (255, 0, 0), (0, 85, 255), (85, 85, 0), (0, 255, 255)],
    "greys": [0, 240, 180, 60, 120],
}
LOSSLESS_PALETTES = PALETTES | {
    "colour map": [(84, 1, 68), (139, 82, 59), (140, 145, 33), (98, 201, 94), (37, 231, 253)],
    "opaque alpha": [(0, 0, 0, 255), (255, 0, 0, 255), (0, 0, 85, 255), (0, 64, 0, 255), (9, 9, 9, 255)],
    "labels": [0, 2, 1, 9, 18],
    "labels and a void label": [0, 255, 5, 9, 18],
}


def painted(palette):
    def parts(mask):
        _, top, _, height = cv2.boundingRect(mask.view(np.uint8))
        return mask * (np.digitize((np.arange(len(mask)) - top) / height, [0.14, 0.5, 0.92]) + 1)[:, None]

    return np.uint8(palette)[[parts(mask) for mask in MASKS]]


def jpeg(images):
    files = (cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 85])[1] for image in images)
    return [cv2.imdecode(file, cv2.IMREAD_UNCHANGED) for file in files]


def photographs(spread=60):
    """A dark walker before smooth scenery."""
    scenery = np.random.default_rng(0).normal(150, spread, (9, 12)).clip(0, 255)
    scenery = cv2.resize(scenery, MASKS.shape[:0:-1])
    return np.where(MASKS, scenery / 4, scenery).astype(np.uint8)


@pytest.mark.parametrize("palette", LOSSLESS_PALETTES)
def test_every_part_of_a_painted_body_is_the_person(tmp_path, palette):
    images = painted(LOSSLESS_PALETTES[palette])
    for frame, image in enumerate(images):
        cv2.imwrite(str(tmp_path / f"{frame}.png"), image)
    for masks in read_masks(tmp_path), as_masks(images), as_masks(images.astype(np.int64)):
        np.testing.assert_array_equal(np.array(list(masks)) > 0, MASKS)


@pytest.mark.parametrize("palette", PALETTES)
def test_compressed_parts_are_kept_too(palette):
    found = np.array(list(as_masks(jpeg(painted(PALETTES[palette]))))) > 0
    assert (found & MASKS).sum() > 0.9 * (found | MASKS).sum()


def test_a_subtractors_shadows_are_not_the_person():
    images = MASKS * np.uint8(255)
    images[:, -30:-10, 20:200] = np.maximum(images[:, -30:-10, 20:200], 127)
    np.testing.assert_array_equal(as_masks(images).stack, MASKS)


def test_masks_stay_masks_when_compressed_resized_or_partly_blank():
    white = list(MASKS * np.uint8(255))
    assert are_masks(jpeg(white))
    assert are_masks([cv2.resize(image, None, fx=2.7, fy=2.7) for image in white])
    assert are_masks([white[0] * 0] * 5 + white[:1])


def test_pictures_are_not_masks_however_much_of_them_is_black():
    night = photographs() // 10
    stamped = [cv2.putText(image.copy(), "03:12:45", (5, 20), 0, 0.6, 255, 2) for image in night]
    bars = ((0, 0), (0, 0), (300, 300))
    for images in photographs(), night, stamped, np.pad(photographs(4), bars), np.pad(night, bars):
        assert not are_masks(list(images))
        assert not are_masks(jpeg(images))
    assert not are_masks([night[0] * 0] * 5 + [night[0]])


def test_soft_labels_and_a_segmenters_faint_false_alarms_are_taken():
    labels = [cv2.resize(image, None, fx=0.6, fy=0.6) for image in painted([0, 2, 11, 5, 18])]
    assert are_masks(labels)
    soft = np.array([cv2.blur(mask * np.uint8(255), (3, 3)) for mask in MASKS])
    soft[:, :30, :40] = 25
    assert not as_masks(soft).stack[:, :30, :40].any()


@pytest.mark.parametrize("palette", ["bright and dim", "greys"])
def test_a_data_set_of_part_maps_is_not_one_of_energy_images(tmp_path, palette):
    (folder := tmp_path / "ana/monday").mkdir(parents=True)
    for frame, image in enumerate(painted(PALETTES[palette])):
        cv2.imwrite(str(folder / f"{frame}.png"), image)
    assert [entry.path for entry in find_walks(tmp_path).entries] == [str(folder)]
