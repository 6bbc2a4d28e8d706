import cv2
import numpy as np
import pytest
from footage import before, cluttered, overlap

from gaitcore import GaitError, Person, find_people, simulate
from gaitcore.scene.channels import LEVELS_PER_UNIT, input_channels
from gaitcore.scene.networks import FOLDER


def picture_of(people=(1,), height_px=120, camera_height_m=1.3):
    """People side by side before scenery, and each one's true mask."""
    camera = simulate.camera_at(
        70, camera_height_m=camera_height_m, size=(320, 240), fov=2 * np.degrees(np.arctan(46 / height_px))
    )
    motions = [simulate.Walker.random(n).walk([(0.8 * i - 0.4, 0), (9, 0)]) for i, n in enumerate(people)]
    masks = [next(simulate.film([motion], [camera]))[0] for motion in motions]
    [picture] = before(
        [cluttered()[:, :320]], next(simulate.film_colour(motions, [camera])), [np.any(masks, 0)]
    )
    return cv2.GaussianBlur(picture, (3, 3), 0.5), masks


@pytest.mark.parametrize(("height_px", "least"), [(42, 0.65), (120, 0.8), (215, 0.8)])
@pytest.mark.parametrize("grey", [False, True])
def test_one_person_is_found_and_cut_out_at_any_size(height_px, least, grey):
    picture, [mask] = picture_of(height_px=height_px)
    [person] = find_people(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) if grey else picture)
    x, y, width, height = cv2.boundingRect(mask)
    assert (person.mask.dtype, person.mask.shape) == (bool, (240, 320)) and 0.9 < person.score <= 1
    assert overlap(person.mask, mask) > least
    assert np.abs(np.subtract(person.box, (x, y, x + width, y + height))).max() < 0.12 * height


def test_a_steep_camera():
    picture, [mask] = picture_of(height_px=200, camera_height_m=7)
    [person] = find_people(picture)
    assert overlap(person.mask, mask) > 0.75


def test_neighbours_get_a_mask_each_with_no_pixel_in_both():
    picture, masks = picture_of((1, 2))
    people = sorted(find_people(picture), key=lambda person: -person.box[0])
    assert len(people) == 2 and not (people[0].mask & people[1].mask).any()
    assert min(overlap(person.mask, mask) for person, mask in zip(people, masks, strict=True)) > 0.75


@pytest.mark.parametrize(
    "picture", [cluttered(1), cluttered(2), np.zeros((8, 8), np.uint8), np.zeros((9, 700, 3), np.uint8)]
)
def test_scenery_and_tiny_pictures_hold_nobody(picture):
    assert find_people(picture) == []


@pytest.mark.parametrize(
    "picture", [None, "a.jpg", np.zeros((40, 40, 3)), np.zeros((2, 40, 40, 3), np.uint8)]
)
def test_what_is_no_picture_is_refused(picture):
    with pytest.raises(GaitError, match="uint8 BGR"):
        find_people(picture)


def test_a_person_keeps_the_mask_that_they_were_made_from():
    mask = np.random.default_rng(0).random((30, 20)) > 0.99
    assert np.array_equal(Person.from_mask(mask).mask, mask)
    with pytest.raises(GaitError, match="not all 0"):
        Person.from_mask(0 * mask)


def test_the_input_channels_follow_their_definition():
    crops, plates = np.random.default_rng(0).integers(0, 256, (2, 3, 16, 12, 3), np.uint8)
    crops[1] //= 16
    centred = crops - crops[:, ::2, ::2].mean((1, 2), keepdims=True)
    gain = 1 / (np.abs(centred[:, ::2, ::2]).mean((1, 2, 3), keepdims=True) + 6)
    grid = np.stack(np.meshgrid((2 * np.arange(12) + 1) / 12 - 1, (2 * np.arange(16) + 1) / 16 - 1), -1)
    parts = centred * gain, ((crops - plates.astype(int)) * gain).clip(-2, 2), [grid] * 3
    expected = (128 + LEVELS_PER_UNIT * np.concatenate(parts, -1)).clip(0, 255)
    assert np.abs(input_channels(crops, plates) - expected).max() <= 0.501


def test_both_networks_fit_in_four_megabytes():
    assert sum((FOLDER / f"{name}.onnx").stat().st_size for name in ("detector", "segmenter")) < 4e6
