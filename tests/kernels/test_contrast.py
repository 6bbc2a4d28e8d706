import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from gaitcore.base.errors import ArrayError
from gaitcore.kernels.contrast import contrast

f32 = np.float32


def windows(image, rows, columns, outside=0):
    padded = np.pad(image, ((rows, rows), (columns, columns)), constant_values=outside)
    return sliding_window_view(padded, (2 * rows + 1, 2 * columns + 1))


def blur(image):
    across = (windows(image, 0, 1)[:, :, 0] @ [1, 2, 1] + 2) // 4
    return (windows(across, 1, 0)[..., 0] @ [1, 2, 1] + 2) // 4


def split(picture):
    blue, green, red = np.moveaxis(picture, 2, 0)
    luma = f32(0.114) * blue + f32(0.587) * green + f32(0.299) * red
    return luma, np.array([blue - luma, red - luma])


def naive(frame, plate, noise, gain, least):
    (now, colour), (old, old_colour) = split(frame * (1 / f32(gain))), split(f32(plate))
    ratio, change = (now + 4) / (old + 4), abs(now - old)
    tint = np.minimum(
        *(
            f32(0.318) * b * b + f32(0.508) * r * r
            for b, r in (colour - ratio * old_colour, colour - old_colour)
        )
    )
    length = np.sqrt(change * change + 4 * tint)
    difference, strength = (
        length.astype(int).clip(0, 255),
        blur((length * 200 / (old + 60)).astype(int).clip(0, 255)),
    )
    floor = np.maximum((f32(least) * f32(0.01) * f32(old.astype(int).clip(60, 100))).astype(int), noise)
    shadowy = (ratio > f32(0.35)) & (ratio < f32(1.1)) & (tint < (5 + change / 16) ** 2)
    beside = windows(strength, 1, len(frame) // 6).max((2, 3))
    changed = (blur(difference) > floor) & (16 * difference > 6 * windows(difference, 1, 1).max((2, 3)))
    changed &= 16 * strength > np.where(shadowy, 7, 4) * beside
    step = difference - windows(difference, 2, 2, 255).min((2, 3))
    soft = changed & shadowy & ~((step > floor) & (16 * step > 5 * difference))
    sharp = (2 * step > 3 * floor) & (2 * step > difference)
    return 255 * changed, 255 * soft, 255 * sharp, strength, 255 * shadowy


def pictures(height, width, seed):
    rng = np.random.default_rng(seed)
    plate = rng.integers(0, 256, (height, width, 3), np.uint8)
    light = np.kron(rng.choice([0.2, 0.6, 1, 1.4], (height // 6 + 1, width // 6 + 1)), np.ones((6, 6)))
    frame = (
        (plate * light[:height, :width, None] + rng.normal(0, 3, plate.shape)).clip(0, 255).astype(np.uint8)
    )
    return frame, plate, rng.integers(0, 20, (height, width), np.uint8), rng.uniform(0.95, 1.05, 3)


@given(st.integers(1, 90), st.integers(1, 90), st.integers(0, 99))
def test_it_matches_the_reference(instruction_set, height, width, seed):
    arguments = pictures(height, width, seed)
    np.testing.assert_array_equal(contrast(*arguments, 12), naive(*arguments, 12))


def test_layout_does_not_matter(relaid):
    arguments = pictures(20, 30, 0)
    np.testing.assert_array_equal(contrast(*map(relaid, arguments), 12), contrast(*arguments, 12))


@pytest.mark.parametrize("shape", [(0, 0), (0, 5), (12, 0)])
def test_an_empty_picture_gives_empty_planes(shape):
    assert contrast(*pictures(*shape, 0), 12).changed.shape == shape


def test_wrong_arguments_are_refused():
    frame, plate, noise, gain = pictures(8, 8, 0)
    for arguments in (
        (frame[1:], plate, noise, gain),
        (frame, plate, noise[1:], gain),
        (frame, plate, noise, 0 * gain),
    ):
        with pytest.raises(ArrayError):
            contrast(*arguments, 12)
