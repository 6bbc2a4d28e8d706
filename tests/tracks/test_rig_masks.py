import cv2
import numpy as np
import pytest
from footage import SIZE, one_walk, overlap

from gaitcore import GaitError, VideoSettings
from gaitcore.io.video import write_video
from gaitcore.tracks.recordings import VideoMasks


@pytest.fixture(params=["background", "network"])
def masks_of(tmp_path, request):
    def read(frames):
        write_video(tmp_path / "walk.avi", frames, 25)
        return np.array(
            [mask for _, mask in VideoMasks(tmp_path / "walk.avi", VideoSettings(finder=request.param))]
        )

    return read


def before_texture(places):
    """The walker before a textured scene, which the camera sees from each of `places`."""
    blocks = np.random.default_rng(0).integers(150, 255, (30, 90, 3), np.uint8)
    texture = cv2.resize(blocks, None, fx=7, fy=7)
    return [
        np.where(mask[..., None], frame, texture[y : y + SIZE[1], x : x + SIZE[0]])
        for frame, mask, (x, y) in zip(*one_walk(), places, strict=False)
    ]


@pytest.mark.parametrize("view", [90, 45, 0, 180])
def test_two_seconds_of_someone_who_is_there_from_the_start(masks_of, view):
    frames, truth = one_walk(view)
    assert overlap(masks_of(frames[10:60]), truth[10:60]) > 0.8


def test_grey_video_with_drifting_brightness(masks_of):
    frames, truth = one_walk()
    drifting = frames.mean(3, keepdims=True) * np.linspace(0.6, 1.1, len(frames))[:, None, None, None]
    assert overlap(masks_of(drifting.astype(np.uint8).repeat(3, 3)), truth) > 0.8


def test_a_fade_from_black(masks_of):
    frames, truth = one_walk()
    assert overlap(masks_of(np.r_[0 * frames[:5], frames])[6:], truth[1:]) > 0.8


def test_a_soft_shadow_is_left_out(masks_of):
    frames, truth = one_walk()
    shade = [1 - 0.5 / 255 * cv2.blur(np.roll(mask, 14, 1), (15, 15)) * (mask == 0) for mask in truth]
    assert overlap(masks_of((frames * np.array(shade)[..., None]).astype(np.uint8)), truth) > 0.75


def test_a_video_of_masks_is_read_as_masks_even_if_nobody_moves(masks_of):
    still = one_walk()[1][[30] * 10]
    assert overlap(masks_of(still[..., None].repeat(3, 3)), still) > 0.99


@pytest.mark.parametrize("name", ["background.avi", "Background.PNG"])
def test_the_empty_scene_beside_the_video_shows_someone_who_keeps_still(tmp_path, masks_of, name):
    frames, truth = one_walk()
    empty = np.median(frames, 0).astype(np.uint8)
    write_video(tmp_path / name, [empty] * 3, 25) if name.endswith("avi") else cv2.imwrite(
        tmp_path / name, empty
    )
    assert overlap(masks_of(frames[[30] * 40]), truth[[30] * 40]) > 0.8


def test_a_background_of_another_size_is_refused(tmp_path, masks_of):
    write_video(tmp_path / "background.avi", np.zeros((2, 64, 64, 3), np.uint8), 25)
    with pytest.raises(GaitError, match="background is 64×64"):
        masks_of(one_walk()[0][:5])


def test_someone_who_stood_in_the_plate_leaves_no_ghost(masks_of):
    frames, truth = one_walk()
    assert overlap(masks_of(np.r_[frames[[0] * 150], frames])[-30:], truth[-30:]) > 0.8


def test_a_shaking_camera_is_followed(masks_of):
    places = np.rint(20 + 2.5 * np.sin(np.arange(60)[:, None] / [5, 7])).astype(int)
    assert overlap(masks_of(before_texture(places)), one_walk()[1][:60]) > 0.75


@pytest.mark.parametrize("speed", [1, 5])
def test_a_panning_camera_is_reported(masks_of, speed):
    with pytest.raises(GaitError, match="camera moves"):
        masks_of(before_texture([(speed * step, 20) for step in range(50)]))


def test_large_frames_give_masks_of_their_own_size(masks_of):
    frames, truth = (images[::8] for images in one_walk())
    masks = masks_of([cv2.resize(frame, (1410, 1058)) for frame in frames])
    assert overlap(masks, [cv2.resize(mask, (1410, 1058)) > 127 for mask in truth]) > 0.7


def test_sensor_noise_before_a_plain_wall_is_no_motion_of_the_camera(masks_of):
    truth = one_walk()[1]
    frames = np.where(truth[..., None], 30, 130) + np.random.default_rng(0).normal(0, 12, (*truth.shape, 3))
    assert overlap(masks_of(frames.clip(0, 255).astype(np.uint8)), truth) > 0.8
